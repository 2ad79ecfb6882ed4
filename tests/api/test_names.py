"""The flat names: lazy, typed, and all in the reference."""

import ast
import inspect
import re
import subprocess
import sys
from annotationlib import Format
from importlib.metadata import version
from pathlib import Path

import pytest
from toys import write_captures

import facepad
from facepad.cli.demo import EXAMPLE

REFERENCE = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
CODE = " ".join(re.findall(r"(?<!`)`([^`\n]+)`", REFERENCE))
# facepad's packages use these among themselves.
INTERNAL = {
    *("conclude", "crop", "infer", "judge", "revised", "verdicts", "detector_name"),
    *("eval_scores", "inputs", "thumbnail", "writes_scores"),
}


def modules_after(code):
    program = f"import sys, facepad; {code}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.decode().split())


def test_importing_facepad_imports_nothing_else():
    assert {name for name in modules_after("pass") if name.startswith(("facepad", "numpy"))} == {"facepad"}


def test_a_check_imports_no_other_calls_code():
    loaded = modules_after(f"facepad.load(at='strict').check({str(EXAMPLE)!r})")
    assert not loaded & {"facepad.api", "facepad.data", "facepad.metrics", "onnx", "matplotlib", "sklearn", "torch"}


def test_type_checkers_are_shown_the_very_names_that_are_loaded():
    nodes = ast.walk(ast.parse(Path(facepad.__file__).read_text("utf-8")))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("facepad.")]
    shown = {alias.name: node.module for node in imports for alias in node.names}
    assert sorted(shown) == sorted(facepad.__all__)
    for name, module in shown.items():
        assert getattr(facepad, name) is getattr(sys.modules[module], name)


def test_the_version_the_packages_and_an_unknown_name():
    assert facepad.__version__ == version("facepad")
    assert "facepad.media.limits" in modules_after("facepad.media")
    assert {"train", "__version__"} <= set(dir(facepad))
    with pytest.raises(AttributeError, match="trian"):
        _ = facepad.trian


def test_the_training_example_of_the_first_release_still_runs(tmp_path):
    from facepad.data import read_samples, split_samples
    from facepad.evaluation import evaluate
    from facepad.training import load_recipe, train

    split = split_samples(read_samples(write_captures(tmp_path / "captures", subjects=4)), seed=0)
    model = train(load_recipe("lbp-svm", {"crop.size": 32}), split)
    summary = evaluate(model, read_samples(write_captures(tmp_path / "new", subjects=1, first=4))).summary
    assert "by subject" in split.description and summary["eval"]["counts"]["attack"]["scored"] == 2


def mentions(text, name):
    return re.search(rf"(?<!\w){name}\b", text)


@pytest.mark.parametrize("name", [*facepad.__all__, "__version__"])
def test_the_reference_has_each_name_with_its_arguments(name):
    assert mentions(CODE, name)
    if inspect.isfunction(function := getattr(facepad, name)):
        (written,) = re.findall(rf"^\| `{name}\((.*?)\)`", REFERENCE, re.MULTILINE)
        listed = set(re.findall(r"(?:^|, )(\w+)", written))
        shared = set(re.findall(r"^\| `(\w+)=", REFERENCE, re.MULTILINE))
        taken = set(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters)
        assert listed <= taken <= listed | shared


@pytest.mark.parametrize(
    "name",
    [
        "Model",
        "TrainedModel",
        "AdaptedModel",
        "Stream",
        "Result",
        "Rates",
        "Evaluation",
        "Explanation",
        "Export",
        "Epoch",
    ],
)
def test_the_reference_has_each_member_of_a_result(name):
    kind = getattr(facepad, name)
    members = {*vars(kind), *inspect.get_annotations(kind, format=Format.FORWARDREF)} - INTERNAL
    (row,) = re.findall(rf"^\| `{name}` \|.*", REFERENCE, re.MULTILINE)
    inherited = {"to_dict"} if name == "Evaluation" else set()
    assert not [each for each in members - inherited if not each.startswith("_") and not mentions(row, each)]
