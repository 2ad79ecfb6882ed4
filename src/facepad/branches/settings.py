"""The `[branches]` table of a recipe."""

from typing import Annotated

from pydantic import Field

from facepad.settings import Settings


class BranchSettings(Settings):
    generated: Annotated[int, Field(ge=50, le=100_000)] = 2000
    """About how many pictures are generated from the real ones. They take most of the time."""
    regularisation: Annotated[float, Field(gt=0)] = 0.1
    novelty_limit: Annotated[float, Field(gt=1)] | None = None
    """Reject what lies this many times as far from the live faces as they do. With few people, that is any stranger."""
    balance: str = "source"
    """A column whose rare values count for more. Where the data lacks it, the subject's do."""
