"""From a recipe's `[network]` table to a module."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Any

from facepad.errors import InputError
from facepad.networks.base import Network
from facepad.networks.task import Task

# Name -> (module in this package, class). Each class has a `settings_type`.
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


def build_network(table: Mapping[str, Any], task: Task) -> Network:
    """Build the network that `table["name"]` names, with the table's other keys as its settings."""
    values = dict(table)
    name = values.pop("name", None)
    if not isinstance(name, str) or name not in NETWORKS:
        raise InputError(f"network.name is {name!r}. Choose one of: {', '.join(NETWORKS)}.")
    module_name, class_name = NETWORKS[name]
    return _with_settings(getattr(import_module(f"{__package__}.{module_name}"), class_name), values, task, name)


def _with_settings(kind: Any, values: Mapping[str, Any], task: Task, name: str) -> Network:
    from facepad.networks.backbones import TrunkSettings
    from facepad.networks.frozen_trunk import OnFrozenTrunk

    settings = kind.settings_type.parse(values, f"[network] of {name}")
    if isinstance(settings, TrunkSettings) and settings.on_frozen_trunk:
        return OnFrozenTrunk(settings, task, partial(kind, settings))
    return kind(settings, task)
