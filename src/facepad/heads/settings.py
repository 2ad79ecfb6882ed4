"""The `[head]` table of a recipe."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from facepad.settings import Settings

Candidates = Annotated[
    tuple[Annotated[float, Field(ge=1e-6, le=1e4)], ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,)),
    Field(min_length=1, max_length=32),
]
"""Values to choose from on dev. A single number fixes the setting."""


class SvmSettings(Settings):
    """Kernels are divided by the number of features, so the same `c` and `gamma` suit every descriptor."""

    one_class: ClassVar[bool] = False

    name: Literal["svm"] = "svm"
    kernel: Literal["rbf", "linear"] = "rbf"
    c: Candidates = (0.1, 1.0, 10.0, 100.0)
    gamma: Candidates = (0.0625, 0.25, 1.0, 4.0)
    max_samples: int = Field(4000, ge=4, le=10_000)


class LinearSettings(Settings):
    one_class: ClassVar[bool] = False

    name: Literal["linear"] = "linear"
    c: Candidates = (0.001, 0.01, 0.1, 1.0, 10.0)
    max_samples: int = Field(20_000, ge=4)


class GmmSettings(Settings):
    one_class: ClassVar[bool] = True

    name: Literal["gmm"] = "gmm"
    components: int = Field(5, ge=1, le=64)
    regularization: float = Field(1e-6, ge=1e-9, le=100)
    reduce: int | None = Field(None, ge=1)
    probability: bool = False
    max_samples: int = Field(20_000, ge=4)


HeadSettings = Annotated[SvmSettings | GmmSettings | LinearSettings, Field(discriminator="name")]
