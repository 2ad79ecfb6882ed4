"""Timing two things side by side, and the row of the table that results."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    against: str
    theirs: float | None
    at_most: float | None = None
    """The target for ours over theirs."""
    unit: str = "s"
    note: str = ""

    def markdown(self) -> str:
        ratio = None if self.theirs is None else self.ours / self.theirs
        target = "" if self.at_most is None else f"{self.at_most:.3g}"
        outcome = "" if ratio is None or self.at_most is None else "met" if ratio <= self.at_most else "**missed**"
        cells = [self.work, self._show(self.ours), self.against, self._show(self.theirs)]
        return "| " + " | ".join([*cells, "" if ratio is None else f"{ratio:.3g}", target, outcome, self.note]) + " |"

    def _show(self, value: float | None) -> str:
        if value is None:
            return ""
        return f"{value * 1000:.3g} ms" if self.unit == "s" and value < 0.9995 else f"{value:.3g} {self.unit}"


HEADER = "| Work | Ours | Against | Theirs | Ratio | At most | Target | Note |\n|---|--:|---|--:|--:|--:|---|---|"


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def in_turns[Item](measures: Sequence[Callable[[Item], float]], items: Iterable[Item]) -> list[float]:
    """The median of what each measure gives for each item. They take turns, so both meet the same machine."""
    rounds = [[measure(item) for measure in measures] for item in items]
    return [median(column) for column in zip(*rounds, strict=True)]


def side_by_side(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> list[float]:
    """The median seconds of two calls, after a warm-up."""
    ours(), theirs()
    return in_turns([lambda _: seconds(ours), lambda _: seconds(theirs)], range(repeats))


# A child inherits its parent's peak on Linux, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
sys.exit(status > 1)
"""


def process(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of Python run with these arguments."""
    command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, arguments)]
    elapsed, megabytes = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    return float(elapsed), float(megabytes)
