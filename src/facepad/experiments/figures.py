"""The figures that a table may have as columns: `[dev.][video.]NAME`, of eval and of frames unless it says so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from facepad.metrics.rates import FIXED_APCERS
from facepad.vocabulary import as_word

Summary = dict[str, Any]
"""The content of a run's metrics.json."""

_RATES = {
    "apcer": "worst APCER",
    "apcer_pooled": "pooled APCER",
    "bpcer": "BPCER",
    "acer": "ACER",
    "hter": "HTER",
    "eer": "EER",
    "auc": "AUC",
    "bpcer_fail_closed": "fail-closed BPCER",
    "bpnrr": "BPNRR",
    "apnrr": "APNRR",
    **{f"bpcer_at_apcer.{rate}": f"BPCER at worst APCER {rate:.0%}" for rate in FIXED_APCERS},
}
_COSTS = {"ms_per_face": "ms per face", "training_seconds": "training (s)", "model_mb": "size (MB)"}
_BY_TYPE = "apcer_by_type"
_TYPE_ACCURACY = "type_accuracy"


@dataclass(frozen=True)
class Figure:
    name: str
    split: str = "eval"
    of_videos: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        rest = text.removeprefix("dev.")
        name = rest.removeprefix("video.")
        if name.startswith(f"{_BY_TYPE}."):
            name = f"{_BY_TYPE}.{as_word(name.partition('.')[2])}"
        elif not (name in (*_RATES, _BY_TYPE) or text in (*_COSTS, _TYPE_ACCURACY)):
            raise ValueError(
                f"no figure is called {text!r}; choose from {', '.join([*_COSTS, _TYPE_ACCURACY])}, or, after an "
                f"optional dev. and video., from {', '.join(_RATES)}, {_BY_TYPE}, {_BY_TYPE}.TYPE"
            )
        return cls(name, "eval" if rest == text else "dev", rest.startswith("video."))

    def __str__(self) -> str:
        return "dev." * (self.split == "dev") + "video." * self.of_videos + self.name

    @property
    def is_rate(self) -> bool:
        return self.name not in _COSTS

    @property
    def higher_is_better(self) -> bool:
        return self.name in ("auc", _TYPE_ACCURACY)

    @property
    def heading(self) -> str:
        known = _RATES | _COSTS | {_TYPE_ACCURACY: "type accuracy"}
        words = known.get(self.name) or f"{self.name.partition('.')[2].replace('_', ' ')} APCER"
        return "dev " * (self.split == "dev") + "video " * self.of_videos + words

    def value_in(self, summary: Summary) -> float | None:
        """None where the run has no such figure."""
        if not self.is_rate:
            return summary.get(self.name)
        name, _, inner = self.name.partition(".")
        value = self._rates(summary).get(name)
        return {as_word(key): rate for key, rate in (value or {}).items()}.get(inner) if inner else value

    def expanded(self, summaries: Iterable[Summary]) -> list[Figure]:
        """`apcer_by_type` stands for a figure for each attack type that the runs have."""
        if self.name != _BY_TYPE:
            return [self]
        kinds = {as_word(kind) for summary in summaries for kind in self._rates(summary).get(_BY_TYPE, ())}
        return [Figure(f"{_BY_TYPE}.{kind}", self.split, self.of_videos) for kind in sorted(kinds)]

    def _rates(self, summary: Summary) -> dict[str, Any]:
        return (summary[self.split]["video"] or {}) if self.of_videos else summary[self.split]


def figures_of(columns: Iterable[str], summaries: Sequence[Summary]) -> list[Figure]:
    return list(dict.fromkeys(figure for column in columns for figure in Figure.parse(column).expanded(summaries)))
