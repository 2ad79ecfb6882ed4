"""The last learned stage: an SVM, a logistic regression or a one-class GMM, fitted and written as an ONNX graph."""

from facepad.heads.examples import Examples
from facepad.heads.fit import fit_head
from facepad.heads.settings import GmmSettings, HeadSettings, LinearSettings, SvmSettings

__all__ = ["Examples", "GmmSettings", "HeadSettings", "LinearSettings", "SvmSettings", "fit_head"]
