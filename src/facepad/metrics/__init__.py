"""Error rates, thresholds, intervals and score files. A higher score is more bona fide; `score >= threshold` passes."""

from facepad.metrics.cautions import support_warnings
from facepad.metrics.rates import epc_points, rates
from facepad.metrics.score_files import column_of_group, read_scores, write_scores
from facepad.metrics.scores import Scores
from facepad.metrics.summary import summarize, write_summary
from facepad.metrics.thresholds import Rule, choose_threshold, epc_thresholds
from facepad.metrics.typed_rates import Rates

__all__ = [
    "Rates",
    "Rule",
    "Scores",
    "choose_threshold",
    "column_of_group",
    "epc_points",
    "epc_thresholds",
    "rates",
    "read_scores",
    "summarize",
    "support_warnings",
    "write_scores",
    "write_summary",
]
