"""From a recipe's `[network]` table to a module."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

from torch import nn

from facepad.errors import InputError
from facepad.networks.base import Network
from facepad.networks.plain import PlainNetwork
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
    """Build the network that `table["name"]` names, with the table's other keys as its settings.

    In place of a name there may be a module, or a class or function that makes one.
    """
    values = dict(table)
    name = values.pop("name", None)
    if callable(name):
        return _own_network(name, values, task)
    module_name, class_name = shipped_network(name)
    network = _with_settings(getattr(import_module(f"{__package__}.{module_name}"), class_name), values, task, name)
    network.channels_last = True
    return network


def shipped_network(name: object) -> tuple[str, str]:
    if not isinstance(name, str) or name not in NETWORKS:
        raise InputError(
            f"network.name is {name!r}. Choose one of: {', '.join(NETWORKS)}; or name your own as my_package:MyNet."
        )
    return NETWORKS[name]


def _own_network(maker: Any, values: dict[str, Any], task: Task) -> Network:
    if isinstance(maker, nn.Module):
        if values:
            raise InputError(f"The network is built already, so network.{next(iter(values))} cannot be set.")
        module = maker
    elif isinstance(maker, type) and issubclass(maker, Network) and maker.settings_type:
        module = _with_settings(maker, values, task, maker.__name__)
    else:
        module = maker(**values, **({"task": task} if "task" in signature(maker).parameters else {}))
    if not isinstance(module, nn.Module):
        raise InputError(f"The network must be a torch.nn.Module, or make one, but it made {type(module).__name__}.")
    return module if isinstance(module, Network) else PlainNetwork(module)


def _with_settings(kind: Any, values: Mapping[str, Any], task: Task, name: str) -> Network:
    from facepad.networks.backbones import TrunkSettings
    from facepad.networks.frozen_trunk import OnFrozenTrunk

    settings = kind.settings_type.parse(values, f"[network] of {name}")
    if isinstance(settings, TrunkSettings) and settings.on_frozen_trunk:
        return OnFrozenTrunk(settings, task, partial(kind, settings))
    return kind(settings, task)
