"""The MixNet paper's ablation: a separate detector for each attack family, joined by a fixed rule."""

from collections.abc import Callable
from typing import Literal, Self, cast

import torch
from pydantic import model_validator
from sklearn.metrics import roc_curve
from torch import Tensor, nn

from facepad.networks.backbones import BackboneSettings, TrunkSettings
from facepad.networks.base import DevPass, Network
from facepad.networks.branch import Branch, label_maps, licences_of, run_branches
from facepad.networks.losses import cross_entropy
from facepad.networks.task import Targets, Task

_JOINS: dict[str, Callable[[Tensor, int], Tensor]] = {"maximum": torch.amax, "mean": torch.mean}


class Settings(TrunkSettings):
    candidates: tuple[BackboneSettings, ...] = ()
    """Backbones to choose from for each family, in place of `backbone`: names, or tables of a backbone's keys."""
    joining: Literal["maximum", "mean", "best"] = "best"
    """`best` is the rule with the lower HTER on dev."""

    @model_validator(mode="after")
    def _one_trunk_or_many(self) -> Self:
        if self.frozen_trunk and self.candidates:
            raise ValueError("candidates need frozen_trunk = false")
        return self


class IndependentBranches(Network):
    """Holds every candidate of every family, family by family, until `select` keeps one for each."""

    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__()
        task.require_families("independent-branches")
        self.families = task.families
        candidates = settings.candidates or (settings,)
        self.branches = nn.ModuleList(Branch.on_backbone(source, task) for _ in task.families for source in candidates)
        self.joins = list(_JOINS) if settings.joining == "best" else [settings.joining]
        self.map_names, self.map_views = label_maps(task.families, task)

    @property
    def licences(self) -> list[str]:  # type: ignore[override]
        return licences_of(cast(list[Branch], self.branches))

    @property
    def candidate_count(self) -> int:
        return len(self.branches) // len(self.families)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        """Empty in training mode, where `loss` runs each branch on its own samples.

        Run on the whole batch, a branch would learn of the other families through its batch-norm statistics.
        """
        if self.training:
            return {}
        branches = cast(list[Branch], list(self.branches))
        evidence = run_branches(branches[:: self.candidate_count], crops)
        logits = evidence.logits
        if self.candidate_count > 1:
            logits = torch.cat([branch(crops).logits for branch in branches], 1)
        return {
            "score": _joined(evidence.logits, self.joins[0]),
            "embedding": evidence.features,
            "attack_scores": (-evidence.logits).sigmoid(),
            "map": evidence.maps,
            "candidate_logits": logits,
        }

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        losses, attack = [], 1 - targets.bona_fide
        for index, branch in enumerate(self.branches):
            rows = _rows_of(index // self.candidate_count, targets)
            if not self.training:
                logits = outputs["candidate_logits"][rows, index]
            else:
                # Batch norm cannot learn from one sample. An empty batch still runs, to keep processes in step.
                rows &= rows.sum() > 1
                logits = branch(targets.crops[rows]).logits[:, 0]
            losses.append(cross_entropy(logits, attack[rows]).sum() / rows.sum().clamp(min=1))
        return torch.stack(losses).sum()

    def select(self, run_on_dev: DevPass) -> None:
        """Keep each family's candidate, and then the joining rule, with the lowest HTER on dev."""
        dev_outputs, dev_targets = run_on_dev()
        logits, bona_fide = dev_outputs["candidate_logits"].float().cpu(), dev_targets.bona_fide.cpu()
        kept = []
        for family in range(len(self.families)):
            rows = _rows_of(family, dev_targets).cpu()
            candidates = range(family * self.candidate_count, (family + 1) * self.candidate_count)
            errors = {index: _error((-logits[rows, index]).sigmoid(), bona_fide[rows]) for index in candidates}
            kept.append(min(errors, key=errors.__getitem__))
        self.joins = [min(self.joins, key=lambda join: _error(_joined(logits[:, kept], join), bona_fide))]
        self.branches = nn.ModuleList(self.branches[index] for index in kept)
        chosen = ", ".join(
            f"{family} on {branch.name}" for family, branch in zip(self.families, self.branches, strict=True)
        )
        self.notes = [f"Branches: {chosen}. They are joined by the {self.joins[0]} of their attack probabilities."]


def _rows_of(family: int, targets: Targets) -> Tensor:
    return (targets.bona_fide == 1) | (targets.family == family)


def _joined(attack_logits: Tensor, join: str) -> Tensor:
    return 1 - _JOINS[join](attack_logits.sigmoid(), 1)


def _error(scores: Tensor, bona_fide: Tensor) -> tuple[float, float]:
    """The lowest HTER over thresholds, and the squared error, which settles ties and serves when a class is absent."""
    scores = scores.detach().nan_to_num(0.5)
    squared_error = float((scores - bona_fide).square().sum())
    if len(bona_fide.unique()) < 2:
        return 0.5, squared_error
    apcer, accepted, _ = roc_curve(bona_fide.numpy(), scores.numpy())
    return float((apcer + 1 - accepted).min() / 2), squared_error
