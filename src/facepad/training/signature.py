"""What tells one camera's captures from all others: the embedding, and statistics of the layers before it.

The embedding alone is too poor. Training squeezes out all but the decision, so a live face that the model wrongly
rejects lies there among the attacks, and could not be let in without them.
"""

from collections.abc import Callable, Iterable

import cv2
import numpy as np
import onnx

from facepad.heads import GraphBuilder
from facepad.heads.graph import run_graph
from facepad.inference import open_session
from facepad.training.graphs import extend


class Signature:
    """A model's graph with one more output, `signature` [N, D], made of blocks that each have their own scale."""

    def __init__(self, content: bytes, example: np.ndarray) -> None:
        base = onnx.load_from_string(content)
        layers, embedding_size = _layers(content, example)
        graph = GraphBuilder("signature")
        blocks, self.block_sizes = ["embedding"], [embedding_size]
        for name, width in layers.items():
            mean, square = (graph.op("GlobalAveragePool", each) for each in (name, graph.op("Mul", name, name)))
            deviation = graph.op("Sqrt", graph.op("Relu", graph.op("Sub", square, graph.op("Mul", mean, mean))))
            blocks += [graph.op("Reshape", each, graph.constant([-1, width], np.int64)) for each in (mean, deviation)]
            self.block_sizes += [width, width]
        inputs = ["embedding", *layers]
        joined = graph.op("Concat", *blocks, axis=1)
        addition = graph.model(dict.fromkeys(inputs, ()), {"signature": (joined, ["batch", sum(self.block_sizes)])})
        self.graph = extend(base, addition, {name: name for name in inputs})
        self._session = open_session(self.graph.SerializeToString(), threads=1)

    def measure(self, crops: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The scores [N] and signatures [N, D] of uint8 crops [V, S, S, P]."""
        rows = [self._session.run(["score", "signature"], {"crops": crop[None]}) for crop in crops]
        scores, signatures = map(np.concatenate, zip(*rows, strict=True))
        return scores, signatures

    def followed_by(self, correction: onnx.ModelProto) -> onnx.ModelProto:
        """The model with its own outputs again, and its score corrected."""
        joined = extend(self.graph, correction, {"earlier": "score", "signature": "signature"})
        # A later adaptation takes the name `signature` for itself, and `extend` then renames this one.
        joined.graph.output.remove(next(output for output in joined.graph.output if output.name == "signature"))
        return joined


def variations(crop: np.ndarray) -> list[np.ndarray]:
    """A crop in other light, moved, and softened. What these do to a network is the unit of "a small change"."""
    _, size, _, planes = crop.shape
    middle = size / 2, size / 2
    nearer = cv2.getRotationMatrix2D(middle, 0, 1.18)
    tilted = cv2.getRotationMatrix2D(middle, -12, 1) - [[0, 0, size / 16], [0, 0, 0]]

    def by_view(change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.stack([change(view).reshape(view.shape) for view in crop])

    def moved(matrix: np.ndarray) -> np.ndarray:
        return by_view(lambda view: cv2.warpAffine(view, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE))

    changed = [
        crop * 0.65,
        255 * (crop / 255) ** 0.7,
        crop * np.linspace(1.1, 0.88, planes),
        crop * np.linspace(0.6, 1.4, size)[:, None],
        crop[:, :, ::-1],
        moved(nearer),
        moved(tilted),
        by_view(lambda view: cv2.GaussianBlur(view, (0, 0), max(size / 128, 0.5))),
    ]
    return [np.rint(each).clip(0, 255).astype(np.uint8) for each in changed]


def _layers(content: bytes, example: np.ndarray) -> tuple[dict[str, int], int]:
    """The input of the last convolution at each resolution, with its channels for one sample; the embedding's size."""
    model = onnx.load_from_string(content)
    names = list(dict.fromkeys(node.input[0] for node in model.graph.node if node.op_type == "Conv"))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    first, second = (
        run_graph(model, {"crops": np.stack(pair)}) for pair in ((example, example), (example, 255 - example))
    )
    last_at: dict[int, tuple[str, int]] = {}
    for name in names:
        layer = first[name]
        if layer.ndim != 4 or layer.shape[2] == 1 or len(layer) % 2:
            continue
        # Some networks batch their planes before their samples, and the first half is then not the first sample's.
        half = len(layer) // 2
        if np.allclose(layer[:half], second[name][:half], atol=1e-4):
            last_at[layer.shape[2]] = name, half * layer.shape[1]
    return dict(last_at.values()), first["embedding"].shape[1]
