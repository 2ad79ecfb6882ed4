"""Pictures for teaching the quick detector, with what BlazeFace's own networks make of them."""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import onnx
from numpy.random import Generator

from facepad.augmentation.optics import LEVELS, add_noise, apply_curves, log_uniform, mix_colors, shade
from facepad.faces.blazeface import SURE, BlazeFace
from facepad.faces.blazeface_networks import (
    MESH_REACH,
    ORIGINAL,
    QUICK,
    Square,
    anchor_grid,
    cut_patch,
    with_all_levels,
    with_full_contrast,
)
from facepad.faces.resampling import Pyramid
from facepad.inference import open_session

CANVAS = 128
NUDGE = 1.5
"""Added to the detector's logit on a known face, and taken from it elsewhere. The mesh has ruled on both."""
NO_FACE = 0.0
"""The most that the quick mesh should give a face that is not upright, which the original may be fooled by."""

Example = dict[str, np.ndarray]


@dataclass(frozen=True)
class Picture:
    pyramid: Pyramid
    faces: list[Square]

    @classmethod
    def of(cls, rgb: np.ndarray, detector: BlazeFace) -> Self:
        pyramid = Pyramid(rgb)
        return cls(pyramid, [mesh.square for mesh in detector.meshes(pyramid)])


class Teacher:
    """One of the original networks, which also gives some of its inner feature maps."""

    def __init__(self, network: str, features: Sequence[str], pictures: Sequence[Picture], chances: np.ndarray) -> None:
        graph = onnx.load(ORIGINAL.file(network))
        graph.graph.output.extend(onnx.ValueInfoProto(name=name) for name in features)
        self._session = open_session(graph.SerializeToString(), threads=1)
        self._names = [output.name for output in graph.graph.output]
        self._pictures, self._chances = pictures, np.cumsum(chances) / chances.sum()

    def scene(self, rng: Generator) -> Example:
        """A piece of a picture with other heads pasted on it, and for each quick anchor the face that it should see."""
        picture, faces = self._piece(rng, CANVAS, log_uniform(rng, 14, 110), 0.6)
        for _ in range(rng.integers(5)):
            side = log_uniform(rng, 11, 40)
            size = round(side * rng.uniform(1.3, 3))
            piece, shown = self._piece(rng, size, side, 0.1)
            left, top = rng.integers(CANVAS - size + 1, size=2)
            picture[top : top + size, left : left + size] = piece
            middle = complex(left, top) + (size - CANVAS) * (0.5 + 0.5j)
            faces = [face for face in faces if _reach(face.centre - middle) > size / 2]
            faces += [Square(face.centre + middle, face.edge) for face in shown]
        pictures = with_all_levels(picture)
        taught = self._taught(pictures)

        cells, merged = CANVAS // QUICK.stride, QUICK.stride // ORIGINAL.stride
        logits = taught["logits"].reshape(cells, merged, cells, merged).max(axis=(1, 3)).ravel()
        anchors = anchor_grid(CANVAS, CANVAS, QUICK.stride)
        offsets, on_face = np.zeros((len(anchors), 3), np.complex64), np.zeros(len(anchors), bool)
        for face in faces:
            near = abs(anchors - face.centre) < max(0.4 * abs(face.edge), 0.75 * QUICK.stride)
            offsets[near] = 0, abs(face.edge), face.edge / abs(face.edge)
            offsets[near, 0], on_face[near] = face.centre - anchors[near], True
        # Where the original is confident, the known faces may be what is wrong.
        logits = logits + NUDGE * np.where(on_face, 1, np.tanh(np.minimum(logits, 0)))
        return taught | {"pictures": pictures["pictures"][0], "logits": logits, "offsets": offsets.view(np.float32)}

    def face(self, rng: Generator) -> Example:
        """A square as a detector might propose it, or one that is badly off."""
        picture = self._draw(rng)
        face, error = picture.faces[0], rng.choice([0.05, 0.12, 0.6], p=[0.5, 0.35, 0.15])
        turn = _turn(rng, error, 0.15)
        centre = face.centre + face.edge * complex(*rng.normal(0, error, 2))
        edge = MESH_REACH * face.edge * np.exp(rng.normal(0, error)) * turn
        change, is_mirrored = _random_change(rng), rng.random() < 0.5
        large, small = (
            with_full_contrast(change(_patch(picture, centre, edge / size, size, is_mirrored)))
            for size in (ORIGINAL.mesh_size, QUICK.mesh_size)
        )
        taught = self._taught(large)
        logit = taught["logits"] if turn.real > abs(turn.imag) else np.minimum(taught["logits"], NO_FACE)
        return taught | {"pictures": small["pictures"][0], "logits": logit, "is_face": logit.clip(0, SURE) / SURE}

    def _taught(self, pictures: dict[str, np.ndarray]) -> Example:
        return {name: value[0] for name, value in zip(self._names, self._session.run(None, pictures), strict=True)}

    def _draw(self, rng: Generator) -> Picture:
        return self._pictures[np.searchsorted(self._chances, rng.random())]

    def _piece(self, rng: Generator, size: int, side: float, shift: float) -> tuple[np.ndarray, list[Square]]:
        """A square in which a face has this side, and its faces as seen from its middle."""
        picture, is_mirrored = self._draw(rng), rng.random() < 0.5
        pixel = abs(picture.faces[0].edge) / side * _turn(rng, 0.15, 0.15)
        centre = picture.faces[0].centre + pixel * size * complex(*rng.uniform(-shift, shift, 2))
        faces = [Square((face.centre - centre) / pixel, face.edge / pixel) for face in picture.faces]
        if is_mirrored:
            faces = [Square(-face.centre.conjugate(), face.edge.conjugate()) for face in faces]
        piece = _random_change(rng)(_patch(picture, centre, pixel, size, is_mirrored))
        return piece, [face for face in faces if _reach(face.centre) < size / 2]


def _reach(offset: complex) -> float:
    return max(abs(offset.real), abs(offset.imag))


def _turn(rng: Generator, deviation: float, chance_of_any: float) -> complex:
    return cmath.rect(1, rng.uniform(-np.pi, np.pi) if rng.random() < chance_of_any else rng.normal(0, deviation))


def _patch(picture: Picture, centre: complex, pixel: complex, size: int, is_mirrored: bool) -> np.ndarray:
    patch = cut_patch(picture.pyramid, centre, pixel, size, size)
    return cv2.flip(patch, 1) if is_mirrored else patch


def _random_change(rng: Generator) -> Callable[[np.ndarray], np.ndarray]:
    """Other light, colour and noise, and perhaps something in front. It does the same to a patch of any size."""
    seed = rng.integers(2**32)

    def change(patch: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(seed)
        if rng.random() < 0.25:
            corners = len(patch) * (rng.uniform(0.2, 0.8, 2) + rng.normal(0, 0.15, (6, 2)))
            cv2.fillConvexPoly(patch, cv2.convexHull(corners.astype(np.int32)), rng.uniform(0, 255, 3).tolist())
        if rng.random() < 0.3:
            return patch
        patch = shade(mix_colors(patch, max(rng.normal(0.9, 0.5), 0), 0.08, rng), 0.25, rng)
        curves = LEVELS ** log_uniform(rng, 0.6, 2) * log_uniform(rng, 0.4, 1.3) * np.exp(rng.normal(0, 0.1, 3))
        return add_noise(apply_curves(patch, curves + rng.exponential(0.03)), rng.exponential(2), rng)

    return change
