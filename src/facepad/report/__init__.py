"""Reports, plots and explanations."""

from typing import TYPE_CHECKING, Any

from facepad.installation import require_extra

if TYPE_CHECKING:
    from facepad.report.evaluation_page import write_report

__all__ = ["write_report"]


def __getattr__(name: str) -> Any:
    # Matplotlib is slow to load, and drawing a verdict on a picture does not need it.
    if name == "write_report":
        require_extra("tools", "A report")
        from facepad.report.evaluation_page import write_report

        return write_report
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
