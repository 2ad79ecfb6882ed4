"""MixNet (Sanghvi et al. 2020): a branch for each attack family, and a final classifier over the branches."""

import logging
import math
from typing import Annotated, Self, cast

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from facepad.networks.backbones import BackboneSettings, TrunkSettings
from facepad.networks.base import Network
from facepad.networks.blocks import standardizer
from facepad.networks.branch import Branch, label_maps, licences_of, run_branches
from facepad.networks.losses import cross_entropy, masked_mean
from facepad.networks.one_class_loss import OneClassSettings
from facepad.networks.task import Targets, Task

logger = logging.getLogger(__name__)

Weight = Annotated[float, Field(ge=0)]


class Settings(TrunkSettings, OneClassSettings):
    shared_trunk: bool = False
    """One backbone for all branches, each of which is then a linear layer."""
    branches: dict[str, BackboneSettings] = Field(default_factory=dict)
    """A family's own backbone: a name, or a table of a backbone's keys."""
    branch_weight: Weight = 0.33
    """The weight of each branch's loss."""
    family_weights: dict[str, Weight] = Field(default_factory=dict)
    """The same for one family, in place of `branch_weight`."""
    final_weight: Weight = 5.0
    """The weight of the final loss. It makes every branch fire on every attack, so lower it to learn types sooner."""
    final_gain: float = Field(2.0, gt=0)
    """The final layer's starting weight on each branch."""

    @model_validator(mode="after")
    def _one_trunk_or_many(self) -> Self:
        if (self.shared_trunk or self.frozen_trunk) and self.branches:
            raise ValueError("branches with backbones of their own need shared_trunk = false and frozen_trunk = false")
        return self


class MixNet(Network):
    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        task.require_families("mixnet")
        count = len(task.families)
        if absent := sorted(settings.branches.keys() - task.families):
            logger.warning("network.branches names families that the training data lacks: %s", ", ".join(absent))
        if settings.shared_trunk:
            branches = [Branch.on_backbone(settings, task, count)]
        else:
            branches = [Branch.on_backbone(settings.branches.get(family, settings), task) for family in task.families]
        self.branches = nn.ModuleList(branches)
        self.licences = licences_of(branches)
        self.map_names, self.map_views = label_maps(task.families, task)

        # The final layer starts as "an attack once the branches' probabilities add up to a half", and the branches
        # start on that boundary. From random weights it would push some branches the wrong way for many steps.
        # The gain also multiplies the branches' gradients: Adam is indifferent to that, but SGD diverges.
        self.final = nn.Linear(count, 1)
        nn.init.constant_(self.final.weight, -settings.final_gain)
        nn.init.constant_(self.final.bias, settings.final_gain / 2)
        for branch in branches:
            nn.init.constant_(branch.linear.bias, -math.log(2 * count - 1))

        weights = [settings.family_weights.get(family, settings.branch_weight) for family in task.families]
        self.branch_weights = nn.Buffer(torch.tensor(weights))
        self.final_weight = settings.final_weight
        self.one_class_weight = settings.one_class_weight
        if self.one_class_weight:
            width = sum(branch.linear.in_features for branch in branches)
            self.embed = nn.Sequential(standardizer(width), nn.Linear(width, settings.embedding_size))
            self.one_class_loss = settings.one_class_loss()

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        evidence = run_branches(cast(list[Branch], self.branches), crops)
        logit = self.final(evidence.logits.sigmoid()).float()[:, 0]
        return {
            "score": logit.sigmoid(),
            "embedding": self.embed(evidence.features).float().sigmoid()
            if self.one_class_weight
            else evidence.features,
            "attack_scores": (-evidence.logits).sigmoid(),
            "map": evidence.maps,
            "logit": logit,
            "branch_logits": evidence.logits,
        }

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        """Equation 1 with the labels of Table I. A branch's loss reaches only that branch (Equation 3)."""
        own_family = functional.one_hot(targets.family + 1, len(self.branch_weights) + 1)[:, 1:]
        # An attack of no stated family could belong to any branch, so only the final loss learns from it.
        labelled = targets.bona_fide + own_family.sum(1)
        per_branch = masked_mean(cross_entropy(outputs["branch_logits"], own_family), labelled[:, None])
        final = cross_entropy(outputs["logit"], targets.bona_fide).mean()
        total = (self.branch_weights * per_branch).sum() + self.final_weight * final
        if not self.one_class_weight:
            return total
        one_class = self.one_class_loss(outputs["embedding"], targets.bona_fide)
        return (1 - self.one_class_weight) * total + self.one_class_weight * one_class
