"""BlazeFace's full-range detector and mesh, with their costly first layers replaced by a few cheap ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx.utils import Extractor
from quick_examples import CANVAS, NO_FACE
from torch import Tensor, nn
from torch.nn import functional

from facepad.faces.blazeface import SURE
from facepad.faces.blazeface_networks import ORIGINAL, QUICK
from facepad.graphs import GraphBuilder, Shape

Batch = Mapping[str, Tensor]
LEVEL_SCALE = 64


class Layer(nn.Module):
    """A convolution with batch norm, which is rectified unless it is the last. One that keeps the shape is residual."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1, *, last: bool = False) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
        self.norm, self.last, self.residual = nn.BatchNorm2d(outputs), last, (inputs, stride) == (outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(self.conv(x))
        y = y + x if self.residual else y
        return y if self.last else y.relu()

    def write(self, graph: GraphBuilder, x: str) -> str:
        fused = nn.utils.fuse_conv_bn_eval(self.conv, self.norm)
        window = {"strides": fused.stride, "pads": 2 * fused.padding}
        y = graph.op("Conv", x, _stored(graph, fused.weight), _stored(graph, fused.bias), **window)
        y = graph.op("Add", y, x) if self.residual else y
        return y if self.last else graph.op("Relu", y)


class Kept(nn.Module):
    """A stretch of an original graph, whose convolutions can go on learning."""

    def __init__(self, network: str, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        super().__init__()
        whole = onnx.shape_inference.infer_shapes(onnx.load(ORIGINAL.file(network)))
        part = Extractor(whole).extract_model(list(inputs), list(outputs)).graph
        stored = {each.name: numpy_helper.to_array(each) for each in part.initializer}
        stored |= {node.output[0]: stored[node.input[0]] for node in part.node if node.op_type == "Cast"}
        self._nodes = [node for node in part.node if node.op_type != "Cast"]
        self._inputs, self._outputs, self._stored, self.weights = inputs, outputs, stored, nn.ParameterDict()
        for name in (name for node in self._nodes if node.op_type == "Conv" for name in node.input[1:]):
            self.weights[name] = nn.Parameter(torch.tensor(stored[name], dtype=torch.float32))

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        values = dict(zip(self._inputs, inputs, strict=True)) | dict(self.weights.items())
        for node in self._nodes:
            values[node.output[0]] = self._run(node, *(values[name] for name in node.input if name in values))
        return [values[name] for name in self._outputs]

    def write(self, graph: GraphBuilder, *inputs: str) -> list[str]:
        names = dict(zip(self._inputs, inputs, strict=True)) | {"": ""}
        names |= {name: _stored(graph, weight) for name, weight in self.weights.items()}
        for node in self._nodes:
            for name in (name for name in node.input if name not in names):
                names[name] = graph.constant(self._stored[name], self._stored[name].dtype)
            names[node.output[0]] = graph.op(node.op_type, *map(names.get, node.input), **_attributes(node))
        return [names[name] for name in self._outputs]

    def _run(self, node: onnx.NodeProto, x: Tensor, *rest: Tensor) -> Tensor:
        given = _attributes(node)
        match node.op_type:
            case "Conv" if rest[0].shape[1:] == (1, 1, 1):
                return x * rest[0].detach()[..., 0]
            case "Conv":
                top, left, bottom, right = given["pads"]
                if (top, left) != (bottom, right):
                    x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
                return functional.conv2d(x, *rest, given["strides"], (top, left), groups=given.get("group", 1))
            case "Pad":
                _, _, top, left, _, _, bottom, right = self._stored[node.input[1]].tolist()
                return functional.pad(x, (left, right, top, bottom))
            case "MaxPool":
                return functional.max_pool2d(x, given["kernel_shape"], given["strides"])
            case "Resize":
                return functional.interpolate(x, scale_factor=2, mode="bilinear")
            case "Add":
                return x + rest[0]
            case "Relu":
                return x.relu()
        raise NotImplementedError(node.op_type)


class Pupil(nn.Module):
    """`features` names tensors of the original graph that it learns to match. Its new layers end at the first."""

    network: str
    features: tuple[str, ...]
    size: Shape
    kept: Kept

    def __init__(self, *front: Layer) -> None:
        super().__init__()
        self.front = nn.Sequential(*front)

    def start(self, pictures: Tensor) -> Tensor:
        return self.front((pictures.permute(0, 3, 1, 2).float() - 128) / LEVEL_SCALE)

    def losses(self, start: Tensor, batch: Batch) -> dict[str, Tensor]:
        raise NotImplementedError

    def write_outputs(self, graph: GraphBuilder, start: str) -> dict[str, tuple[str, Shape]]:
        raise NotImplementedError

    def graph(self) -> onnx.ModelProto:
        graph = GraphBuilder("quick")
        x = graph.cast(graph.op("Transpose", "pictures", perm=[0, 3, 1, 2]), np.float32)
        x = graph.op("Mul", graph.op("Sub", x, graph.constant(128)), graph.constant(1 / LEVEL_SCALE))
        for layer in self.eval().front:
            x = layer.write(graph, x)
        model = graph.model({"pictures": ["batch", *self.size, 3]}, self.write_outputs(graph, x))
        model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
        return model


class QuickScan(Pupil):
    """It also does without the original's finest and coarsest levels, and gives the square that the mesh would."""

    network, features, size = "full-range", ("x128", "x350"), ("height", "width")
    UNITS = torch.tensor([8.0, 8, 32, 0, 0, 0, 1, 1, 1])
    """Of an anchor's outputs: the shift, the size, two eyes of which only the direction counts, and the logit."""

    def __init__(self) -> None:
        super().__init__(Layer(3, 32, 6, 4), Layer(32, 32, 1), Layer(32, 48, 3, 2), Layer(48, 128, 1, last=True))
        # The second input came from the coarsest level.
        self.kept = Kept(self.network, ("x128", "x276"), ("x350",))
        self.context = nn.Parameter(torch.zeros(1, 96, 1, 1))
        self.head = nn.Conv2d(64, len(self.UNITS), 3, padding=1)
        self.head.weight.data *= 0.1
        self.head.bias.data = torch.tensor([0.0, 0, 1, 0, 0, 0, 1, 0, -5])

    def losses(self, start: Tensor, batch: Batch) -> dict[str, Tensor]:
        (end,) = self.kept(start, self.context)
        outputs = self.head(end.relu()).flatten(2).transpose(1, 2) * self.UNITS
        logits, wanted = outputs[..., -1], batch["logits"]
        cross_entropy = functional.binary_cross_entropy_with_logits
        divergence = cross_entropy(logits, wanted.sigmoid()) - cross_entropy(wanted, wanted.sigmoid())
        side = batch["offsets"][..., 2]
        weights = (side > 0) * wanted.sigmoid()
        errors = (outputs[..., [0, 1, 2, 6, 7]] - batch["offsets"][..., [0, 1, 2, 4, 5]]).abs()
        misfit = errors[..., :3].sum(-1) / side.clamp(min=1) + errors[..., 3:].sum(-1) / 2
        return {
            "end": relative_error(end, batch["x350"]) / 2,
            "logits": divergence * (CANVAS // QUICK.stride) ** 2 / 3,
            "squares": 3 * (weights * misfit).sum() / weights.sum(),
        }

    def write_outputs(self, graph: GraphBuilder, start: str) -> dict[str, tuple[str, Shape]]:
        (end,) = self.kept.write(graph, start, graph.constant(self.context.detach()))
        weight, bias = self.head.weight * self.UNITS.view(-1, 1, 1, 1), self.head.bias * self.UNITS
        planes = graph.op("Conv", graph.op("Relu", end), _stored(graph, weight), _stored(graph, bias), pads=[1] * 4)
        rows = graph.reshape(graph.op("Transpose", planes, perm=[0, 2, 3, 1]), 0, -1, len(self.UNITS))
        offsets, logits = graph.several("Split", 2, rows, graph.constant([8, 1], np.int64), axis=2)
        return {
            "offsets": (offsets, ["batch", "places", 8]),
            "logits": (graph.reshape(logits, 0, -1), ["batch", "places"]),
        }


class QuickMesh(Pupil):
    network, features, size = "mesh", ("x117",), (QUICK.mesh_size,) * 2
    POINTS = 468

    def __init__(self) -> None:
        layers = Layer(3, 32, 6, 4), Layer(32, 32, 3), Layer(32, 64, 3, 2), Layer(64, 64, 1)
        super().__init__(*layers, Layer(64, 128, 1, last=True))
        self.kept = Kept(self.network, self.features, ("x261", "x258"))

    def losses(self, start: Tensor, batch: Batch) -> dict[str, Tensor]:
        points, logits = (each.flatten(1) for each in self.kept(start))
        errors = (points[:, : 3 * self.POINTS].view(-1, self.POINTS, 3) - batch["points"])[..., :2].abs().mean((1, 2))
        logits, wanted = logits[:, 0], batch["logits"]
        # Where there is no face, any logit that is low enough will do.
        wanted = torch.where(wanted > NO_FACE, wanted, logits.detach().minimum(wanted.clamp(min=-SURE / 2)))
        doubts = functional.smooth_l1_loss(logits, wanted, beta=2)
        return {"points": (errors * batch["is_face"]).sum() / batch["is_face"].sum() / 2, "logits": doubts / 4}

    def write_outputs(self, graph: GraphBuilder, start: str) -> dict[str, tuple[str, Shape]]:
        points, logits = (
            graph.op("Slice", each, *(graph.constant([bound], np.int64) for bound in (0, count, 1)))
            for each, count in zip(self.kept.write(graph, start), (3 * self.POINTS, 1), strict=True)
        )
        points = graph.op("Mul", points, graph.constant(QUICK.mesh_size / ORIGINAL.mesh_size))
        return {
            "points": (graph.reshape(points, -1, self.POINTS, 3), ["batch", self.POINTS, 3]),
            "logits": (graph.reshape(logits, -1), ["batch"]),
        }


def relative_error(found: Tensor, wanted: Tensor) -> Tensor:
    return functional.mse_loss(found, wanted) / wanted.var((0, 2, 3)).mean()


def _attributes(node: onnx.NodeProto) -> dict:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _stored(graph: GraphBuilder, weights: Tensor) -> str:
    return graph.cast(graph.constant(weights.detach().numpy(), np.float16), np.float32)
