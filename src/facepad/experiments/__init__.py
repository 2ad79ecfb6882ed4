"""Recipes x protocols x channels x folds x seeds, on this machine or a cluster, as one table."""

from facepad.experiments.experiment import run_experiment
from facepad.experiments.results import Results
from facepad.experiments.spec import Spec, load_spec, spec_names

__all__ = ["Results", "Spec", "load_spec", "run_experiment", "spec_names"]
