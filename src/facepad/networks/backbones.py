"""The one place where timm models are made and given their weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import timm
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from facepad.errors import InputError
from facepad.networks.task import COLOR_PLANES
from facepad.networks.vggface2 import VGGFACE2, load_vggface2
from facepad.networks.weights import file_licence, load_strictly, read_weights
from facepad.settings import Settings


class PretrainedSettings(Settings):
    """A timm model name. Its weights come from the model hub, unless `weights` names a file."""

    backbone: str = "resnet18.a1_in1k"
    weights: Path | None = None

    def required_weights(self) -> Path:
        if self.weights is None:
            raise InputError(
                f"The weights of {self.backbone} are not on the model hub. "
                "Get the file from its publisher and name it with --set network.weights=FILE."
            )
        return self.weights


class BackboneSettings(PretrainedSettings):
    """For networks that can train every layer, and so may start from random weights."""

    from_scratch: bool = False
    """Random layers are of no use as they are, so none is then frozen."""
    frozen_stages: int = Field(0, ge=0)
    """The first stages, as timm counts them, keep their weights and statistics."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"backbone": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.from_scratch and self.weights:
            raise ValueError("from_scratch and weights exclude each other")
        return self


class TrunkSettings(BackboneSettings):
    """For networks that are made of branches."""

    frozen_trunk: bool = False
    """All branches read one trunk, which does not learn."""

    @property
    def on_frozen_trunk(self) -> bool:
        return self.frozen_trunk and not self.from_scratch


def load_timm(settings: PretrainedSettings) -> tuple[Any, list[str]]:
    """A timm model for RGB input, without its classifier, and the licences of its weights."""
    name = settings.backbone
    if name == VGGFACE2:
        path = settings.required_weights()
        return load_vggface2(path), [file_licence(path, name)]
    if not timm.is_model(name):
        raise InputError(f"timm has no model {name!r}. Set network.backbone to one, such as resnet18.a1_in1k.")
    from_scratch = isinstance(settings, BackboneSettings) and settings.from_scratch
    try:
        model: Any = timm.create_model(name, pretrained=not (from_scratch or settings.weights), num_classes=0)
    except Exception as error:  # timm, the hub's client and its HTTP library each raise their own types.
        raise InputError(
            f"Could not get {name} from the model hub ({str(error).strip().partition(chr(10))[0]}). Check the name "
            "and the connection, or name a file of its weights with --set network.weights=FILE."
        ) from error
    if from_scratch:
        return model, []
    if settings.weights is None:
        licence = model.pretrained_cfg.get("license") or "not stated"
        return model, [f"{name} weights from timm: {licence}; the terms of their training data may also apply"]
    classifier = model.pretrained_cfg["classifier"]
    tensors = read_weights(settings.weights)
    kept = {key: tensor for key, tensor in tensors.items() if key.rpartition(".")[0] != classifier}
    load_strictly(model, kept, settings.weights, name)
    return model, [file_licence(settings.weights, name)]


class Normalize(nn.Module):
    """Standardises each plane."""

    def __init__(self, mean: Tensor, deviation: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(mean.view(-1, 1, 1))
        self.deviation = nn.Buffer(deviation.view(-1, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures - self.mean) / self.deviation


class Backbone(nn.Module):
    """A timm model fitted to pictures of the given planes and size: float [N, planes, size, size] in 0..1."""

    def __init__(self, settings: PretrainedSettings, planes: Sequence[str], size: int) -> None:
        super().__init__()
        self.input_shape = (len(planes), size, size)
        self.model, self.licences = load_timm(settings)
        if hasattr(self.model, "set_input_size"):
            try:
                self.model.set_input_size(img_size=(size, size))
            except (RuntimeError, AssertionError) as error:
                raise InputError(f"{settings.backbone} cannot take {size} pixels. Raise crop.size.") from error
        # Row p says how much of the red, green and blue input plane p stands for: a single plane is a gray picture.
        mixing = torch.tensor(
            [[float(plane == color or plane not in COLOR_PLANES) for color in COLOR_PLANES] for plane in planes]
        )
        statistics = torch.tensor([self.model.pretrained_cfg[key] for key in ("mean", "std")], dtype=torch.float32)
        mean, deviation = (mixing @ per_color / mixing.sum(1) for per_color in statistics)
        self.normalize = Normalize(mean, deviation)
        if tuple(planes) != COLOR_PLANES:
            self._refit_first_layer(mixing / mixing.sum(0))
        self._frozen: list[str] = []
        if isinstance(settings, BackboneSettings) and settings.frozen_stages and not settings.from_scratch:
            self.freeze(self._first_stages(settings.frozen_stages))

    def freeze(self, names: Sequence[str]) -> None:
        """These modules keep their weights and statistics."""
        for name in names:
            self.model.get_submodule(name).requires_grad_(False)
        # By name, because training on several GPUs replaces the batch-norm layers.
        self._frozen += names
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in self._frozen:
            self.model.get_submodule(name).eval()
        return self

    def _first_stages(self, count: int) -> list[str]:
        stages = [stage["module"] for stage in getattr(self.model, "feature_info", ())]
        if count >= len(stages):
            raise InputError(f"The backbone has {len(stages)} stages. Set network.frozen_stages to fewer than that.")
        names, last = [name for name, _ in self.model.named_modules()][1:], stages[count - 1]
        return [name for name in names[: names.index(last)] if not last.startswith(f"{name}.")] + [last]

    def _refit_first_layer(self, mixing: Tensor) -> None:
        names = self.model.pretrained_cfg["first_conv"]
        for name in [names] if isinstance(names, str) else names:
            layer = self.model.get_submodule(name)
            layer.weight = nn.Parameter(torch.einsum("ochw,pc->ophw", layer.weight.detach(), mixing).contiguous())
            layer.in_channels = len(mixing)

    def pooled(self, pictures: Tensor) -> Tensor:
        """What the model's own classifier would be given, [N, D]."""
        return self.model(self.normalize(pictures))

    def forward(self, pictures: Tensor) -> Tensor:
        """The last feature map, [N, C, h, w]."""
        features = self.model.forward_features(self.normalize(pictures))
        if features.ndim == 3:
            patches = features[:, self.model.num_prefix_tokens :].transpose(1, 2)
            return patches.reshape(-1, self.model.num_features, *self.model.patch_embed.grid_size)
        return features.permute(0, 3, 1, 2) if getattr(self.model, "output_fmt", "") == "NHWC" else features


def probe(module: nn.Module, input_shape: Sequence[int], name: str) -> torch.Size:
    """The shape of the module's output for one picture, or a clear error when it cannot take that size.

    Parameters that the output does not depend on are frozen, because DistributedDataParallel waits for a gradient
    from every trainable one.
    """
    was_training = module.training
    try:
        with torch.enable_grad():
            output = module.eval()(torch.zeros(1, *input_shape))
            total = output.sum()
    except (RuntimeError, AssertionError, AttributeError) as error:
        raise InputError(
            f"{name} gives no feature map for crops of {input_shape[-1]} pixels ({error}). "
            "Raise crop.size, or choose another backbone."
        ) from error
    module.train(was_training)
    if trainable := [parameter for parameter in module.parameters() if parameter.requires_grad]:
        for parameter, gradient in zip(
            trainable, torch.autograd.grad(total, trainable, allow_unused=True), strict=True
        ):
            parameter.requires_grad_(gradient is not None)
    return output.shape[1:]
