"""The PyTorch networks, each with its loss.

Every network maps crops, float [N, views, planes, size, size] in 0..1, to named tensors:

- `score` [N] rises towards bona fide.
- `embedding` [N, D] is what a head is fitted on.
- `attack_scores` [N, families], if given, is 1 minus each branch's attack probability.
- `map` [N, M, h, w], if given, rises with the evidence of an attack. The module's `map_names` names the maps.

Other keys serve the network's `loss(outputs, targets)` and are not exported.
"""

import os

from facepad.networks.build import build_network
from facepad.networks.task import Targets, Task

# The hub's client reads this when timm first imports it.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = ["Targets", "Task", "build_network"]
