"""A folder of results that belong together, and so appear together or not at all."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from facepad.ownership import mark_of, require_replaceable, set_mark

SCORES, DEV_SCORES, METRICS = "scores.csv", "scores-dev.csv", "metrics.json"
REPORT, FIGURES = "report.html", "report-figures"
REPORT_FILES = (REPORT, f"{FIGURES}/*.pdf", f"{FIGURES}/*.svg")


@dataclass(frozen=True)
class ResultFolder:
    """Make one before the long work: it refuses a folder in which one of the user's files is in the way."""

    path: Path
    patterns: Collection[str]
    """Of all that the command may write. Other files in the folder are left alone."""
    inputs: Collection[Path] = ()

    def __post_init__(self) -> None:
        self._earlier_results()

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield an empty folder, whose files take the place of all earlier results if the block ends well."""
        self.path.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=self.path) as scratch:
            drafts, retired = Path(scratch, "new"), Path(scratch, "old")
            drafts.mkdir()
            retired.mkdir()
            yield drafts
            self._swap(drafts, retired)

    def _earlier_results(self) -> list[Path]:
        require_replaceable(self.path / REPORT, self.inputs)
        found = [file for pattern in self.patterns for file in self.path.glob(pattern) if file.exists()]
        for file in found:
            require_replaceable(file, self.inputs)
        return found

    def _swap(self, drafts: Path, retired: Path) -> None:
        """The folder may hold the user's files too, so it cannot be renamed as one.

        All that is old leaves before anything new comes, so not even a kill mixes the two. An error undoes the moves.
        """
        old = {_target(file): mark_of(file) for file in self._earlier_results()}
        new = {_target(self.path / file.relative_to(drafts)): file for file in drafts.rglob("*") if file.is_file()}
        marks = {mark_of(place, draft) for place, draft in new.items()}
        for mark in marks:
            set_mark(mark)
        for place in old.keys() & new.keys():
            shutil.copymode(place, new[place])
        moves = [(place, retired / str(number)) for number, place in enumerate(old)]
        # The report comes last, so a folder that has one is whole.
        moves += [(new[place], place) for place in sorted(new, key=lambda place: new[place].name == REPORT)]
        with ExitStack() as undo:
            for source, destination in moves:
                undo.callback(_move_back, source, destination)
                shutil.move(source, destination)
            undo.pop_all()
        for mark in set(old.values()) - marks:
            mark.unlink(missing_ok=True)


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _move_back(source: Path, destination: Path) -> None:
    if not source.exists():
        shutil.move(destination, source)
