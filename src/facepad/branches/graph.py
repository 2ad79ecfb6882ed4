"""Fitted branches as a graph on the trunk's outputs."""

import numpy as np
import onnx

from facepad.branches.fitting import Branches
from facepad.branches.trunk import GRIDS
from facepad.graphs import GraphBuilder, Shape
from facepad.heads.joining import extend
from facepad.runtime import EvidenceMap

MAP_SIDE = max(GRIDS)


def with_branches(trunk: onnx.ModelProto, branches: Branches) -> onnx.ModelProto:
    """The scores, and each branch's map of its evidence."""
    graph, count = GraphBuilder("branches"), len(branches.names)
    score, each = write_scores(graph, branches)
    width = len(branches.mean) // len(GRIDS) // 3
    inputs: dict[str, Shape] = {
        "embedding": ["batch", len(branches.mean)],
        "patches": ["batch", sum(np.square(GRIDS).tolist()), 2 * width],
    }
    outputs: dict[str, tuple[str, Shape]] = {
        "score": (score, ["batch"]),
        "attack_scores": (each, ["batch", count]),
        "map": (_map(graph, branches, each, width), ["batch", len(GRIDS) * count, MAP_SIDE, MAP_SIDE]),
    }
    joined = extend(trunk, graph.model(inputs, outputs), {name: name for name in inputs})
    joined.graph.output.remove(next(output for output in joined.graph.output if output.name == "patches"))
    return joined


def write_scores(graph: GraphBuilder, branches: Branches) -> tuple[str, str]:
    """The score of an `embedding`, and each branch's. Their odds of an attack add up, so any one can reject."""
    op, constant, (count, rank, _) = graph.op, graph.constant, branches.products.shape
    offsets, rest = op("Sub", "embedding", constant(branches.mean)), constant(branches.bias)
    if rank:
        main = op("MatMul", offsets, constant(branches.axes))
        pairs = op("Mul", graph.reshape(main, -1, rank, 1), graph.reshape(main, -1, 1, rank))
        rest = op("Gemm", graph.reshape(pairs, -1, rank**2), constant(branches.products.reshape(count, -1).T), rest)
    odds = op("Exp", op("Gemm", offsets, constant(branches.linear), rest))
    total = op("ReduceSum", odds, constant([1], np.int64), keepdims=0)
    if branches.novelty:
        total = op("Add", total, branches.novelty.write(graph, "embedding"))
    score, each = (op("Reciprocal", op("Add", value, constant(1))) for value in (total, odds))
    return score, each


def evidence_maps(branches: Branches) -> tuple[EvidenceMap, ...]:
    return tuple(EvidenceMap(name=name, view=view) for name in branches.names for view in range(len(GRIDS)))


def _map(graph: GraphBuilder, branches: Branches, attack_scores: str, width: int) -> str:
    """Each patch's part in a branch's linear term, scaled so that the largest is that branch's belief in an attack."""
    op, constant, count = graph.op, graph.constant, len(branches.names)
    views = graph.several("Split", len(GRIDS), "patches", constant(np.square(GRIDS), np.int64), axis=1)
    means, weights = (each.reshape(len(GRIDS), 3 * width, -1)[:, width:] for each in (branches.mean, branches.linear))
    planes = []
    for patches, grid, mean, weight in zip(views, GRIDS, means, weights, strict=True):
        parts = op("Sub", op("MatMul", patches, constant(weight)), constant((mean * weight).sum(axis=0)))
        plane = graph.reshape(op("Transpose", parts, perm=[0, 2, 1]), -1, count, grid, grid)
        enlarged = op("Resize", plane, "", constant([1, 1, MAP_SIDE / grid, MAP_SIDE / grid]), mode="linear")
        planes.append(graph.reshape(enlarged, -1, count, MAP_SIDE**2))
    evidence = op("Relu", op("Concat", *planes, axis=2))
    belief = graph.reshape(op("Sub", constant(1), attack_scores), -1, count, 1)
    largest = op("Add", op("ReduceMax", evidence, axes=[2]), constant(1e-6))
    return graph.reshape(op("Mul", evidence, op("Div", belief, largest)), -1, len(GRIDS) * count, MAP_SIDE, MAP_SIDE)
