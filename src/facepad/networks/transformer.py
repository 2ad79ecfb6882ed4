"""A vision transformer as a fixed trunk: the statistics of its tokens, laid out as a feature map."""

import torch
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from facepad.networks.backbones import Backbone


class TokenStatistics(nn.Module):
    """From embedded patches to a map whose mean holds the first token and the patches' mean and deviation.

    They are taken after three quarters of the blocks, where texture still shows, and after the last.
    """

    def __init__(self, model: VisionTransformer) -> None:
        super().__init__()
        self.model = model
        self.taps = (3 * len(model.blocks) // 4, len(model.blocks))
        self.last_class_token = slice(-3 * model.embed_dim, -2 * model.embed_dim)

    def forward(self, patches: Tensor) -> Tensor:
        tokens, parts = self.model.norm_pre(self.model._pos_embed(patches)), []
        for number, block in enumerate(self.model.blocks, 1):
            tokens = block(tokens)
            if number in self.taps:
                parts += self._shares(self.model.norm(tokens).float())
        rows = torch.cat(parts, 2).transpose(1, 2)
        return rows.reshape(-1, len(parts) * self.model.embed_dim, *self.model.patch_embed.grid_size)

    def _shares(self, tokens: Tensor) -> list[Tensor]:
        patches = tokens[:, self.model.num_prefix_tokens :]
        squares = (patches - patches.mean(1, keepdim=True)).square()
        deviation = (squares.mean(1, keepdim=True) + 1e-12).sqrt()
        return [tokens[:, :1].expand_as(patches), patches, squares / deviation]


def cut_transformer(backbone: Backbone) -> tuple[nn.Module, nn.Module] | None:
    """The layers up to the embedded patches, and the rest. None for a model of another kind."""
    if not isinstance(backbone.model, VisionTransformer):
        return None
    return nn.Sequential(backbone.normalize, backbone.model.patch_embed), TokenStatistics(backbone.model)
