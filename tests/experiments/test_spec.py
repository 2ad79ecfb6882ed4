import shutil
from dataclasses import replace

import pytest

from facepad import InputError, LimitError
from facepad.data import read_samples
from facepad.experiments import code, load_spec
from facepad.experiments.methods import methods_of
from facepad.experiments.plan import plan_runs

SMALL = 'recipes = "lbp-svm"\nprotocols = "grandtest"\n'


def test_runs_are_the_product_of_everything(spec, manifest):
    file = spec("""
        recipes = ["lbp-svm", {recipe = "lbp-svm", label = "search", grid = {crop.size = [32, 48], head.c = [1, 9]}}]
        protocols = ["grandtest", {kind = "k-fold", k = 3, folds = ["fold-1", "fold-3"]}]
        channels = ["gray", ["gray", "depth"]]
        seeds = [0, 1]
    """)
    runs = plan_runs(load_spec(file), read_samples(manifest))
    assert len({run.name for run in runs}) == len(runs) == (1 + 4) * 2 * (1 + 2) * 2
    recipe = next(run.method.recipe for run in runs if run.method.label == "search (size=48, c=9, gray,depth)")
    assert (recipe.crop.size, recipe.head.c, recipe.crop.channels) == (48, (9,), ("gray", "depth"))
    assert recipe.crop.views[0].alignment == "eyes"


def test_later_changes_win(spec):
    file = spec("""
        recipes = ["lbp-svm", {recipe = "mc-lbp-svm", label = "own [1]", set = {"crop.size" = 32}}, "lbp-hog-svm"]
        protocols = "grandtest"
        set.crop.size = 48
    """)

    def sizes(*changes):
        return [method.recipe.crop.size for method in methods_of(load_spec(file), changes)]

    assert sizes() == [48, 32, 48]
    assert sizes("crop.size=96") == [96, 96, 96]
    assert sizes("lbp-*:crop.size=96") == [96, 32, 96]
    assert sizes("own [1]:crop.size=96") == [48, 96, 48]
    with pytest.raises(InputError, match="no recipe 'lpb'"):
        sizes("lpb:crop.size=96")


def test_a_recipe_file_is_found_beside_the_spec(spec, tmp_path):
    (tmp_path / "mine.toml").write_text('descriptor.name = "lbp"\nhead.name = "linear"')
    (method,) = methods_of(load_spec(spec('recipes = ["mine.toml", "lbp-svm"]\nprotocols = "k-fold"')).only(["mine"]))
    assert (method.label, method.recipe.head.name) == ("mine", "linear")


def test_a_name_follows_what_decides_the_result_and_nothing_else(spec, manifest, tmp_path):
    samples = read_samples(manifest)

    def name(text=SMALL, samples=samples, changes=()):
        return plan_runs(load_spec(spec(text)), samples, changes)[0].name

    def with_first(**changes):
        return [replace(samples[0], **changes), *samples[1:]]

    assert name() == name('recipes = {recipe = "lbp-svm", label = "x"}\nprotocols = "grandtest"\ncolumns = "auc"')
    copy = tmp_path / "copy.png"
    copy.write_bytes(samples[0].files["color"].read_bytes())
    moved = with_first(files=samples[0].files | {"color": copy})
    assert name(samples=moved) == name()
    copy.write_bytes(samples[1].files["color"].read_bytes())
    names = [
        name(),
        name(samples=moved),
        name(samples=samples[1:]),
        name(samples=with_first(bona_fide=False, attack_type="print")),
        name(samples=with_first(aligned=False)),
        name(changes=["head.kernel=linear"]),
        name(SMALL + 'threshold = "bpcer=0.01"'),
        name(SMALL + 'threshold_on = "train"'),
        name('recipes = "lbp-svm"\nprotocols = {kind = "grandtest", dev_share = 0.5}'),
    ]
    assert len(set(names)) == len(names)


def test_a_name_follows_the_content_of_a_weights_file(spec, manifest, tmp_path):
    chosen, names = load_spec(spec('recipes = "resnet50"\nprotocols = "grandtest"')), set()
    for content in (b"first", b"second"):
        (tmp_path / "weights.pt").write_bytes(content)
        names.add(plan_runs(chosen, read_samples(manifest), [f"network.weights='{tmp_path / 'weights.pt'}'"])[0].name)
    assert len(names) == 2


def test_copies_of_training_files_are_left_out_of_eval_with_their_subjects(spec, manifest, tmp_path):
    samples = read_samples(manifest)
    copies = {channel: tmp_path / file.name for channel, file in samples[0].files.items()}
    for channel, copy in copies.items():
        copy.write_bytes(samples[0].files[channel].read_bytes())
    stated = [replace(sample, split="train") for sample in samples]
    stated.append(replace(samples[0], files=copies, subject="another", split="eval"))
    with pytest.raises(InputError, match="no sample is left for eval"):
        plan_runs(load_spec(spec(SMALL)), stated)
    for subject in ("another", "stranger"):
        (tmp_path / f"{subject}.png").write_text(subject)
        stated.append(replace(stated[-1], files={"color": tmp_path / f"{subject}.png"}, subject=subject))
    (run,) = plan_runs(load_spec(spec(SMALL)), stated)
    assert run.fold.eval == stated[-1:]
    assert "Eval leaves out 2 samples" in run.fold.note


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("networks/losses.py", True),
        ("data/protocols/folds.py", True),
        ("models/mtcnn-pnet.onnx", True),
        ("models/bundled.onnx", True),
        ("report/curves.py", False),
    ],
)
def test_a_name_follows_the_code_that_decides_the_result(spec, manifest, tmp_path, monkeypatch, file, counts):
    def name():
        return plan_runs(load_spec(spec(SMALL)), read_samples(manifest))[0].name

    before = name()
    copy = shutil.copytree(code.PACKAGE, tmp_path / "facepad", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "PACKAGE", copy)
    assert name() == before
    (copy / file).write_bytes((copy / file).read_bytes() + b"mended = True")
    assert (name() != before) == counts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("recipes = [", "not TOML"),
        ('recipes = []\nprotocols = "grandtest"', "recipes"),
        ("recipes = [3]\nprotocols = [4]", "protocols.0"),
        (SMALL + "seed = 1", "seed: no such setting"),
        (SMALL + "seeds = [1, 1]", "seed 1 twice"),
        (SMALL + 'columns = ["acre"]', "no figure is called 'acre'"),
        (SMALL + 'columns = ["dev.model_mb"]', "no figure is called"),
        (SMALL + 'threshold = "best"', "not a rule"),
        (SMALL + 'channels = ["sonar"]', "crop.channels"),
        (SMALL + "set.crop.sise = 3", "crop.sise"),
        (SMALL + 'published = [{protocol = "grandtest", columns = "eer", rows = {}}]', "need a source"),
        (SMALL + 'source = "s"\npublished = [{protocol = "x", columns = "eer", rows = {}}]', "published for 'x'"),
        (SMALL + 'published = [{protocol = "grandtest", columns = "eer", rows = {a = []}}]', "one figure for each"),
        ('recipes = ["lbp-svm", "lbp-svm"]\nprotocols = "grandtest"', "recipe lbp-svm twice"),
        ('recipes = "lpb"\nprotocols = "grandtest"', "one of the recipes"),
        ('recipes = "lbp-svm"\nprotocols = "wmca-grandtset"', "wmca-grandtest"),
        ('recipes = "lbp-svm"\nprotocols = ["k-fold", {kind = "k-fold", k = 2}]', "protocol k-fold twice"),
        ('recipes = "lbp-svm"\nprotocols = {name = "k-fold", folds = "one"}', "no fold 'one'"),
        ('recipes = "lbp-svm"\nprotocols = {kind = "leave-one-group-out", column = "rig"}', "no column 'rig'"),
    ],
)
def test_a_bad_spec_is_refused_before_any_work(run, spec, manifest, tmp_path, text, words):
    status, _, errors = run("experiment", spec(text), manifest, "-o", tmp_path / "out")
    assert status == 2
    assert words in errors
    assert not (tmp_path / "out").exists()


def test_a_huge_grid_is_refused_before_it_is_expanded(spec):
    grid = ", ".join(f"network.setting{number} = [1, 2, 3]" for number in range(30))
    with pytest.raises(LimitError, match="10,000"):
        methods_of(load_spec(spec(f'recipes = {{recipe = "resnet50", grid = {{{grid}}}}}\nprotocols = "grandtest"')))
