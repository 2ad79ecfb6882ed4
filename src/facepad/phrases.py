"""Parts of messages: a count with its noun, and a list of faults that the user can mend in one go."""

from collections.abc import Sequence

MOST_LISTED = 100


def listing(heading: str, items: Sequence[str], most: int = MOST_LISTED) -> str:
    """The heading, then an indented line for each item, up to `most` of them."""
    rest = [f"... and {len(items) - most:,} more"] if len(items) > most else []
    return "\n  ".join([heading, *items[:most], *rest])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
