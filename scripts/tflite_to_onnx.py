"""Translate a float TFLite network of MediaPipe's kind into an ONNX graph that suits ONNX Runtime.

Feature maps become NCHW, with empty channels that fill the blocks of 16 in which ONNX Runtime's fast layout holds them.
Weights stay float16 in the file; ONNX Runtime widens them once, on loading.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
import tflite
from onnx import TensorProto, helper, numpy_helper

BLOCK = 16
OPSET = 17
STORED_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}
ELEMENTWISE = {"RELU": "Relu", "LOGISTIC": "Sigmoid", "HARD_SWISH": "HardSwish", "MUL": "Mul", "ADD": "Add"}
OPTIONS = {
    "ADD": tflite.AddOptions,
    "MUL": tflite.MulOptions,
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "MAX_POOL_2D": tflite.Pool2DOptions,
    "AVERAGE_POOL_2D": tflite.Pool2DOptions,
    "RESIZE_BILINEAR": tflite.ResizeBilinearOptions,
    "DEPTH_TO_SPACE": tflite.DepthToSpaceOptions,
    "CONCATENATION": tflite.ConcatenationOptions,
}


@dataclass(frozen=True)
class Value:
    """A computed tensor: its name in the ONNX graph, and its shape in the TFLite one."""

    name: str
    shape: list[int]
    width: int
    """The channels that it really has, empty ones included."""


def convert(
    flatbuffer: bytes, levels: tuple[float, float], outputs: dict[str, list[int]], *, any_size: bool = False
) -> onnx.ModelProto:
    """A graph from uint8 RGB `pictures` [N, H, W, 3] to the network's outputs.

    `levels` are the values that the network expects for black and white. `outputs` names its outputs in order, each
    with its shape after the batch axis; one size may be -1. `any_size` frees a convolutional network's H and W.
    """
    translation = Translation(tflite.Model.GetRootAs(flatbuffer))
    height, width = translation.read_pictures(*levels)
    for index in range(translation.graph.OperatorsLength()):
        translation.translate(translation.graph.Operators(index))
    results = []
    for index, (name, shape) in zip(translation.graph.OutputsAsNumpy(), outputs.items(), strict=True):
        inputs = [translation.channels_last(translation.values[index]), translation.integers([0, *shape])]
        translation.nodes.append(helper.make_node("Reshape", inputs, [name]))
        axes = ["batch", *(size if size > 0 else "places" for size in shape)]
        results.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, axes))
    size = ["height", "width"] if any_size else [height, width]
    pictures = helper.make_tensor_value_info("pictures", TensorProto.UINT8, ["batch", *size, 3])
    graph = helper.make_graph(translation.nodes, "tflite", [pictures], results, translation.weights)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
    onnx.checker.check_model(model, full_check=True)
    return model


class Translation:
    """The ONNX nodes and weights of the TFLite operators seen so far."""

    def __init__(self, model: tflite.Model) -> None:
        self.model, self.graph = model, model.Subgraphs(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.values: dict[int, Any] = {}

    def read_pictures(self, black: float, white: float) -> list[int]:
        """Turn pictures into the network's input; give the height and width that it was trained on."""
        shape = self.graph.Tensors(self.graph.Inputs(0)).ShapeAsNumpy().tolist()
        x = self.node("Cast", self.node("Transpose", "pictures", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
        x = self.node("Mul", x, self.constant(np.float32((white - black) / 255)))
        x = self.node("Add", x, self.constant(np.float32(black))) if black else x
        self.values[self.graph.Inputs(0)] = Value(x, shape, 3)
        return shape[1:3]

    def translate(self, operator: tflite.Operator) -> None:
        code = self.model.OperatorCodes(operator.OpcodeIndex())
        kind = code.CustomCode().decode() if code.CustomCode() else tflite.opcode2name(code.BuiltinCode())
        inputs = [self.values[i] if i in self.values else self.stored(i) for i in operator.InputsAsNumpy()]
        if kind in ("DEQUANTIZE", "DENSIFY"):
            self.values[operator.Outputs(0)] = inputs[0]
            return
        options = _table(OPTIONS[kind], operator.BuiltinOptions()) if kind in OPTIONS else None
        shape = self.graph.Tensors(operator.Outputs(0)).ShapeAsNumpy().tolist()
        result = self.operation(kind, inputs, options, shape)
        if activation := getattr(options, "FusedActivationFunction", int)():
            result = replace(result, name=self.node({tflite.ActivationFunctionType.RELU: "Relu"}[activation], result))
        self.values[operator.Outputs(0)] = result

    def operation(self, kind: str, inputs: list[Any], options: Any, shape: list[int]) -> Value:
        x, width = inputs[0], inputs[0].width
        if kind in ELEMENTWISE:
            name = self.node(ELEMENTWISE[kind], *inputs)
        elif kind == "CONV_2D":
            kernel, width = inputs[1].transpose(0, 3, 1, 2), _whole_blocks(shape[3])
            weights = self.filled(kernel, width, x.width), self.filled(inputs[2], width)
            name = self.node("Conv", x, *weights, **_window(x, kernel.shape[2:], options, shape))
        elif kind == "DEPTHWISE_CONV_2D":
            kernel = inputs[1].transpose(3, 0, 1, 2)
            weights = self.filled(kernel, width), self.filled(inputs[2], width)
            name = self.node("Conv", x, *weights, group=width, **_window(x, kernel.shape[2:], options, shape))
        elif kind == "MAX_POOL_2D":
            name = self.node(
                "MaxPool", x, **_window(x, (options.FilterHeight(), options.FilterWidth()), options, shape)
            )
        elif kind == "AVERAGE_POOL_2D" and [options.FilterHeight(), options.FilterWidth()] == x.shape[1:3]:
            name = self.node("GlobalAveragePool", x)
        elif kind == "PRELU":
            name = self.prelu(x, inputs[1].reshape(-1, 1, 1, 1).astype(np.float32))
        elif kind == "PAD":
            return self.pad(x, inputs[1], shape)
        elif kind == "RESIZE_BILINEAR" and options.HalfPixelCenters():
            scales = np.array([1, 1, shape[1] / x.shape[1], shape[2] / x.shape[2]], np.float32)
            name = self.node("Resize", x, "", self.constant(scales), mode="linear")
        elif kind == "DEPTH_TO_SPACE":
            name, width = self.node("DepthToSpace", self.trimmed(x), blocksize=options.BlockSize()), shape[3]
        elif kind == "Convolution2DTransposeBias" and inputs[1].shape[1] * x.shape[1] == shape[1]:
            kernel, width = inputs[1].transpose(3, 0, 1, 2), shape[3]
            weights = self.filled(kernel, x.width), self.filled(inputs[2], width)
            name = self.node("ConvTranspose", x, *weights, strides=kernel.shape[2:])
        elif kind == "RESHAPE" and len(shape) == 3:
            name, width = self.node("Reshape", self.channels_last(x), self.integers([0, -1, shape[2]])), shape[2]
        elif kind == "CONCATENATION" and len(shape) == 3:
            name = self.node("Concat", *inputs, axis=options.Axis())
        else:
            raise NotImplementedError(f"{kind} from {x.shape} to {shape}")
        return Value(name, shape, width)

    def prelu(self, x: Value, slopes: np.ndarray) -> str:
        """Two depthwise convolutions, because ONNX Runtime's own PRelu leaves the fast layout."""
        linear = self.node("Conv", x, self.filled(slopes, x.width), group=x.width)
        rectified = self.node("Conv", self.node("Relu", x), self.filled(1 - slopes, x.width), group=x.width)
        return self.node("Add", linear, rectified)

    def pad(self, x: Value, amounts: np.ndarray, shape: list[int]) -> Value:
        if not amounts[3].any():
            # ONNX Runtime folds this into the convolution that follows.
            return Value(self.node("Pad", x, self.integers(amounts[[0, 3, 1, 2]].T.ravel().tolist())), shape, x.width)
        if amounts[3, 1] != amounts.sum():
            raise NotImplementedError(f"PAD by {amounts.tolist()}")
        width = _whole_blocks(shape[3])
        if width == x.width:
            return replace(x, shape=shape)
        # Unlike Pad, a convolution that copies the channels stays in the fast layout.
        copy = np.eye(x.shape[3], dtype=np.float16)[..., None, None]
        return Value(self.node("Conv", x, self.filled(copy, width, x.width)), shape, width)

    def trimmed(self, x: Value) -> str:
        """A feature map without its empty channels."""
        if x.width == x.shape[3]:
            return x.name
        return self.node("Slice", x, *(self.integers([bound]) for bound in (0, x.shape[3], 1)))

    def channels_last(self, x: Value) -> str:
        return self.node("Transpose", self.trimmed(x), perm=[0, 2, 3, 1]) if len(x.shape) == 4 else x.name

    def stored(self, index: int) -> np.ndarray:
        tensor = self.graph.Tensors(index)
        numbers = self.model.Buffers(tensor.Buffer()).DataAsNumpy().view(STORED_TYPES[tensor.Type()])
        if (sparsity := tensor.Sparsity()) is None:
            return numbers.reshape(tensor.ShapeAsNumpy())
        # Only the last axis is compressed, as in the rows of a CSR matrix.
        axis = sparsity.DimMetadata(tensor.ShapeLength() - 1)
        starts = _table(INDEX_VECTORS[axis.ArraySegmentsType()], axis.ArraySegments()).ValuesAsNumpy().astype(int)
        columns = _table(INDEX_VECTORS[axis.ArrayIndicesType()], axis.ArrayIndices()).ValuesAsNumpy()
        dense = np.zeros(tensor.ShapeAsNumpy(), numbers.dtype)
        dense.reshape(len(starts) - 1, -1)[np.repeat(np.arange(len(starts) - 1), np.diff(starts)), columns] = numbers
        return dense

    def filled(self, weights: np.ndarray, *sizes: int) -> str:
        """Weights as float32, with zeros that bring their first axes to `sizes`."""
        wanted = (*sizes, *weights.shape[len(sizes) :])
        name = self.constant(np.pad(weights, [(0, extra) for extra in np.subtract(wanted, weights.shape)]))
        return self.node("Cast", name, to=TensorProto.FLOAT) if weights.dtype == np.float16 else name

    def integers(self, numbers: list[int]) -> str:
        return self.constant(np.array(numbers, np.int64))

    def constant(self, array: np.ndarray | np.float32) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, kind: str, *inputs: Value | str, **attributes: Any) -> str:
        names = [x.name if isinstance(x, Value) else x for x in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"x{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]


def _table(kind: type, union: Any) -> Any:
    """A member of a flatbuffer union, read as `kind`."""
    table = kind()
    table.Init(union.Bytes, union.Pos)
    return table


def _whole_blocks(channels: int) -> int:
    return channels + -channels % BLOCK


def _window(x: Value, kernel: tuple[int, ...], options: Any, shape: list[int]) -> dict[str, list[int]]:
    """The attributes of a sliding window. TFLite puts the odd pixel of its padding at the far edge."""
    strides = [options.StrideH(), options.StrideW()]
    missing = np.maximum((np.array(shape[1:3]) - 1) * strides + kernel - x.shape[1:3], 0)
    pads = np.concatenate([missing // 2, missing - missing // 2])
    return {"kernel_shape": list(kernel), "strides": strides, "pads": pads.tolist()}
