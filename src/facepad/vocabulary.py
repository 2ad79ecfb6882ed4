"""The words for classes, attack types and channels, and how people spell them."""

import re
from collections.abc import Mapping
from typing import Literal, get_args
from unicodedata import normalize

Channel = Literal["color", "depth", "infrared", "thermal"]
CHANNELS: tuple[Channel, ...] = get_args(Channel)

BONA_FIDE = "bona_fide"
ATTACK = "attack"
UNSPECIFIED = "unspecified"
"""The type of an attack whose label does not say what it is."""

BONA_FIDE_WORDS = frozenset({BONA_FIDE, "bonafide", "real", "live", "genuine"})
ATTACK_WORDS = frozenset({ATTACK, "attacks", "fake", "spoof", "imposter", "impostor"})

# In order of precedence: a paper mask is a mask, and a photo on a screen is a replay.
_WORDS_OF_FAMILY = {
    "mask": ("mask", "mannequin", "fakehead", "fake_head", "silicone", "latex"),
    "partial": ("partial", "glasses"),
    "makeup": ("makeup",),
    "replay": ("replay", "screen", "video", "phone", "mobile", "tablet", "ipad", "monitor", "display"),
    "print": ("print", "photo", "paper", "poster"),
}


def as_word(text: str) -> str:
    """Fold case, spaces, hyphens and the two ways to write an accent: ' Bona-Fide' becomes 'bona_fide'."""
    return re.sub(r"[\s_-]+", "_", normalize("NFC", text.strip().casefold()))


def known_family(attack_type: str) -> str | None:
    """The family that the name of an attack type points to, if any."""
    word = as_word(attack_type)
    return next((family for family, parts in _WORDS_OF_FAMILY.items() if any(part in word for part in parts)), None)


def attack_family(attack_type: str, overrides: Mapping[str, str] | None = None) -> str:
    """The family of an attack type: the user's choice, else by its name, else a family of its own."""
    chosen = {as_word(name): family for name, family in (overrides or {}).items()}
    return chosen.get(as_word(attack_type)) or known_family(attack_type) or attack_type


def marks_simulated(cell: str) -> bool:
    """Whether a cell of a `simulated` column says that its row is."""
    return as_word(cell) not in ("", "no", "false", "0")
