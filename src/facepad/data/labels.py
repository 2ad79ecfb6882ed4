"""What the words in a manifest or in a folder's name say about class and split."""

import difflib
import re

from facepad.data.sample import Side
from facepad.vocabulary import ATTACK_WORDS, BONA_FIDE_WORDS, as_word, known_family

SIDE_OF_WORD: dict[str, Side] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("eval", "evaluation", "test", "testing"), "eval"),
}
_NEGATIONS = {"no", "non", "not", "without"}


def names_attack_type(text: str) -> bool:
    """Whether a word can only be an attack type. `real_video` and `no_mask` merely contain one."""
    word = as_word(text)
    doubtful = _NEGATIONS.intersection(re.split(r"[\W\d_]+", word)) or word.startswith(("nomask", "unmask"))
    return bool(known_family(word)) and not doubtful and not any(real in word for real in BONA_FIDE_WORDS)


def suggestion(text: str) -> str:
    """A hint at the class that a misspelt word may stand for, or nothing."""
    classes = sorted({*BONA_FIDE_WORDS, *ATTACK_WORDS, "print", "replay", "mask"})
    close = difflib.get_close_matches(as_word(text)[:40], classes, n=1, cutoff=0.7)
    return f" (did you mean {close[0]!r}?)" if close else ""
