"""Parts of messages: a count with its noun, a list of faults to mend in one go, and text fit for a terminal."""

import re
from collections.abc import Sequence

MOST_LISTED = 100

# Control characters, direction overrides, and the surrogates that stand for undecodable bytes in file names.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def listing(heading: str, items: Sequence[str], most: int = MOST_LISTED) -> str:
    """The heading, then an indented line for each item, up to `most` of them."""
    rest = [f"... and {len(items) - most:,} more"] if len(items) > most else []
    return "\n  ".join([heading, *items[:most], *rest])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: object) -> str:
    """Text that cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
