"""Pictures and hand-written models whose right answers are known without any training."""

import av
import cv2
import numpy as np
import onnx
from onnx import TensorProto
from skimage.data import astronaut

from facepad.faces import Cropping
from facepad.graphs import GraphBuilder
from facepad.runtime import Calibration, Card, EvidenceMap, Model, TrainingData, with_card

# Read off scikit-image's public-domain portrait by eye: eyes, nose, mouth corners.
LANDMARKS = np.array([[204, 101], [247, 104], [225, 126], [202, 140], [246, 143]], float)
BOX = (178, 65, 92, 112)


def live():
    """The portrait, which is redder than it is blue."""
    return astronaut()[:300, 70:390].copy()


def screen():
    """The portrait with a blue cast, which the tint model takes for a replay."""
    return (live() * (0.7, 0.85, 1.0) + (0, 0, 30)).clip(0, 255).astype(np.uint8)


def swaying(*pictures, start=0):
    """These pictures as a camera would give them: each a pixel beside the last, to and fro."""
    return [np.roll(picture, abs(number % 8 - 4), axis=1) for number, picture in enumerate(pictures, start)]


def stranger():
    """The portrait lit from the other side, in another room. The tint model takes her for live."""
    face = live()[:, ::-1] * np.linspace(0.25, 1.3, 300)[:, None, None] ** 0.5
    room = np.linspace((200, 90, 20), (20, 40, 30), 300)[:, None] * np.ones((1, 320, 1))
    inside = cv2.GaussianBlur(cv2.ellipse(np.zeros((300, 320)), (165, 122), (48, 62), 0, 0, 360, 1, -1), (0, 0), 3)
    return (room + (face - room) * inside[..., None]).clip(0, 255).astype(np.uint8)


def jpeg(rgb, quality=95):
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def write_video(path, frames, rate=25):
    with av.open(path, "w") as output:
        height, width = frames[0].shape[:2]
        stream = output.add_stream("mpeg4", rate=rate, width=width, height=height, bit_rate=4_000_000, thread_count=1)
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        output.mux(stream.encode())
    return path


def card_for(cropping, **fields):
    defaults = {"recipe_name": "toy", "threshold": 0.5, "cropping": cropping}
    history = {
        "calibration": Calibration(rule="threshold=0.5", data="none"),
        "training_data": TrainingData(description=""),
    }
    return Card(**defaults | history | fields)


def tint_model(gain=0.1, channels=("color",), clip=1, **fields):
    """Scores sigmoid(gain x (mean red - mean blue)). Its replay branch gives the same, and its print branch 0.9.

    Its replay map lights the top left quarter of the view.
    """
    cropping = Cropping(channels=channels, size=32, clip=clip)
    graph = GraphBuilder("toy")
    means = graph.op("ReduceMean", graph.cast("crops", np.float32), axes=[1, 2, 3], keepdims=0)
    weights = np.array([{"red": gain, "blue": -gain}.get(plane, 0) for plane in cropping.planes])
    column = graph.op("Sigmoid", graph.op("MatMul", means, graph.constant(weights[:, None])))
    branches = graph.op("Add", graph.op("Mul", column, graph.constant([0, 1])), graph.constant([0.9, 0]))
    lit = np.zeros((1, 2, 8, 8))
    lit[0, 1, :4, :4] = 1
    ones = graph.op("Reshape", graph.op("Sign", column), graph.constant([-1, 1, 1, 1], np.int64))
    model = graph.model(
        {"crops": ["batch", *cropping.shape]},
        {
            "score": (graph.op("Reshape", column, graph.constant([-1], np.int64)), ["batch"]),
            "attack_scores": (branches, ["batch", 2]),
            "embedding": (means, ["batch", len(weights)]),
            "map": (graph.op("Mul", ones, graph.constant(lit)), ["batch", 2, 8, 8]),
        },
    )
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    families = {"attack_families": ("print", "replay"), "maps": (EvidenceMap(name="print"), EvidenceMap(name="replay"))}
    return Model(with_card(model, card_for(cropping, **families | fields)), threads=1)


def lenient_model():
    """It scores the screen below the portrait, but accepts both."""
    return tint_model(gain=0.02, threshold=0.25)


def write_captures(folder, subjects=6, first=0):
    """Class folders of tinted portraits: for each subject, two live ones and two screens."""
    for subject in range(first, first + subjects):
        noise = np.random.default_rng(subject)
        for label, picture in (("bona_fide", live()), ("replay", screen())):
            (folder / label / f"s{subject}").mkdir(parents=True)
            for number in range(2):
                varied = np.roll(picture * noise.uniform(0.8, 1, 3) ** 0.3, noise.integers(9), axis=1).astype(np.uint8)
                (folder / label / f"s{subject}" / f"{number}.jpg").write_bytes(jpeg(varied))
    return folder


PEER_WEIGHTS = np.array([[0.5, 2.0, -1.0], [0.3, -0.4, 0.2], [-1.0, -2.5, 1.5]])


def peer_classifier(path, shape=(1, 3, 32, 32), classes=3, last=None):
    """The planes' means times `PEER_WEIGHTS`. Like many a published file, it takes a batch of one alone."""
    graph = GraphBuilder("peer")
    means = graph.op("ReduceMean", "crops", axes=[2, 3] if shape[1] == 3 else [1, 2])
    values = graph.op("MatMul", graph.reshape(means, 1, 3), graph.constant(PEER_WEIGHTS[:, :classes]))
    onnx.save(graph.model({"crops": shape}, {"score": (graph.op(last or "Identity", values), [1, classes])}), path)
    return path
