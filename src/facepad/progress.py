"""Progress of long loops. The library is silent; a front end installs a display."""

from collections.abc import Callable, Iterable
from contextvars import Context, ContextVar, copy_context
from typing import Any

Display = Callable[[Iterable[Any], str, int], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track[Item](items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Pass `items` through, reporting each to the display if there is one."""
    show = display.get()
    return show(items, description, total) if show else items


def without_progress() -> Context:
    """A context for the steps of a task that shows its own progress."""
    context = copy_context()
    context.run(display.set, None)
    return context
