"""One labelled presentation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from facepad.arguments import checked
from facepad.files import short_names
from facepad.vocabulary import BONA_FIDE, UNSPECIFIED, Channel

Side = Literal["train", "dev", "eval"]
SIDES: tuple[Side, ...] = get_args(Side)
SIDE_OF_WORD: dict[str, Side] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("eval", "evaluation", "test", "testing"), "eval"),
}


@checked
@dataclass(frozen=True, slots=True)
class Sample:
    """A picture or a video of one presentation, with a file for each channel.

    `aligned` marks a face crop that needs no detection. `box` is (x, y, width, height) in pixels of the upright
    picture. `registration` names a file of point pairs, for channels that are not in register.
    """

    files: dict[Channel, Path]
    bona_fide: bool
    attack_type: str = ""
    subject: str = ""
    split: Side | Literal[""] = ""
    groups: dict[str, str] = field(default_factory=dict)
    aligned: bool = False
    box: tuple[float, float, float, float] | None = None
    registration: Path | None = None
    headings: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The names of `groups` as the manifest spells them."""

    @property
    def name(self) -> str:
        return str(next(iter(self.files.values())))

    @property
    def category(self) -> str:
        """`bona_fide`, or the attack type."""
        return BONA_FIDE if self.bona_fide else self.attack_type or UNSPECIFIED

    def value(self, column: str) -> str:
        """What a manifest holds for this sample under `subject`, `attack_type`, `split` or a group's name."""
        own = {"subject": self.subject, "attack_type": self.attack_type, "split": self.split}
        return own.get(column) or self.groups.get(column, "")


def without_folder(message: str, samples: Iterable[Sample]) -> str:
    """A message about these samples' files, fit to pass on in a report."""
    names = short_names(file for sample in samples for file in sample.files.values())
    for path in sorted(names, key=len, reverse=True):
        message = message.replace(path, names[path])
    return message
