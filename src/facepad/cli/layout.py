"""Rich's consoles, for tables and progress bars. Rich is slow to import, so a plain check does without this module."""

from rich.console import Console
from rich.text import Text

from facepad.phrases import printable

console = Console(highlight=False)
errors = Console(stderr=True, highlight=False, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    """Text that can neither carry markup nor steer the terminal."""
    return Text(printable(text), style)
