"""Someone else's ONNX classifier as a facepad model: its preprocessing joins the graph, and it gets a card."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, compose, helper

from facepad.arguments import Expected, PathLike, about, checked
from facepad.errors import ArgumentError, InputError
from facepad.faces import DEFAULT_DETECTOR, Cropping, DetectorChoice, View, detector_kind
from facepad.graphs import GraphBuilder
from facepad.inference import RUNTIME_ERRORS, open_session
from facepad.media import ColorOrder
from facepad.runtime import Calibration, Card, Model, TrainingData, with_card
from facepad.runtime.decision import EVEN_ODDS
from facepad.runtime.modelfile import has_card

OLDEST_OPSET = 9
"""The first with today's Scan."""
_PLANES = 3
_Three = Annotated[Sequence[float], Expected("three numbers", lambda values: len(values) == _PLANES)]
_Finite = Annotated[float, Expected("a finite number", math.isfinite)]


@checked
def wrap_onnx(
    file: PathLike,
    *,
    color: ColorOrder,
    pixel_max: Literal[1, 255],
    gives: Literal["logits", "probabilities"],
    bona_fide: Annotated[int, Expected("a class's number", lambda number: number >= 0)] | Literal["high", "low"],
    mean: _Three = (0, 0, 0),
    std: Annotated[_Three, Expected("three numbers above 0", lambda values: min(values) > 0)] = (1, 1, 1),
    size: Annotated[int, Expected("a side from 16 to 1024", lambda side: 16 <= side <= 1024)] | None = None,
    scale: Annotated[float, Expected("a number from 0.1 to 8", lambda sides: 0.1 <= sides <= 8)] = 1.3,
    alignment: Literal["surroundings", "five-point"] = "surroundings",
    threshold: _Finite = EVEN_ODDS,
    licence: str = "not stated",
    detector: DetectorChoice = DEFAULT_DETECTOR,
) -> Model:
    """Make a model of an ONNX file that classifies one square colour crop of a face.

    The file is fed `(pixels - mean) / std`, with pixels from 0 to `pixel_max` in the order `color`, of a crop that is
    `scale` faces wide. Its first output `gives` a value for each class, of which number `bona_fide` is the live one,
    or one value, which is "high" or "low" for a live face. These have no default: a wrong guess accepts attacks.
    """
    with about("file"):
        theirs = _read(Path(file))
    fed, planes_first, side = _input_of(theirs, size)
    dtype = helper.tensor_dtype_to_np_dtype(fed.type.tensor_type.elem_type)
    gray = np.broadcast_to((pixel_max / 2 - np.array(mean)) / std, (1, side, side, _PLANES)).astype(dtype)
    _require_fitting(
        _trial(theirs, fed.name, gray.transpose(0, 3, 1, 2) if planes_first else gray), theirs, gives, bona_fide
    )

    body = GraphBuilder("wrapper")
    pixels = body.reshape(body.cast("crop", np.float32), 1, side, side, _PLANES)
    pixels = body.op("Gather", pixels, body.constant([0, 1, 2] if color == "rgb" else [2, 1, 0], np.int64), axis=3)
    pixels = body.op("Div", pixels, body.constant(255 / pixel_max))
    pixels = body.op("Div", body.op("Sub", pixels, body.constant(mean)), body.constant(std))
    pixels = body.op("Transpose", pixels, perm=[0, 3, 1, 2]) if planes_first else pixels
    body.op("Identity", body.cast(pixels, dtype), output=fed.name)
    body.nodes += theirs.graph.node
    body.initializers += theirs.graph.initializer
    score = _score(body, theirs.graph.output[0].name, gives, bona_fide)
    card = Card(
        recipe_name=Path(file).stem,
        threshold=threshold,
        cropping=Cropping(size=side, views=(View(alignment=alignment, scale=scale, extend=True),)),
        calibration=Calibration(rule=f"threshold={threshold}", data="no captures"),
        training_data=TrainingData(description="Unknown: the network was trained elsewhere."),
        licences=(f"The wrapped network: {licence}",),
        notes=(f"Wrapped from {Path(file).name}. facepad cannot tell which pictures it was trained on.",),
    ).with_detector(detector_kind(detector))
    return Model(
        with_card(_for_each_crop(body, score, theirs, card.cropping), card), detector=detector, origin=str(file)
    )


def _read(file: Path) -> onnx.ModelProto:
    if has_card(file):
        raise InputError(f"{file} is a facepad model already. Open it with facepad.load.")
    try:
        model = onnx.load(file, format="protobuf")
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise InputError(f"{file}: not a whole ONNX model ({error})") from None
    opset = next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)
    if opset < OLDEST_OPSET or not model.graph.output:
        raise InputError(f"{file}: not an ONNX model of opset {OLDEST_OPSET} or later. Export it again.")
    # So that none of its names is one of the wrapper's.
    return compose.add_prefix(model, "wrapped/", rename_functions=False)


def _input_of(model: onnx.ModelProto, size: int | None) -> tuple[onnx.ValueInfoProto, bool, int]:
    """The one input, whether its planes come before its rows, and the side of its pictures."""
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    shapes = [[dimension.dim_value for dimension in each.type.tensor_type.shape.dim] for each in inputs]
    if len(shapes) != 1 or len(shapes[0]) != 4 or _PLANES not in (shapes[0][1], shapes[0][3]):
        raise ArgumentError(f"file must take one input, [N, 3, S, S] or [N, S, S, 3], and it takes {shapes}.")
    planes_first = shapes[0][1] == _PLANES
    fixed = {side for side in (shapes[0][2:] if planes_first else shapes[0][1:3]) if side > 0}
    if len(sides := fixed | ({size} if size else set())) != 1:
        raise ArgumentError(
            f"size must be the side of the square that the file takes. Its input is {shapes[0]}, where 0 is any."
        )
    return inputs[0], planes_first, sides.pop()


def _trial(model: onnx.ModelProto, name: str, picture: np.ndarray) -> np.ndarray:
    """The first output for one picture. Many files do not declare its shape."""
    try:
        return np.ravel(open_session(model.SerializeToString(), threads=1).run(None, {name: picture})[0])
    except RUNTIME_ERRORS as error:
        raise ArgumentError(f"file cannot score one picture of shape {picture.shape}: {error}") from None


def _require_fitting(answer: np.ndarray, model: onnx.ModelProto, gives: str, bona_fide: int | str) -> None:
    count = len(answer)
    if bona_fide not in (("high", "low") if count == 1 else range(count)):
        choice = "'high' or 'low'" if count == 1 else f"a class's number from 0 to {count - 1}"
        raise ArgumentError(f"bona_fide must be {choice}, since the file's first output has length {count}.")
    in_range = bool(((answer >= 0) & (answer <= 1)).all())
    if gives == "probabilities" and not in_range:
        raise ArgumentError(f"gives='probabilities' does not fit the file, which gave {answer[:4]}. Try 'logits'.")
    # The sigmoid of a probability is never below a half, so every attack would pass.
    is_squashed = abs(answer.sum() - 1) < 1e-5 if count > 1 else _last_operator(model) == "Sigmoid"
    if gives == "logits" and in_range and is_squashed:
        raise ArgumentError("gives='logits' does not fit the file, which gives probabilities.")


def _last_operator(model: onnx.ModelProto) -> str:
    """What computes the first output, other than by changing its shape or type."""
    makers = {name: node for node in model.graph.node for name in node.output}
    node = makers.get(model.graph.output[0].name)
    while node and node.op_type in ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"):
        node = makers.get(node.input[0])
    return node.op_type if node else ""


def _score(body: GraphBuilder, output: str, gives: str, bona_fide: int | str) -> str:
    """The probability of bona fide, as a scalar."""
    row = body.reshape(body.cast(output, np.float32), 1, -1)
    is_single = isinstance(bona_fide, str)
    if gives == "logits":
        row = body.op("Sigmoid", row) if is_single else body.op("Softmax", row, axis=1)
    chosen = body.op("Gather", body.reshape(row, -1), body.constant(0 if is_single else bona_fide, np.int64))
    return body.op("Sub", body.constant(1), chosen) if bona_fide == "low" else chosen


def _for_each_crop(body: GraphBuilder, score: str, theirs: onnx.ModelProto, cropping: Cropping) -> onnx.ModelProto:
    """Many files are exported for a batch of one, so the graph runs theirs once for each crop."""
    info = helper.make_tensor_value_info
    crop: list[Any] = [*cropping.shape]
    one = helper.make_graph(
        body.nodes,
        "one",
        [info("crop", TensorProto.UINT8, crop)],
        [info(score, TensorProto.FLOAT, [])],
        body.initializers,
    )
    graph = helper.make_graph(
        [helper.make_node("Scan", ["crops"], ["score"], body=one, num_scan_inputs=1)],
        "wrapper",
        [info("crops", TensorProto.UINT8, ["batch", *crop])],
        [info("score", TensorProto.FLOAT, ["batch"])],
    )
    # From version 4 on, weights need not be inputs too.
    version = max(theirs.ir_version, 4)
    return helper.make_model(graph, opset_imports=theirs.opset_import, ir_version=version, functions=theirs.functions)
