"""Every public call names the argument that is wrong."""

import inspect
import re
from annotationlib import Format

import numpy as np
import pytest
from toys import BOX, live, tint_model, write_captures

import facepad
from facepad.faces import Crop
from facepad.media import DEFAULT_LIMITS, Frame

# facepad makes these, and users only read them. A Face is checked when a detector returns it.
NOT_CONSTRUCTED = {"Evaluation", "Explanation", "Export", "Epoch", "Face", "Rates", "Result", "Results", "Stream"}
NOT_CALLED = {"Card", "Detector", "Face", "Network", "Reason", "Targets", "Task", "Verdict"}
INTERNAL = {"Model.revised"}


def parameters_of(function):
    found = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
    return {name: parameter for name, parameter in found.items() if name != "self"}


def public_calls():
    for name in facepad.__all__:
        value = getattr(facepad, name)
        if not isinstance(value, type):
            yield name, value
        elif name not in NOT_CALLED and not issubclass(value, Exception):
            if name not in NOT_CONSTRUCTED and "__init__" in vars(value):
                yield name, value
            methods = {key: each for key, each in vars(value).items() if inspect.isfunction(each) and key[0] != "_"}
            yield from ((f"{name}.{key}", method) for key, method in methods.items())


CALLS = {name: call for name, call in public_calls() if name not in INTERNAL}


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    """An object of each class, and a value of the right type for each required argument."""
    folder = tmp_path_factory.mktemp("arguments")
    model, data = tint_model(), write_captures(folder / "captures", subjects=2)
    scores = facepad.Scores([0.9, 0.1], [True, False])
    objects = {
        "Model": model,
        "Stream": model.stream(),
        "Scores": scores,
        "Split": facepad.Split([], [], []),
        "Sample": facepad.Sample({}, True),
        "Evaluation": facepad.evaluate_scores(scores),
        "Explanation": facepad.explain(model, live(), color="rgb"),
    }
    values = {
        "model": model,
        "data": data,
        "source": live(),
        "sources": [],
        "frames": [],
        "content": model.content,
        **dict.fromkeys(("path", "folder", "output", "file"), folder / "new"),
        "limits": DEFAULT_LIMITS,
        "crop": Crop(Frame({})),
        "is_video": False,
        **dict.fromkeys(("boxes", "close", "train", "eval", "samples"), ()),
        **dict.fromkeys(("name", "note", "warning", "column"), "text"),
        "files": {},
        "score": [1],
        "rows": [0],
        "color": "rgb",
        "pixel_max": 1,
        "gives": "logits",
    }
    own = {
        "evaluate_scores": {"dev": scores},
        "experiment": {"spec": {"recipes": "lbp-svm", "protocols": "k-fold"}},
        "Split": {"dev": []},
        "Sample": {"bona_fide": True},
        "Scores": {"bona_fide": [True]},
        "wrap_onnx": {"bona_fide": 1},
        "Model.conclude": {"crops": iter([])},
        "Model.infer": {"crops": np.empty(0), "outputs": []},
        "Model.verdicts": {"outputs": {}},
    }

    def call(name, /, **changes):
        owner, _, method = name.rpartition(".")
        function = getattr(objects[owner], method) if owner else CALLS[name]
        known = values | own.get(name, {})
        required = [key for key, each in parameters_of(function).items() if each.default is each.empty]
        return function(**{key: known[key] for key in required} | changes)

    call.model, call.data, call.folder = model, data, folder
    return call


def naming(argument):
    return pytest.raises(facepad.InputError, match=rf"\b{argument}\b")


@pytest.mark.parametrize(("name", "argument"), [(name, key) for name in CALLS for key in parameters_of(CALLS[name])])
def test_a_value_of_the_wrong_type_is_named(right, name, argument):
    with pytest.raises(facepad.ArgumentError, match=rf"{re.escape(name)}\(\): {argument} must be .*not <object"):
        right(name, **{argument: object()})


@pytest.mark.parametrize("name", [name for name in CALLS if parameters_of(CALLS[name])])
def test_a_misspelt_keyword_is_named_with_the_right_one(right, name):
    meant = max(parameters_of(CALLS[name]), key=len)
    with pytest.raises(TypeError, match=rf"{meant}x.*Did you mean '?{meant}\b"):
        right(name, **{f"{meant}x": 1})


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("load", "path", "no-such.onnx"),
        ("load", "path", ""),
        ("load", "at", "strictest"),
        ("load", "threads", 0),
        ("load", "threads", True),
        ("load", "device", "gpu"),
        ("load", "detector", "retinaface"),
        ("load", "detector", facepad.Detector),
        ("Model", "content", "door.onnx"),
        ("Model.save", "path", "."),
        ("check_many", "model", "no-such.onnx"),
        ("Evaluation.save", "folder", "report.html"),
        ("Model.check", "color", "RGB"),
        ("Model.check", "box", (1, 2, 3)),
        ("Model.check", "aligned", "no"),
        ("check_many", "sources", "visitor.jpg"),
        ("check_many", "box", (0, 0, 0, 0)),
        ("check_many", "workers", 0),
        ("Stream.check", "source", None),
        ("Sample", "bona_fide", "attack"),
        ("Sample", "split", "test"),
        ("Scores", "score", ["high"]),
        ("Scores", "bona_fide", [1]),
        ("read_samples", "data", ["a.jpg"]),
        ("read_samples", "data", []),
        ("train", "data", "no-such-folder"),
        ("train", "recipe", "mixnet-fats"),
        ("train", "settings", {"training.epoch": 5}),
        ("train", "settings", ["epochs"]),
        ("train", "settings", "training.epochs=5"),
        ("train", "channels", "sonar"),
        ("train", "registration", "no-such.csv"),
        ("train", "detector", "retinaface"),
        ("train", "seed", -1),
        ("train", "jobs", 0),
        ("evaluate", "model", "no-such.onnx"),
        ("evaluate", "at", "bpcer=0.01"),
        ("evaluate", "detector", "retinaface"),
        ("evaluate_scores", "dev", "no-such.csv"),
        ("evaluate_scores", "eval", "no-such.csv"),
        ("evaluate_scores", "at", "bpcer=5"),
        ("calibrate", "at", "far=0.01"),
        ("adapt", "max_increase", 2),
        ("adapt", "data", "no-such-folder"),
        ("experiment", "spec", {"recipes": ["lbp-svm"]}),
        ("experiment", "settings", {"crop.sise": 32}),
        ("experiment", "only", "mixnet"),
        ("experiment", "output", __file__),
        ("export", "output", "model.txt"),
        ("export", "int8", True),
        ("Explanation.save", "path", "picture.gif"),
        ("wrap_onnx", "file", "no-such.onnx"),
        ("wrap_onnx", "std", (1, 0, 1)),
    ],
)
def test_a_wrong_value_is_named(right, name, argument, value):
    with naming(argument):
        right(name, **{argument: value})


@pytest.mark.parametrize("call", [facepad.evaluate, facepad.adapt, facepad.calibrate, facepad.explain, facepad.export])
def test_swapped_arguments_are_named(right, call):
    with pytest.raises(facepad.ArgumentError, match=r"(data|source|output) must be .*not Model\('toy'"):
        call(right.data, right.model)
    right.model.save(right.folder / "toy.onnx")
    with naming("model"):
        call(right.data, right.folder / "toy.onnx")


@pytest.mark.parametrize("key", ["epochs", "training.epoch"])
def test_an_unknown_setting_is_told_the_one_that_was_meant(right, key):
    with pytest.raises(facepad.InputError, match=r"no such setting \(did you mean training\.epochs\?\)"):
        right("train", recipe="fast", settings={key: 3})


def test_an_option_given_by_position_is_told_its_name(right):
    with pytest.raises(facepad.ArgumentError, match=r"only source by position.*color"):
        right.model.check(live(), "rgb")


def test_numpys_own_numbers_are_numbers(right):
    assert right.model.check(live(), color="rgb", box=list(np.array(BOX)), aligned=np.False_) is not None
    assert right("Model", threads=np.int64(1), at=np.float32(0.75)).card.threshold == 0.75


def test_the_command_line_leaves_out_pythons_argument(run):
    assert run("info", "no-such.onnx")[::2] == (2, "Error: no-such.onnx: no such model file.\n")
