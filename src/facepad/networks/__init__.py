"""The PyTorch networks, each with its loss. `Network` says what they take and give."""

import os

from facepad.installation import require_extra

require_extra("train", "A network")

from facepad.networks.base import Network
from facepad.networks.build import build_network
from facepad.networks.task import Targets, Task

# The hub's client reads this when timm first imports it.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["Network", "Targets", "Task", "build_network"]
