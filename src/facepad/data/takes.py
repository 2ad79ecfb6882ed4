"""The folder that `record` writes, CLASS/SUBJECT/take-001/0001.png, and how its takes keep a split honest."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from facepad.data.folders import read_folder
from facepad.data.sample import Sample
from facepad.errors import InputError
from facepad.files import write_atomically
from facepad.media import find_media
from facepad.vocabulary import BONA_FIDE, BONA_FIDE_WORDS, as_word

PARTS_OF_A_TAKE = 4
_TAKE = re.compile(r"take-([0-9]+)")
_NAME = re.compile(r"\w{1,40}")


class Take:
    """One run of captures of one class and person. Its folder is new, and is made by the first capture."""

    def __init__(self, root: Path, kind: str, subject: str) -> None:
        self.category = BONA_FIDE if as_word(kind) in BONA_FIDE_WORDS else as_word(kind)
        if not _reads_back(self.category, "someone"):
            raise InputError(
                f"'{kind}' is no kind of take. Use live, or an attack such as replay, print or paper_mask."
            )
        if not all(_reads_back(category, as_word(subject)) for category in (self.category, "print")):
            raise InputError(
                f"'{subject}' cannot name a subject's folder. Use up to 40 letters, digits and spaces, and no word "
                "for a class, an attack, a split or a channel."
            )
        self._root, self._parent = root, root / self.category / as_word(subject)
        self.folder: Path | None = None
        self.count = 0

    def add(self, png: bytes) -> None:
        self.folder = self.folder or self._new_folder()
        write_atomically(self.folder / f"{self.count + 1:04}.png", png)
        self.count += 1

    def is_recorded(self, png: bytes) -> bool:
        """Whether some take has this very picture, as when a video is recorded a second time."""
        alike = (file for file in self._root.glob("*/*/take-*/*.png") if file.stat().st_size == len(png))
        return any(file.read_bytes() == png for file in alike)

    def _new_folder(self) -> Path:
        self._parent.mkdir(parents=True, exist_ok=True)
        taken = (_TAKE.fullmatch(folder.name) for folder in self._root.glob("*/*/take-*"))
        number = max((int(found[1]) for found in taken if found), default=0)
        while True:
            number += 1
            try:
                (folder := self._parent / f"take-{number:03}").mkdir()
            except FileExistsError:
                continue
            return folder


def require_recordable(root: Path) -> None:
    """Refuse a folder in which `adapt` and `train` would not find new takes."""
    if not root.exists():
        return
    if not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder for the captures, and a video to read with --camera.")
    if any(file.name.casefold() == "manifest.csv" for file in root.iterdir()):
        raise InputError(f"{root} has a manifest, which would not list the new captures. Record into another folder.")
    if find_media(root):
        read_folder(root)


def _reads_back(category: str, subject: str) -> bool:
    """Folder names carry meaning, so the reader itself is asked, on an empty file."""
    if not (_NAME.fullmatch(category) and _NAME.fullmatch(subject)):
        return False
    with TemporaryDirectory() as temporary:
        files = [Path(temporary, *names, "take-001", "0.png") for names in ((category, subject), (BONA_FIDE, "0 0"))]
        for file in files:
            write_atomically(file, b"")
        try:
            samples = read_folder(Path(temporary))
        except InputError:
            return False
    return (category, subject, "", ["color"]) in [(s.category, s.subject, s.split, list(s.files)) for s in samples]


def with_takes(samples: Sequence[Sample]) -> list[Sample]:
    """Give each recorded class the largest unit of which it has two: subjects, takes, or parts of its one take.

    Neighbouring frames are near copies, so a split by file would test a model on its training data.
    """
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, sample in enumerate(samples):
        if _TAKE.fullmatch(Path(sample.name).parent.name):
            rows_of[sample.category].append(row)
    revised = list(samples)
    for category, rows in rows_of.items():
        takes = ["/".join(Path(samples[row].name).parts[-4:-1]) for row in rows]
        has_subjects = len({sample.subject.casefold() for sample in samples if sample.category == category}) > 1
        if not has_subjects and len(set(takes)) == 1:
            takes = [f"{take}, part {1 + place * PARTS_OF_A_TAKE // len(takes)}" for place, take in enumerate(takes)]
        for row, take in zip(rows, takes, strict=True):
            sample = samples[row]
            revised[row] = replace(sample, subject=sample.subject if has_subjects else "", groups={"video": take})
    return revised
