"""The one place where ONNX Runtime sessions are opened."""

import os
from typing import Literal

import onnxruntime
from onnxruntime import InferenceSession
from onnxruntime.capi import onnxruntime_pybind11_state as native

from facepad.errors import FacepadError

Device = Literal["cpu", "cuda"]

RUNTIME_ERRORS: tuple[type[Exception], ...] = (
    ValueError,
    RuntimeError,
    *(value for value in vars(native).values() if isinstance(value, type) and issubclass(value, Exception)),
)
"""What ONNX Runtime raises for a bad graph or input. Its own errors share no base class."""

# Covers programs that loaded ONNX Runtime before facepad could set its environment variable.
onnxruntime.disable_telemetry_events()


def open_session(graph: bytes, threads: int | None = None, device: Device = "cpu") -> InferenceSession:
    """Prepare a serialised graph to run on `threads` threads (by default one for each core)."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    # Several sessions take turns, and the idle threads of one must not spin on the cores of the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A graph may name files that hold its weights. Nothing can lie below the null device, so none is ever read.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    providers = ["CPUExecutionProvider"]
    if device == "cuda":
        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            raise FacepadError("This ONNX Runtime has no CUDA provider. Install onnxruntime-gpu in its place.")
        providers.insert(0, "CUDAExecutionProvider")
    session = InferenceSession(graph, options, providers=providers, enable_fallback=False)
    # A provider whose libraries cannot be loaded is dropped with no more than a line in the log.
    if providers[0] not in session.get_providers():
        raise FacepadError(
            "CUDA cannot be used here. Install the driver, CUDA and cuDNN that onnxruntime-gpu needs, or use the CPU."
        )
    return session
