"""What an importer is given and what it gives back."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from facepad.data.sample import Sample
from facepad.media import find_media
from facepad.tables import read_text

VIDEOS = frozenset({".mov", ".mp4", ".avi", ".mkv", ".m4v", ".webm"})
PICTURES = frozenset({".jpg", ".jpeg", ".png", ".bmp"})


@dataclass
class Imported:
    samples: list[Sample] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Files that the dataset should have and this copy lacks."""
    skipped: list[str] = field(default_factory=list)
    """Files that were found and left out, each with the reason."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Delivery:
    """A user's copy of a dataset, and the record of its import."""

    root: Path
    manifest: Path
    lists: Path | None = None
    markers: Path | None = None
    result: Imported = field(default_factory=Imported)

    def files(self, pattern: str, suffixes: Collection[str]) -> Iterator[tuple[Path, re.Match[str]]]:
        """The files whose path, less its suffix, ends in `pattern` in any case. Of two copies, the first."""
        ending = re.compile(rf"/(?:{pattern})$", re.IGNORECASE | re.ASCII)
        seen: set[str] = set()
        for file in find_media(self.root):
            if file.suffix.lower() not in suffixes:
                continue
            match = ending.search(file.with_suffix("").as_posix())
            if not match:
                self.skip(file, "not a name of this dataset")
            elif match[0].lower() in seen:
                self.skip(file, "a second copy")
            else:
                seen.add(match[0].lower())
                yield file, match

    def skip(self, file: Path, reason: str) -> None:
        self.result.skipped.append(f"{file}: {reason}")

    def expect(self, names: Iterable[str], found: Collection[str]) -> None:
        self.result.missing.extend(name for name in names if name not in found)

    def find_list(self, name: str) -> Path | None:
        """One of the dataset's own protocol files: the nearest in the folder that the user names, else in the root."""
        return min((self.lists or self.root).rglob(name), key=lambda path: (len(path.parts), path), default=None)


def list_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is not empty."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if words := line.replace("\\", "/").split():
            yield number, words
