"""Evaluation protocols: ways to turn samples into folds of train, dev and eval."""

from facepad.data.protocols.choice import PROTOCOL_NAMES, Protocol, make_folds

__all__ = ["PROTOCOL_NAMES", "Protocol", "make_folds"]
