"""From a recipe's `[network]` table to a module."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Any

from torch import nn

from facepad.errors import InputError
from facepad.networks.task import Task

# Name -> (module in this package, class). The module has a `Settings` model; the class takes (settings, task).
NETWORKS = {
    "auxiliary": ("auxiliary", "Auxiliary"),
    "classifier": ("classifier", "Classifier"),
    "deep-tree": ("deep_tree", "DeepTree"),
    "deeppixbis": ("deeppixbis", "DeepPixBiS"),
    "frozen": ("frozen", "FrozenExtractor"),
    "independent-branches": ("independent_branches", "IndependentBranches"),
    "mc-resnetpad": ("mc_resnetpad", "McResNetPad"),
    "mccnn": ("mccnn", "Mccnn"),
    "mixnet": ("mixnet", "MixNet"),
    "two-view": ("two_view", "TwoView"),
}


def build_network(table: Mapping[str, Any], task: Task) -> nn.Module:
    """Build the network that `table["name"]` names, with the table's other keys as its settings."""
    values = dict(table)
    name = values.pop("name", None)
    if not isinstance(name, str) or name not in NETWORKS:
        raise InputError(f"network.name is {name!r}. Choose one of: {', '.join(NETWORKS)}.")
    module_name, class_name = NETWORKS[name]
    module = import_module(f"{__package__}.{module_name}")
    settings = module.Settings.parse(values, f"[network] of {name}")
    build = partial(getattr(module, class_name), settings)
    if getattr(settings, "on_frozen_trunk", False):
        from facepad.networks.frozen_trunk import OnFrozenTrunk

        return OnFrozenTrunk(settings, task, build)
    return build(task)
