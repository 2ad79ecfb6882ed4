"""What a learned stage gives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx

from facepad.metrics import Rule, Scores, choose_threshold
from facepad.runtime import EvidenceMap


@dataclass(frozen=True)
class Stage:
    """The graph so far, with what the card must say of it."""

    graph: onnx.ModelProto
    is_fixed: bool = False
    """It owes nothing to the training data, so what it computes can be kept for other runs."""
    outputs_of: Callable[[np.ndarray], dict[str, np.ndarray]] | None = None
    """A quicker way than the graph from crops to its outputs."""
    families: tuple[str, ...] = ()
    maps: tuple[EvidenceMap, ...] = ()
    notes: tuple[str, ...] = ()
    licences: tuple[str, ...] = ()
    cross_validated: Scores | None = None
    """Scores on which to set the threshold in place of dev's."""
    least_threshold: float | None = None
    """Where the stage was fitted to be even. The few people and attacks in dev cannot justify `eer` going lower."""

    def threshold_rule(self, rule: Rule, dev: Scores) -> Rule:
        """The rule that sets the first threshold, when the recipe asks for this one."""
        if self.least_threshold is None or rule.name != "eer":
            return rule
        reaches = not dev.bona_fide.all() and choose_threshold(dev, rule) >= self.least_threshold
        return rule if reaches else Rule("threshold", self.least_threshold)
