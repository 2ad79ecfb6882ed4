"""Face presentation attack detection: `facepad.load().check("visitor.jpg")`."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

# ONNX Runtime's official builds report usage over the network unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from facepad.adaptation import AdaptedModel
    from facepad.api.adapting import adapt
    from facepad.api.calibrating import calibrate
    from facepad.api.evaluating import evaluate, evaluate_scores
    from facepad.api.experiments import experiment
    from facepad.api.explaining import explain
    from facepad.api.exporting import Export, export
    from facepad.api.inputs import read_samples
    from facepad.api.training import train
    from facepad.data import Sample, Split
    from facepad.errors import ArgumentError, FacepadError, InputError, LimitError, MissingExtraError
    from facepad.evaluation import Evaluation
    from facepad.experiments import Results
    from facepad.exporting.wrapping import wrap_onnx
    from facepad.faces import Detector, Face, Reason
    from facepad.metrics import Rates, Scores
    from facepad.networks import Network, Targets, Task
    from facepad.report.explanation import Explanation
    from facepad.runtime import Card, Model, Result, Stream, Verdict, check_many, load
    from facepad.training import Epoch, TrainedModel, recipe_names

    __version__: str

__all__ = [
    "AdaptedModel", "ArgumentError", "Card", "Detector", "Epoch", "Evaluation", "Explanation", "Export", "Face",
    "FacepadError", "InputError", "LimitError", "MissingExtraError", "Model", "Network", "Rates", "Reason", "Result",
    "Results", "Sample", "Scores", "Split", "Stream", "Targets", "Task", "TrainedModel", "Verdict", "adapt",
    "calibrate", "check_many", "evaluate", "evaluate_scores", "experiment", "explain", "export", "load", "read_samples",
    "recipe_names", "train", "wrap_onnx",
]  # fmt: skip

# A name's module is imported when the name is first used, so that a check never waits for training's libraries.
_NAMES_OF_MODULE = {
    "adaptation": ["AdaptedModel"],
    "api.adapting": ["adapt"],
    "api.calibrating": ["calibrate"],
    "api.evaluating": ["evaluate", "evaluate_scores"],
    "api.experiments": ["experiment"],
    "api.explaining": ["explain"],
    "api.exporting": ["Export", "export"],
    "api.inputs": ["read_samples"],
    "api.training": ["train"],
    "data": ["Sample", "Split"],
    "errors": ["ArgumentError", "FacepadError", "InputError", "LimitError", "MissingExtraError"],
    "evaluation": ["Evaluation"],
    "experiments": ["Results"],
    "exporting.wrapping": ["wrap_onnx"],
    "faces": ["Detector", "Face", "Reason"],
    "metrics": ["Rates", "Scores"],
    "networks": ["Network", "Targets", "Task"],
    "report.explanation": ["Explanation"],
    "runtime": ["Card", "Model", "Result", "Stream", "Verdict", "check_many", "load"],
    "training": ["Epoch", "TrainedModel", "recipe_names"],
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    _public = __all__
    del __all__

    def _usable() -> list[str]:
        """`help(facepad)` and `import *` fetch every listed name, so those that need a missing extra are left out."""
        has_torch = import_module(f"{__name__}.installation").has_extra("train")
        return [name for name in _public if has_torch or name not in _NAMES_OF_MODULE["networks"]]

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return _usable()
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        for module, names in _NAMES_OF_MODULE.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*_usable(), "__version__"]
