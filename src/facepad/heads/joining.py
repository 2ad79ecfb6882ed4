"""Joining graphs into one."""

from collections.abc import Mapping

import onnx
from onnx import compose

from facepad.graphs import GraphBuilder


def extend(base: onnx.ModelProto, addition: onnx.ModelProto, feeds: Mapping[str, str]) -> onnx.ModelProto:
    """Run `addition` after `base`. `feeds` names the base's output for each of the addition's inputs.

    The addition's outputs join the base's, and replace those of the same name.
    """
    prefix = f"stage{len(base.graph.node)}/"
    joined = onnx.ModelProto()
    joined.CopyFrom(base)
    graph, added = joined.graph, compose.add_prefix_graph(addition.graph, prefix)

    replaced = {output.name: f"{prefix}earlier_{output.name}" for output in addition.graph.output}
    _rename(graph, replaced)
    _rename(added, {prefix + name: replaced.get(source, source) for name, source in feeds.items()})
    _rename(added, {prefix + name: name for name in replaced})
    outputs = [*addition.graph.output, *(output for output in base.graph.output if output.name not in replaced)]
    graph.node.extend(added.node)
    graph.initializer.extend(added.initializer)
    graph.ClearField("output")
    graph.output.extend(outputs)
    return joined


def with_head(network: onnx.ModelProto, head: onnx.ModelProto, *, join: bool) -> onnx.ModelProto:
    """A head on a network's embedding. With `join`, the lower of their two scores counts."""
    if not join:
        return extend(network, head, {"features": "embedding"})
    apart = onnx.ModelProto()
    apart.CopyFrom(head)
    _rename(apart.graph, {"score": "one_class_score"})
    apart.graph.output[0].name = "one_class_score"
    lower = GraphBuilder("join")
    inputs = {"network": ["batch"], "head": ["batch"]}
    minimum = lower.model(inputs, {"score": (lower.op("Min", *inputs), ["batch"])})
    both = extend(network, apart, {"features": "embedding"})
    return extend(both, minimum, {"network": "score", "head": "one_class_score"})


def _rename(graph: onnx.GraphProto, names: Mapping[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
