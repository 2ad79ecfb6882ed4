"""A small convolutional model written by hand, with random features and a score that is known without training."""

import numpy as np
from onnx import TensorProto
from toys import card_for

from facepad.faces import Cropping
from facepad.graphs import GraphBuilder
from facepad.runtime import Model, with_card

WIDTH = 12
CROPPING = Cropping(size=32)


def conv_model(cropping=CROPPING, log_density=False, glare=0.0, **fields):
    """Scores sigmoid(x), where x is a tenth of the first plane's mean less the last one's; or else 40 x - 300.

    `glare` adds a huge constant feature, which leaves int8 too coarse for the others.
    """
    views, size, _, planes = cropping.shape
    random, graph = np.random.default_rng(0), GraphBuilder("toy")
    op, constant = graph.op, graph.constant
    pictures = op("Reshape", graph.cast("crops", np.float32), constant([-1, size, size, planes], np.int64))
    layer = op("Transpose", op("Div", pictures, constant(255)), perm=[0, 3, 1, 2])
    for inputs, last in ((planes, planes - 1), (WIDTH, 1), (WIDTH, 1)):
        weights = random.normal(0, 1, (WIDTH, inputs, 3, 3)) / np.sqrt(inputs)
        weights -= weights.mean(axis=(2, 3), keepdims=True)
        # The first two features carry the first and the last plane through every layer.
        weights[:2] = 0
        weights[0, 0, 1:, 1:] = weights[1, last, 1:, 1:] = 0.25
        bias = constant([0] * (WIDTH - 1) + [glare])
        layer = op("Relu", op("Conv", layer, constant(weights), bias, strides=[2, 2], pads=[1] * 4))
    # Like DenseNet's, this batch norm follows an activation and cannot be folded. It doubles its input.
    layer = op("BatchNormalization", layer, *(constant([value] * WIDTH) for value in (4, 1, 0.5, 4)))
    pooled = op("GlobalAveragePool", op("Relu", layer))
    embedding = op("Reshape", pooled, constant([-1, views * WIDTH], np.int64))
    outputs = {"embedding": (embedding, ["batch", views * WIDTH])}
    contrast = np.tile([1, -1] + [0] * (WIDTH - 2), views) * 25.5 / 2 / views
    logit = op("MatMul", embedding, constant(contrast))
    score = op("Sub", op("Mul", logit, constant(40)), constant(300)) if log_density else op("Sigmoid", logit)
    model = graph.model({"crops": ["batch", *cropping.shape]}, outputs | {"score": (score, ["batch"])})
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    card = card_for(cropping, **{"threshold": -300 if log_density else 0.5} | fields)
    return Model(with_card(model, card), threads=1)
