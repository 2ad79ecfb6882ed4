"""Turning the convolutions of a float graph into 8-bit ones."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quant_pre_process, quantize_static

from facepad.branches.trunk import TRUNK_NODE
from facepad.errors import InputError

# What lies between convolutions is quantised with them, or the tensors would go to float and back at every layer.
_OPERATORS = ("Conv", "Relu", "Clip", "Concat", "MaxPool", "AveragePool")


def quantize(content: bytes, crops: Iterable[np.ndarray]) -> onnx.ModelProto:
    """The int8 graph of a model file. Each activation's range is the one seen on `crops`, uint8 [V, S, S, P] each.

    Only the trunk changes. What comes after the embedding (classifier, head, adaptation) stays in floating point.
    """
    with tempfile.TemporaryDirectory() as folder, _root_logger_kept():
        given, folded, result = (Path(folder, f"{step}.onnx") for step in ("given", "folded", "result"))
        given.write_bytes(content)
        # Symbolic shape inference would import PyTorch.
        quant_pre_process(given, folded, skip_symbolic_shape=True)
        model = onnx.load(folded)
        _convolve_batch_norms(model.graph)
        onnx.save(model, folded)
        quantize_static(
            folded,
            result,
            _Reader(crops),
            op_types_to_quantize=list(_OPERATORS),
            nodes_to_quantize=[node.name for node in _trunk(model.graph)],
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Without VNNI, x86 adds pairs of products in 16 bits, which full 8-bit weights can overflow.
            reduce_range=True,
        )
        return onnx.load(result)


def require_quantizable(content: bytes) -> None:
    graph = onnx.load_from_string(content).graph
    if any(node.op_type == "QuantizeLinear" or node.name == TRUNK_NODE for node in graph.node):
        raise InputError("This model is int8 already. Export it without --int8.")
    if not any(node.op_type == "Conv" for node in _trunk(graph)):
        raise InputError("This model has no convolutional network, so int8 would gain nothing. Leave out --int8.")


@contextmanager
def _root_logger_kept() -> Iterator[None]:
    """The quantiser calls `logging.info`, which gives a root logger that has no handler one for good."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)


class _Reader(CalibrationDataReader):
    def __init__(self, crops: Iterable[np.ndarray]) -> None:
        self._feeds = ({"crops": crop[None]} for crop in crops)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _trunk(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The nodes that the embedding depends on."""
    needed, nodes = {"embedding"}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(filter(None, node.input))
            nodes.append(node)
    return nodes


def _convolve_batch_norms(graph: onnx.GraphProto) -> None:
    """Batch norm has no int8 kernel. Where it could not be folded away, as in DenseNet, make it a convolution."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in graph.value_info}
    for node in graph.node:
        if node.op_type != "BatchNormalization" or ranks.get(node.input[0]) != 4:
            continue
        gain, bias, mean, variance = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
        epsilon = next((attribute.f for attribute in node.attribute if attribute.name == "epsilon"), 1e-5)
        factor = gain / np.sqrt(variance + epsilon)
        weights = numpy_helper.from_array(factor.reshape(-1, 1, 1, 1), f"{node.name}/weights")
        offsets = numpy_helper.from_array(bias - mean * factor, f"{node.name}/offsets")
        graph.initializer.extend([weights, offsets])
        inputs = [node.input[0], weights.name, offsets.name]
        node.CopyFrom(helper.make_node("Conv", inputs, node.output, node.name, group=len(factor), kernel_shape=[1, 1]))
    used = {name for node in graph.node for name in node.input}
    for position in reversed(range(len(graph.initializer))):
        if graph.initializer[position].name not in used:
            del graph.initializer[position]
