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
    """The cost of a margin violation. Both classes weigh the same in total."""
    gamma: Candidates = (0.0625, 0.25, 1.0, 4.0)
    """The RBF kernel is exp(-gamma x squared distance / number of features)."""
    max_samples: int = Field(4000, ge=4, le=10_000)
    """Memory grows with its square: up to 0.5 GB of kernels at the default."""


class LinearSettings(Settings):
    one_class: ClassVar[bool] = False

    name: Literal["linear"] = "linear"
    c: Candidates = (0.001, 0.01, 0.1, 1.0, 10.0)
    """The inverse strength of the L2 penalty. The lowest class-balanced log loss on dev wins."""
    max_samples: int = Field(20_000, ge=4)


class GmmSettings(Settings):
    one_class: ClassVar[bool] = True

    name: Literal["gmm"] = "gmm"
    components: int = Field(5, ge=1, le=64)
    """Gaussians, each with a full covariance."""
    regularization: float = Field(1e-6, ge=1e-9, le=100)
    """Added to every variance of the standardised features. The default is that of Idiap's one-class GMM."""
    reduce: int | None = Field(None, ge=1)
    """Fit the mixture on this many principal components."""
    probability: bool = False
    """Map the log-density to 0..1, so that it can be joined with a network's score."""
    max_samples: int = Field(20_000, ge=4)


HeadSettings = Annotated[SvmSettings | GmmSettings | LinearSettings, Field(discriminator="name")]
