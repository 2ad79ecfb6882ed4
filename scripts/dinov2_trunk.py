"""DINOv2 as the int8 trunk of the `branches` recipe: crops in, pooled features out.

The graph is written by hand, in standard operators, so that both views go through each matrix product together.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import onnx
import timm
import torch
from timm.layers import resample_abs_pos_embed
from timm.models.vision_transformer import Block, VisionTransformer
from torch import nn

from facepad.branches.trunk import GRIDS, SIZE, TRUNK_NODE, trunk_model
from facepad.graphs import GraphBuilder

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
TAPS = (9, 12)
"""The blocks whose tokens are pooled, counted from 1."""
LARGEST_WEIGHT = 64
"""Without VNNI, x86 adds pairs of products in 16 bits, which full 8-bit weights can overflow."""
LARGEST_INSIDE = 1024
"""In bytes. Shapes stay inside the Scan's body, where shape inference can read them."""
TOKENS = [1 + grid**2 for grid in GRIDS]


def pretrained_trunk() -> onnx.ModelProto:
    return trunk_of(timm.create_model(BACKBONE, pretrained=True))


@torch.no_grad()
def trunk_of(network: VisionTransformer, taps: Sequence[int] = TAPS) -> onnx.ModelProto:
    """Activations are quantised by their own range, so a Scan takes one sample at a time, whatever the batch."""
    graph = GraphBuilder(TRUNK_NODE)
    views = _split(graph, graph.cast("views", np.float32), [1] * len(GRIDS))
    tokens = graph.op("Concat", *map(partial(_embedded, graph, network), views, GRIDS, strict=True), axis=0)
    tapped = []
    for number, block in enumerate(network.blocks[: max(taps)], 1):
        tokens = _block(graph, block, tokens)
        if number in taps:
            tapped.append(_normalised(graph, network.norm, tokens))
    pooled, patches = [], []
    for view in _split(graph, graph.op("Concat", *tapped, axis=1), TOKENS):
        whole, shares = _pooled(graph, view, TOKENS[len(pooled)])
        pooled.append(whole)
        patches.append(shares)
    width = len(taps) * network.embed_dim
    outputs = {
        "features": (graph.op("Concat", *pooled, axis=0), [3 * len(GRIDS) * width]),
        "shares": (graph.op("Concat", *patches, axis=0), [sum(TOKENS) - len(GRIDS), 2 * width]),
    }
    # ONNX Runtime copies a body several times as it opens the graph, so the large weights lie outside it.
    weights = [each for each in graph.initializers if each.ByteSize() > LARGEST_INSIDE]
    graph.initializers = [each for each in graph.initializers if each.ByteSize() <= LARGEST_INSIDE]
    body = graph.model({"views": [len(GRIDS), SIZE, SIZE, 3]}, outputs).graph
    body.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    scan = onnx.helper.make_node("Scan", ["rgb"], ["embedding", "patches"], TRUNK_NODE, body=body, num_scan_inputs=1)
    return trunk_model(scan, weights, planes=3)


def _embedded(graph: GraphBuilder, network: VisionTransformer, view: str, grid: int) -> str:
    """A view's tokens. Standardising, and reducing the view to this grid, are folded into the projection."""
    projection, patch = network.patch_embed.proj, SIZE // grid
    mean, deviation = (torch.tensor(network.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    kernel = projection.weight / deviation
    basis = torch.eye(patch**2).reshape(-1, 1, patch, patch)
    reduction = nn.functional.interpolate(basis, kernel.shape[2:], mode="bilinear", antialias=True).flatten(1)
    weights = torch.einsum("ocq,pq->pco", kernel.flatten(2) / 255, reduction).flatten(0, 1)
    positions = resample_abs_pos_embed(network.pos_embed, [grid, grid])[0]
    offsets = positions[1:] + projection.bias - (kernel * mean).sum((1, 2, 3))

    rows = graph.op("Transpose", graph.reshape(view, grid, patch, grid, 3 * patch), perm=[0, 2, 1, 3])
    projected = graph.op("MatMul", graph.reshape(rows, grid**2, -1), graph.constant(weights.numpy()))
    first = graph.constant((network.cls_token[0] + positions[:1]).numpy())
    return graph.op("Concat", first, graph.op("Add", projected, graph.constant(offsets.numpy())), axis=0)


def _block(graph: GraphBuilder, block: Block, tokens: str) -> str:
    op, attention = graph.op, block.attn
    width, heads = attention.proj.in_features, attention.num_heads
    query_scale = torch.cat([torch.full((width,), attention.scale), torch.ones(2 * width)])
    mixed = []
    projected = _linear(graph, attention.qkv, _normalised(graph, block.norm1, tokens), query_scale)
    by_head = op("Transpose", graph.reshape(projected, sum(TOKENS), 3 * heads, -1), perm=[1, 0, 2])
    for view in _split(graph, by_head, TOKENS, axis=1):
        query, key, value = _split(graph, view, [heads] * 3)
        weights = op("Softmax", op("MatMul", query, op("Transpose", key, perm=[0, 2, 1])), axis=-1)
        mixed.append(op("MatMul", weights, value))
    attended = graph.reshape(op("Transpose", op("Concat", *mixed, axis=1), perm=[1, 0, 2]), sum(TOKENS), width)
    tokens = op("Add", tokens, _linear(graph, attention.proj, attended, block.ls1.gamma))

    hidden = _linear(graph, block.mlp.fc1, _normalised(graph, block.norm2, tokens))
    # ONNX Runtime knows this pattern as GELU, and runs it as one kernel.
    gate = op("Add", op("Erf", op("Div", hidden, graph.constant(np.sqrt(2)))), graph.constant(1))
    hidden = op("Mul", op("Mul", hidden, gate), graph.constant(0.5))
    return op("Add", tokens, _linear(graph, block.mlp.fc2, hidden, block.ls2.gamma))


def _linear(graph: GraphBuilder, layer: nn.Linear, value: str, gain: torch.Tensor | float = 1.0) -> str:
    op, constant = graph.op, graph.constant
    steps = layer.weight.abs().amax(1) / LARGEST_WEIGHT
    weights = constant((layer.weight.T / steps).round().numpy(), np.int8)
    levels, step, zero = graph.several("DynamicQuantizeLinear", 3, value)
    product = graph.cast(op("MatMulInteger", levels, weights, zero, constant(0, np.int8)), np.float32)
    scaled = op("Mul", product, op("Mul", step, constant((steps * gain).numpy())))
    return op("Add", scaled, constant((layer.bias * gain).numpy()))


def _normalised(graph: GraphBuilder, norm: nn.LayerNorm, tokens: str) -> str:
    gain, bias = (graph.constant(each.detach().numpy()) for each in (norm.weight, norm.bias))
    return graph.op("LayerNormalization", tokens, gain, bias, epsilon=norm.eps)


def _pooled(graph: GraphBuilder, view: str, count: int) -> tuple[str, str]:
    """The class token with the patches' mean and deviation, and rows for the patches that average to those two."""
    op = graph.op
    first, patches = _split(graph, view, [1, count - 1])
    mean = op("ReduceMean", patches, axes=[0])
    offsets = op("Sub", patches, mean)
    squares = op("Mul", offsets, offsets)
    deviation = op("Sqrt", op("Add", op("ReduceMean", squares, axes=[0]), graph.constant(1e-12)))
    whole = graph.reshape(op("Concat", first, mean, deviation, axis=1), -1)
    return whole, op("Concat", patches, op("Div", squares, deviation), axis=1)


def _split(graph: GraphBuilder, value: str, sizes: Sequence[int], axis: int = 0) -> list[str]:
    return graph.several("Split", len(sizes), value, graph.constant(sizes, np.int64), axis=axis)
