"""What an evaluation gives, and the folder that it is saved as."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from facepad.arguments import PathLike, about, checked
from facepad.errors import InputError
from facepad.installation import require_extra
from facepad.metrics import Rates, Scores, write_scores, write_summary
from facepad.publishing import DEV_SCORES, FIGURES, METRICS, REPORT, REPORT_FILES, SCORES, ResultFolder
from facepad.report.examples import Thumbnail
from facepad.runtime import Card

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Rates):
    """The rates of the eval split, or of dev where there is no other, with all that lies behind them."""

    summary: dict[str, Any]
    """The content of metrics.json."""
    dev_scores: Scores | None
    eval_scores: Scores | None
    _: KW_ONLY
    video_scores: Scores | None = None
    """A row for each video, pooled as `Model.check` pools it."""
    embeddings: np.ndarray | None = None
    """[N, D] for the rows of `scores`, and NaN where there is no score. None if the model gives none."""
    card: Card | None = None
    title: str = "Evaluation"
    thumbnail: Thumbnail | None = None
    inputs: Collection[Path] = ()
    """The files that it was made from, which saving never replaces."""
    writes_scores: bool = True

    def to_dict(self) -> dict[str, Any]:
        return self.summary["eval"] or self.summary["dev"]

    @property
    def scores(self) -> Scores:
        """A row for each picture and for each sampled frame of a video."""
        return next(scores for scores in (self.eval_scores, self.dev_scores) if scores is not None)

    @property
    def threshold(self) -> float:
        return self.summary["threshold"]

    @property
    def dev(self) -> Rates | None:
        """The rates of the data that set the threshold."""
        return Rates(self.summary["dev"]) if self.summary["dev"] else None

    @property
    def warnings(self) -> list[str]:
        return self.summary["warnings"]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The report's Matplotlib figures, such as "det" and "roc"."""
        require_extra("tools", "A figure")
        from facepad.report.evaluation_page import draw_figures
        from facepad.report.figure_files import marked

        drawn = draw_figures(self.summary, self.dev_scores, self.eval_scores, self._epc_thresholds, self.embeddings)
        return {name: marked(figure, self.summary["simulated"]) for name, figure in drawn.items()}

    @checked
    def save(self, folder: PathLike, *, thumbnails: bool = False) -> Path:
        """Write the scores, metrics.json, the figures and report.html, whose path is returned.

        `thumbnails` shows the faces of the worst mistakes in the report.
        """
        with about("folder"):
            if Path(folder).suffix.lower() == ".html":
                raise InputError(f"{folder}: name a folder, in which {REPORT} and the other files are written.")
            results = report_folder(Path(folder), self.inputs, with_scores=self.writes_scores)
        with results.publishing() as drafts:
            write_results(drafts, self, thumbnails)
        return results.path / REPORT

    @property
    def _epc_thresholds(self) -> Sequence[float] | None:
        return self.card.calibration.epc_thresholds if self.card else None


def report_folder(
    path: Path, inputs: Collection[Path] = (), *, with_scores: bool = True, others: Collection[str] = ()
) -> ResultFolder:
    """It refuses a folder that cannot take the results, so a command asks for it before the long work too."""
    require_extra("tools", "A report")
    return ResultFolder(path, (*REPORT_FILES, METRICS, *((SCORES, DEV_SCORES) if with_scores else ()), *others), inputs)


def write_results(folder: Path, result: Evaluation, thumbnails: bool) -> None:
    from facepad.report import write_report

    for name, scores in ((SCORES, result.eval_scores), (DEV_SCORES, result.dev_scores)):
        if result.writes_scores and scores is not None:
            write_scores(folder / name, scores)
    write_summary(folder / METRICS, result.summary)
    write_report(
        folder / REPORT,
        title=result.title,
        summary=result.summary,
        dev=result.dev_scores,
        eval=result.eval_scores,
        card=result.card.public() if result.card else None,
        epc_thresholds=result._epc_thresholds,
        embeddings=result.embeddings,
        trained_types=result.card.training_data.counts if result.card else None,
        thumbnail=result.thumbnail if thumbnails else None,
        figure_folder=folder / FIGURES,
    )
