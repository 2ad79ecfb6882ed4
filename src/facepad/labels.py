"""What the label and attack type of a row mean, in a manifest or a score file."""

import difflib
import re

from facepad.errors import InputError
from facepad.vocabulary import ATTACK_WORDS, BONA_FIDE_WORDS, UNSPECIFIED, as_word, known_family

TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_NO_TYPE = frozenset({"", "_", "none", "na", "n/a", "nan", "null"})
_NEGATIONS = frozenset({"no", "not", "non", "without"})


def attack_type_of(label: str, stated_type: str, bona_fide_label: str | None = None) -> str:
    """The attack type that the two cells agree on, as it is spelt there. Empty for bona fide.

    `bona_fide_label` says which label is bona fide where labels are numbers. The caller adds the row to errors.
    """
    word, kind, code = as_word(label), as_word(stated_type), _code(label)
    kind = "" if kind in _NO_TYPE else kind
    contradiction = InputError(f"the label {label!r} contradicts the attack type {stated_type!r}; mend one of them")
    chosen = bona_fide_label is not None and (code or word) == (_code(bona_fide_label) or as_word(bona_fide_label))
    if word in BONA_FIDE_WORDS or (chosen and word and word not in ATTACK_WORDS):
        if kind and kind not in BONA_FIDE_WORDS and kind != word:
            raise contradiction
        return ""
    if code and bona_fide_label is None:
        raise InputError(f"datasets disagree on what the label {label!r} means; use words, or give --bona-fide-label")
    if not (code or word in ATTACK_WORDS or names_attack_type(word)):
        raise InputError(
            f"the label {label[:40]!r} is not known{suggestion(label)}; write bona_fide, or attack with an attack_type"
        )
    family = known_family(word)
    if kind in BONA_FIDE_WORDS or (family and known_family(kind) not in (family, None)):
        raise contradiction
    return stated_type if kind and kind not in ATTACK_WORDS else label if family else UNSPECIFIED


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


def _code(label: str) -> str | None:
    """The plain form of a label that does not tell its class: a number or a truth value."""
    if number := re.fullmatch(r"\+?(-?\d+)(?:[.,]0+(?:e\+00)?)?", label):
        return number[1]
    return label.casefold() if label.casefold() in TRUTH else None
