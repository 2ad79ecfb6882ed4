from importlib import import_module
from statistics import fmean

import pytest
import stand_ins

from facepad.experiments import load_spec, spec_names
from facepad.experiments.methods import methods_of
from facepad.networks.build import NETWORKS


def published_means(table):
    for label, values in table.rows.items():
        yield label, dict(zip(table.columns, (float(value.split()[0]) for value in values), strict=True))


@pytest.mark.parametrize("name", spec_names())
def test_a_spec_is_valid_and_each_recipe_has_its_published_row(name):
    spec = load_spec(name)
    methods = methods_of(spec)
    for network in (dict(method.recipe.network) for method in methods if method.recipe.network):
        import_module(f"facepad.networks.{NETWORKS[network.pop('name')][0]}").Settings.parse(network, name)
    assert spec.published or all(column.startswith("dev.") for column in spec.columns)
    for table in spec.published:
        assert {method.label for method in methods} <= table.rows.keys()


@pytest.mark.parametrize("name", spec_names())
def test_a_spec_trains_as_its_paper_does_whatever_the_recipes_defaults(name):
    for recipe in (method.recipe for method in methods_of(load_spec(name))):
        network, training = recipe.network or {}, recipe.training
        assert not network.get("frozen_stages") and not network.get("frozen_trunk")
        assert all(view.scale <= 1.3 for view in recipe.crop.views) and training.optimizer != "adamw"
        if network.get("name") == "mccnn":
            assert (recipe.crop.size, recipe.crop.views[0].alignment) == (128, "lightcnn")
            assert (training.epochs, training.learning_rate, training.tuning_steps) == (50, 1e-4, 0)
        if name.startswith("mixnet"):
            assert recipe.pooling.max_frames >= 10_000
            assert not network or (training.optimizer, training.learning_rate) == ("sgd", 0.01)


def test_the_search_over_loss_weights_holds_both_of_the_papers_choices():
    networks = [method.recipe.network for method in methods_of(load_spec("mixnet-loss-weights"))]
    tried = {(*map(each["family_weights"].get, ("print", "replay", "mask")), each["final_weight"]) for each in networks}
    assert {(0.33, 0.33, 0.33, 5), (0.3, 0.5, 1, 5)} <= tried


def test_published_error_rates_agree_with_their_parts():
    disagreeing, checked = set(), 0
    for name in spec_names():
        for table in load_spec(name).published:
            for label, row in published_means(table):
                if "bpcer" in row:
                    apcer, mean = (row["apcer"], row["acer"]) if "acer" in row else (row["apcer_pooled"], row["hter"])
                    checked += 1
                    if abs((apcer + row["bpcer"]) / 2 - mean) > 0.11:
                        disagreeing.add((label, table.fold))
    assert checked == 7 * (1 + 2 + 14 + 2)
    assert disagreeing == {("Deep Tree Network", "mannequin"), ("Deep Tree Network", "makeup_obfuscation")}


def test_published_averages_agree_with_their_folds():
    overall, *folds = (dict(published_means(table)) for table in load_spec("mccnn-table-6").published)
    assert len(folds) == 13
    for label, row in overall.items():
        assert row == pytest.approx({column: fmean(fold[label][column] for fold in folds) for column in row}, abs=0.1)


def test_the_wmca_table_runs_by_name_on_stand_ins(run, tmp_path):
    small = ["--recipe", "mc-lbp-svm", "--set", "pooling.max_frames=1", "--set", "crop.size=32"]
    assert run("experiment", "mccnn-table-3", stand_ins.wmca(tmp_path), "-o", tmp_path, *small)[0] == 0
    markdown = (tmp_path / "results.md").read_text("utf-8")
    cells = [line.split(" | ") for line in markdown.splitlines() if line.startswith("| MC-LBP-SVM")]
    assert [row[1:8:2] for row in cells] == [["1", "40.7", "0.1", "20.4"], ["1", "38.9", "0.2", "19.5"]]
    assert all(0 <= float(cell) <= 100 for row in cells for cell in row[2:8:2])
    assert "Changed from the spec: pooling.max\\_frames=1" in markdown


def test_mixnets_three_tables_come_from_one_training_a_fold(run, tmp_path):
    data = stand_ins.merged(tmp_path / "all.csv", stand_ins.siw_m(tmp_path), stand_ins.smad(tmp_path))
    small = ["--recipe", "LBP+HOG", "--set", "pooling.max_frames=1"]
    status, output, errors = run("experiment", "mixnet-tables-4-to-6", data, "-o", tmp_path, *small)
    assert status == 0
    assert "6 to do with 3 trainings" in errors
    assert all(text in output for text in ("14.98 ± 2.90", "35.68 ± 0.99", "83.85", "ours differ", "eer on train"))
