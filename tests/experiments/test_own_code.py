"""The user's own code in an experiment: found in every process, and never served from an earlier state's runs."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from distributed import LocalCluster
from joblib.externals.loky import get_reusable_executor
from tiny_recipes import tiny_changes
from toys import write_captures

import facepad
from facepad import FacepadError, InputError
from facepad.data import read_samples, write_manifest
from facepad.experiments import code, load_spec, workers
from facepad.experiments.plan import plan_runs
from facepad.experiments.runs import perform
from facepad.metrics import read_scores
from facepad.training import load_recipe
from facepad.training.own_loss import OwnLoss

EXAMPLE = Path(__file__).parents[2] / "examples" / "compare_own_network.py"
NETWORK = """
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.idle = torch.nn.Parameter(torch.zeros(1))

    def forward(self, pictures):
        from lab_constants import LOGIT
        return LOGIT + 0 * self.idle * pictures.mean((1, 2, 3))
"""
SPEC = """
recipes = {network = "lab.nets:Net", loss = "torch.nn:BCEWithLogitsLoss", augment = "torch.nn:Identity"}
protocols = "grandtest"
set = {crop.size = 16, training.epochs = 1, training.steps_per_epoch = 1}
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A spec beside its code, in a folder that is not on the path. The network gives the logit that is written."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/nets.py").write_text(NETWORK)
    (tmp_path / "lab_constants.py").write_text("LOGIT = 0")
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path


@pytest.fixture(params=["here", "processes", "cluster"])
def where(request):
    if request.param == "cluster":
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 1, "threads_per_worker": 1}
        with LocalCluster(**options) as cluster:
            yield {"cluster": cluster.scheduler_address}
    else:
        yield {"jobs": 2} if request.param == "processes" else {}
        get_reusable_executor(reuse=True).shutdown()


def test_an_edit_to_a_module_that_the_network_imports_is_run_anew(where, lab, manifest, rows):
    def score():
        assert not facepad.experiment(lab / "spec.toml", manifest, lab / "out", **where).failures
        (row,) = rows(lab / "out/runs.csv")
        assert row["recipe"] == "Net + BCEWithLogitsLoss + Identity"
        return read_scores(lab / "out" / row["folder"] / "scores.csv").score[0]

    assert score() == score() == 0.5
    assert len(list(lab.glob("out/runs/*"))) == 1
    (lab / "lab_constants.py").write_text("LOGIT = 1.0")
    assert score() == pytest.approx(0.7311, abs=1e-4)


def test_a_named_loss_with_weights_starts_afresh_in_each_training(lab):
    (lab / "lab/losses.py").write_text("import torch; loss = torch.nn.Bilinear(1, 1, 1)")
    recipe = load_recipe("resnet50", {"loss": "lab.losses:loss"}).looking_in(lab)
    first = OwnLoss(recipe)
    first.function.bias.data += 1
    assert OwnLoss(recipe).function.bias.item() == pytest.approx(first.function.bias.item() - 1, abs=1e-6)


def test_a_process_that_finds_other_code_than_was_planned_refuses(lab, manifest):
    (lab / "lab/nets.py").write_text(NETWORK + "# as no other test has imported it")
    runs = plan_runs(load_spec(lab / "spec.toml"), read_samples(manifest))
    (lab / "lab/nets.py").write_text(NETWORK + "# edited")
    with pytest.raises(InputError, match="nets:Net has changed since the start, or differs on this machine"):
        perform(runs, False)


def test_a_cluster_with_another_facepad_is_refused(monkeypatch):
    monkeypatch.setattr(workers, "code_key", lambda: code.code_key()[::-1])
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 1, "protocol": "tcp://"}
    with (
        LocalCluster(processes=False, **options) as cluster,
        workers.open_workers(1, cluster.scheduler_address) as spread,
        pytest.raises(FacepadError, match="another version"),
    ):
        list(spread([int]))


def test_any_file_that_a_network_is_given_counts(spec, manifest, tmp_path):
    chosen, names = load_spec(spec('recipes = "mixnet-resnet50"\nprotocols = "grandtest"')), set()
    for content in (b"first", b"second"):
        (tmp_path / "weights.pt").write_bytes(content)
        change = f"network.branches.print.weights='{tmp_path / 'weights.pt'}'"
        names.add(plan_runs(chosen, read_samples(manifest), [change])[0].name)
    assert len(names) == 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (NETWORK.replace("(1, 2, 3)", "(2, 3)"), r"Row Net \+ .* gives the shape \[6, 3\]"),
        ("import lab_absent", r"cannot be imported: .*'lab_absent' \(nets.py, line 1\)"),
        ("import torch; Net = torch.nn.Conv2d(3, 1, 128)", "gives the same layers each time"),
        ("def Net(:", "cannot be imported: SyntaxError"),
        ("import facepad; facepad.experiment('spec.toml', {data!r}, 'out')", '__name__ == "__main__"'),
    ],
)
def test_a_fault_in_the_code_stops_the_experiment_before_any_run(lab, manifest, monkeypatch, source, words):
    monkeypatch.chdir(lab)
    (lab / "lab/nets.py").write_text(source.format(data=str(manifest)))
    with pytest.raises(InputError, match=words):
        facepad.experiment("spec.toml", manifest, "out")
    assert not (lab / "out").exists()


@pytest.mark.parametrize("network", [torch.nn.Conv2d(3, 1, 128), lambda: None])
def test_an_object_that_no_other_process_could_find_is_refused(network, manifest, tmp_path):
    with pytest.raises(InputError, match="Each run builds its own"):
        facepad.experiment({"recipes": [network], "protocols": "grandtest"}, manifest, tmp_path)


def test_the_example_compares_a_network_with_two_recipes_and_a_peer(tmp_path, monkeypatch, capsys, rows):
    samples = read_samples(write_captures(tmp_path / "captures"))
    write_manifest(
        tmp_path / "data.csv", [replace(each, groups={"source": "ab"[each.subject > "s2"]}) for each in samples]
    )
    (tmp_path / "peer.csv").write_text("\n".join(["path,score", *(f"{s.name},{s.bona_fide:d}" for s in samples)]))
    tiny = {f"resnet50:{key}": value for key, value in tiny_changes("resnet50", tmp_path).items()}
    tiny |= {"tiny_net*:crop.size": 32, "tiny_net*:training.epochs": 1}
    experiment = facepad.experiment
    monkeypatch.setattr(facepad, "experiment", lambda *arguments: experiment(*arguments, settings=tiny))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(EXAMPLE.parent), *sys.path])
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), "data.csv", "peer.csv", "out"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    labels, printed = ["tiny_net + focal_loss", "lbp-svm", "resnet50", "peer"], capsys.readouterr().out
    measured = {(row["fold"], row["recipe"]): float(row["eer"]) for row in rows(tmp_path / "out/runs.csv")}
    assert list(measured) == [(fold, label) for fold in "ab" for label in labels]
    assert measured["a", labels[0]] == measured["b", labels[0]] == 0
    assert all(label in printed for label in labels)
    assert len(EXAMPLE.read_text().splitlines()) < 40
