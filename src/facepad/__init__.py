"""Face presentation attack detection: `facepad.load().check("visitor.jpg")`."""

import os

# ONNX Runtime's official builds report usage over the network unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from facepad.errors import FacepadError, InputError, LimitError
from facepad.faces import Reason
from facepad.runtime import Model, Result, Stream, Verdict, check_many, load

__all__ = [
    "FacepadError", "InputError", "LimitError", "Model", "Reason", "Result", "Stream", "Verdict", "check_many", "load",
]  # fmt: skip
