"""The frozen DINOv2-S inside the bundled model. It has seen none of facepad's training pictures."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper

from facepad.faces import View
from facepad.graphs import GraphBuilder
from facepad.runtime.modelfile import BUNDLED

SIZE = 168
VIEWS = (View(scale=1.2, extend=True), View(alignment="surroundings", scale=3.4))
GRIDS = (8, 12)
"""The patches along a side of each view. The surroundings gain the most from detail."""
TRUNK_NODE = "trunk"
LICENCE = "Trunk: DINOv2 ViT-S/14 by Meta AI, unchanged but for int8, under Apache-2.0."


def bundled_trunk(planes: int) -> onnx.ModelProto:
    """The trunk alone, without the branches that learned from pictures that are for research only."""
    graph = onnx.load(BUNDLED).graph
    (scan,) = (node for node in graph.node if node.name == TRUNK_NODE)
    return trunk_model(scan, [each for each in graph.initializer if each.name.startswith(f"{TRUNK_NODE}/")], planes)


def trunk_model(scan: onnx.NodeProto, weights: Iterable[onnx.TensorProto], planes: int) -> onnx.ModelProto:
    """From `crops` of three planes or one to `embedding` and `patches`.

    For each view, the embedding holds the class token, then the mean and the deviation of the patches' tokens.
    `patches` has a row for each patch, and a view's rows average to those last two parts.
    """
    graph = GraphBuilder("colour")
    graph.op("Expand", "crops", graph.constant([3], np.int64), output=scan.input[0])
    graph.nodes.append(scan)
    graph.initializers.extend(weights)
    model = graph.model({"crops": ["batch", len(VIEWS), SIZE, SIZE, planes]}, {})
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    for name, row in zip(scan.output, helper.get_node_attr_value(scan, "body").output, strict=True):
        shape = ["batch", *(axis.dim_value for axis in row.type.tensor_type.shape.dim)]
        model.graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    return model
