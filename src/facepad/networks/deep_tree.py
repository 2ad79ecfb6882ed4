"""The Deep Tree Network (Liu et al. 2019): attacks are routed, without their types, to leaves that specialise."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from facepad import settings
from facepad.errors import InputError
from facepad.networks.base import Network
from facepad.networks.blocks import Residual, convolution, halved
from facepad.networks.face_depth import FaceDepth
from facepad.networks.losses import RunningMean, masked_mean
from facepad.networks.task import Targets, Task
from facepad.vocabulary import ATTACK

# Nodes are numbered level by level, so the children of node n are 2n + 1 and 2n + 2.
_LEVELS = 3
_LEVEL_OF_NODE = (0, 1, 1, 2, 2, 2, 2)
_LEAVES = 2**_LEVELS


class Settings(settings.Settings):
    width: int = Field(32, ge=1, le=128)
    """Feature maps in each unit."""
    routing_starts: int = Field(10_000, ge=0)
    """Steps before the route and uniqueness losses count."""
    mean_rate: float = Field(0.001, gt=0, le=1)
    """The rate of each router's running mean."""
    class_weight: float = Field(0.001, ge=0)
    """This weight and the next two are relative to the maps' loss."""
    route_weight: float = Field(2.0, ge=0)
    uniqueness_weight: float = Field(0.001, ge=0)


def _leaky(_: int) -> nn.Module:
    return nn.LeakyReLU(0.2)


def _residual_unit(width: int) -> list[nn.Module]:
    return [Residual(width, _leaky), Residual(width, _leaky)]


class _Node(nn.Module):
    """A residual unit, and a router that projects its compressed output on one learned direction."""

    def __init__(self, level: int, size: int, settings: Settings) -> None:
        super().__init__()
        width = settings.width
        self.unit = nn.Sequential(*_residual_unit(width), nn.MaxPool2d(3, 2, 1))
        strided = (convolution(width, width, _leaky, stride=2) for _ in range(_LEVELS - level))
        self.compress = nn.Sequential(*strided, nn.AvgPool2d(3, 2, 1, count_include_pad=False), nn.Flatten())
        dimensions = width * halved(size, _LEVELS + 2) ** 2
        self.direction = nn.Parameter(0.02 * torch.randn(dimensions))
        self.mean = RunningMean(dimensions, settings.mean_rate)

    def project(self, compressed: Tensor) -> Tensor:
        return (compressed * functional.normalize(self.direction, dim=0)).sum(1)

    def losses(self, compressed: Tensor, visitors: Tensor) -> Tensor:
        """The route loss and the uniqueness loss. `visitors` [N] is 1 for the attacks that reach this node."""
        centered = compressed - masked_mean(compressed, visitors[:, None])
        variance_along = masked_mean(self.project(centered).square(), visitors)
        total_variance = masked_mean(centered.square().sum(1), visitors)
        route = torch.exp(-0.001 * variance_along) + 0.01 * total_variance
        own = masked_mean(self.project(compressed - self.mean.value).square(), visitors)
        uniqueness = masked_mean(self.project(compressed).square(), 1 - visitors) - own
        self.mean.update(compressed, visitors)
        return torch.stack([route, uniqueness]) * (visitors.sum() > 1)


class _Leaf(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.to_maps = nn.Sequential(*_residual_unit(width), nn.Conv2d(width, 2, 3, padding=1, bias=False))
        self.to_features = nn.Sequential(
            convolution(width, width, _leaky, stride=2),
            convolution(width, width, _leaky, stride=2),
            convolution(width, 2 * width, _leaky, stride=2),
            nn.Conv2d(2 * width, 4 * width, halved(size, _LEVELS + 3), bias=False),
            _leaky(4 * width),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(4 * width, 8 * width),
        )
        self.to_class = nn.Linear(8 * width, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of the depth map and the attack map, the class branch's features, and its output."""
        embedding = self.to_features(features)
        return self.to_maps(features), embedding, self.to_class(embedding)[:, 0]


class DeepTree(Network):
    """Every sample passes through the whole tree, and the routing picks the leaf that counts."""

    settings_type = Settings
    map_names = (ATTACK,)

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        if task.pictures > 1:
            raise InputError("The deep-tree network takes one view of one frame. Shorten crop.views and crop.clip.")
        self.settings = settings
        self.stem = nn.Sequential(
            nn.Conv2d(len(task.planes), settings.width, 5, padding=2, bias=False),
            nn.BatchNorm2d(settings.width),
            _leaky(settings.width),
        )
        self.nodes = nn.ModuleList(_Node(level, task.size, settings) for level in _LEVEL_OF_NODE)
        self.leaves = nn.ModuleList(_Leaf(task.size, settings.width) for _ in range(_LEAVES))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.normal_(layer.weight, std=0.02)
        self.face_depth = FaceDepth(task.landmarks, halved(task.size, _LEVELS))
        self.steps = nn.Buffer(torch.tensor(0))

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        return [self.face_depth.note]

    def _inner_nodes(self) -> list[_Node]:
        return [node for node in self.nodes if isinstance(node, _Node)]

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        inputs, reached, compressed = [self.stem(crops[:, 0])], [torch.ones_like(crops[:, 0, 0, 0, 0]).float()], []
        for index, node in enumerate(self._inner_nodes()):
            features = node.unit(inputs[index])
            compressed.append(node.compress(features).float())
            goes_first = (node.project(compressed[index] - node.mean.value) >= 0).float()
            inputs += [features, features]
            reached += [reached[index] * goes_first, reached[index] * (1 - goes_first)]
        of_leaves = [leaf(features) for leaf, features in zip(self.leaves, inputs[-_LEAVES:], strict=True)]
        maps, embeddings, classes = (torch.stack(parts, 1).float() for parts in zip(*of_leaves, strict=True))
        at_leaf = torch.stack(reached[-_LEAVES:], 1)
        attack_map = (maps[:, :, 1] * at_leaf[:, :, None, None]).sum(1, keepdim=True)
        return {
            "score": (-attack_map).sigmoid().flatten(1).mean(1),
            "embedding": (embeddings * at_leaf[:, :, None]).sum(1),
            "map": attack_map,
            "leaf_maps": maps,
            "leaf_classes": classes,
            "reached": torch.stack(reached, 1),
            "compressed": torch.stack(compressed, 1),
        }

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        attack = 1 - targets.bona_fide
        visitors = outputs["reached"] * attack[:, None]
        depth = self.face_depth(targets)
        wanted_maps = torch.stack([depth, attack.view(-1, 1, 1).expand_as(depth)], 1)
        map_errors = (outputs["leaf_maps"].sigmoid() - wanted_maps[:, None]).abs().mean((2, 3, 4))
        errors = map_errors + self.settings.class_weight * (outputs["leaf_classes"] - attack[:, None]).abs()
        # Every leaf sees all bona fide samples, and all attacks if none is routed to it. Left untrained, it would give
        # an arbitrary score to whatever reaches it later.
        at_leaf = visitors[:, -_LEAVES:]
        at_leaf = torch.where(at_leaf.any(0), at_leaf, attack[:, None])
        supervised = (masked_mean(errors, at_leaf) + masked_mean(errors, targets.bona_fide[:, None])).mean() / 2

        per_node = [
            0.5**level * node.losses(outputs["compressed"][:, index], visitors[:, index])
            for index, (level, node) in enumerate(zip(_LEVEL_OF_NODE, self._inner_nodes(), strict=True))
        ]
        route, uniqueness = torch.stack(per_node).mean(0)
        # Left out in eval mode, or dev losses from before and after the routing starts could not be compared.
        self.steps.add_(self.training)
        routing = (self.steps > self.settings.routing_starts) * self.training
        return supervised + routing * (
            self.settings.route_weight * route + self.settings.uniqueness_weight * uniqueness
        )
