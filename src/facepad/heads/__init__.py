"""The last learned stage: an SVM, a logistic regression or a one-class GMM, fitted and written as an ONNX graph."""

from facepad.heads.examples import Examples
from facepad.heads.fit import fit_head
from facepad.heads.graph import IR_VERSION, OPSET, GraphBuilder, run_graph
from facepad.heads.settings import GmmSettings, HeadSettings, LinearSettings, SvmSettings

__all__ = [
    "IR_VERSION",
    "OPSET",
    "Examples",
    "GmmSettings",
    "GraphBuilder",
    "HeadSettings",
    "LinearSettings",
    "SvmSettings",
    "fit_head",
    "run_graph",
]
