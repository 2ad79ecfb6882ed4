"""Score a face with only ONNX Runtime, NumPy and the contract that `facepad export` writes beside a model."""

import json
import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

Box = tuple[float, float, float, float]
Table = dict[str, Any]


def halve(picture: np.ndarray) -> np.ndarray:
    even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2].astype(int)
    return (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2] + 2) // 4


def sampling_points(picture: np.ndarray, landmarks: np.ndarray, view: Table, size: int) -> tuple[np.ndarray, complex]:
    """The letters here and below are the contract's."""
    steps = (np.arange(2 * size) + 0.5) / 2
    if "surroundings" in view:
        reach = np.linalg.norm(landmarks - landmarks.mean(axis=0)) / 0.58337 * view["surroundings"] / 2
        first, last = (landmarks.mean(axis=0) + np.array([[-reach], [reach]])).clip(0, picture.shape[1::-1])
        a, b = (last - first) / size
        return first @ (1, 1j) + a * steps + 1j * b * steps[:, None], a
    p = np.array([landmarks[group].mean(axis=0) for group in view["anchors"]]) @ (1, 1j)
    t = np.array(view["template"]) @ (1, 1j)
    P, T = p - p.mean(), t - t.mean()
    a = np.exp(1j * np.angle(np.vdot(T, P))) * np.linalg.norm(P) / np.linalg.norm(T)
    return p.mean() + a * (steps + 1j * steps[:, None] - t.mean()), a


def cut(picture: np.ndarray, landmarks: np.ndarray, view: Table, size: int) -> np.ndarray:
    z, a = sampling_points(picture, landmarks, view, size)
    for _ in range(int(np.log2(max(abs(a) / 2, 1)))):
        picture, z = halve(picture), z / 2
    padded = np.pad(picture, ((1, 2), (1, 2), (0, 0)), "edge" if view["extend"] else "constant")
    column, u = np.divmod((z.real + 0.5).clip(0, picture.shape[1] + 1), 1)
    row, v = np.divmod((z.imag + 0.5).clip(0, picture.shape[0] + 1), 1)
    column, row, u, v = column.astype(int), row.astype(int), u[..., None], v[..., None]
    upper = (1 - u) * padded[row, column] + u * padded[row, column + 1]
    lower = (1 - u) * padded[row + 1, column] + u * padded[row + 1, column + 1]
    return halve(np.rint((1 - v) * upper + v * lower))


def to_8_bits(frame: np.ndarray, box: Box, channel: str, contract: Table) -> np.ndarray:
    is_float = frame.dtype.kind == "f"
    read = np.isfinite(frame) & (frame > 0) if is_float else frame > 1
    x, y, width, height = box
    face = np.s_[max(round(y), 0) : round(y + height), max(round(x), 0) : round(x + width)]
    m = np.median(frame[face][read[face]])
    d = np.median(abs(frame[face][read[face]] - m))
    if not contract["unit_free"]:
        d = max(d, m / 1000 if is_float else 1)
    elif channel == "depth" and frame.dtype != np.uint8:
        d = max(d, m / 500)
    r = contract["deviations"][channel] * (d or float(np.diff(np.unique(frame[face][read[face]])).min()))
    return np.where(read, (255 * (frame - m + r) / (2 * r)).clip(0, 255), 0).astype(int)[..., None]


def judge(model_file: str, frames: dict[str, np.ndarray], landmarks: np.ndarray, box: Box) -> tuple[float, bool]:
    """The score, and whether it passes. The contract's fail-closed rules come before this.

    `frames` holds an RGB array under "color", and any raw "depth", "infrared" and "thermal" arrays that the model
    reads, in register and with 0 at holes. `landmarks` has shape (5, 2), and `box` is (x, y, width, height).
    """
    text = Path(model_file).with_suffix(".contract.md").read_text("utf-8")
    contract = json.loads(text[text.index("{") : text.rindex("}") + 1])
    planes = []
    for channel in contract["channels"]:
        if channel in ("color", "gray"):
            picture = frames["color"]
        else:
            picture = to_8_bits(frames[channel], box, channel, contract)
        views = np.stack([cut(picture, landmarks, view, contract["size"]) for view in contract["views"]])
        planes.append(np.rint(views @ [[0.299], [0.587], [0.114]]) if channel == "gray" else views)
    crops = np.concatenate(planes, axis=-1).repeat(contract["clip"], axis=0).astype(np.uint8)
    session = onnxruntime.InferenceSession(model_file)
    score = float(session.run(["score"], {contract["input"]["name"]: crops[None]})[0][0])
    return score, bool(np.isfinite(score)) and score >= contract["threshold"]
