"""MediaPipe's BlazeFace on ONNX Runtime: its detectors propose, and the face mesh confirms and measures."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from facepad.faces.blazeface_networks import MOST_PROPOSALS, Mesh, Networks, Square, bounds
from facepad.faces.face import SIZEABLE, Box, Face, sizeable
from facepad.faces.resampling import Pyramid

TURNS = (1, 1j, -1j, -1)
COARSE, FINE = 144, 400
"""The pixels to which a search reduces the picture's short side: at first, and at most."""
LEAST_STEP = 1.5
"""Reading a picture more finely than this would only find faces that are far too small to judge."""
SMALLEST_SEEN = 15
"""The side, in its own pixels, down to which the full-range detector finds faces."""
TILE = 4
"""A long picture is read in pieces of this many short sides, which bounds the memory."""
WHOLE_REACH, CLOSE_REACH = 1.25, 2.0
"""The short-range detector's square, in sides of a picture that a face may fill, and of a doubtful face."""
MOST_PASSES = 3
SURE = 13.0
"""The mesh's logit from which a face needs no second opinion. An upside-down face, taken as upright, reaches 11."""
DETECTOR_WEIGHT = 5.0
"""The mesh's logits spread this many times as widely as a detector's."""
TURN_WEIGHT = 3.0
"""In choosing which way is up, the detector deserves less weight than that."""
FIRST_FACE, SECOND_FACE, TURNED_FACE = 5.0, 9.0, 12.0
"""The evidence that a face needs. A false second face would turn a live person away, and every way up that is tried
gives an animal or a pattern another chance."""
SAME_HEAD = 0.7
"""In sides of a face: a weaker one this near is the mesh's reading of its temple and hair."""

LANDMARK_POINTS = np.array([[33, 133], [362, 263], [4, 4], [61, 61], [291, 291]])
"""Each of the five landmarks lies midway between two points of the mesh."""
LANDMARK_SPREAD = 1.03
"""MTCNN's landmarks lie this much further apart, and views and limits are stated in the side that they give."""
FOREHEAD, CHIN = 10, 152
HAIRLINE = 0.1
"""MTCNN's boxes reach higher than the mesh, by this share of its height."""
SQUARE_IN_BOX = 0.92


class BlazeFace:
    _settled = 0.1
    """The mesh is run again while it moves, turns or scales its square by more than this share of the side."""

    def __init__(self, threads: int | None = 1) -> None:
        self._networks = Networks(threads)

    def detect(self, rgb: np.ndarray) -> list[Face]:
        return _faces(self.meshes(Pyramid(rgb)))

    def meshes(self, pyramid: Pyramid) -> list[Mesh]:
        """The faces of the first way up that shows any, surest first."""
        return next(filter(None, (self._search(pyramid, turn) for turn in TURNS)), [])

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        x, y, width, height = box
        square = Square(complex(x + width / 2, y + height / 2), SQUARE_IN_BOX * max(width, height))
        mesh = self._confirm(Pyramid(rgb), square, FIRST_FACE)
        return next(iter(_faces([mesh] if mesh else [])), None)

    def _search(self, pyramid: Pyramid, turn: complex) -> list[Mesh]:
        """Look for faces of ordinary size first, and for others only if they could count."""
        short = min(pyramid.height, pyramid.width)
        coarse, finest = (max(short / pixels, LEAST_STEP) for pixels in (COARSE, FINE))
        found = self._gather(pyramid, self._scan(pyramid, coarse * turn), [])
        if _smallest_that_counts(found) >= SMALLEST_SEEN * coarse:
            return found
        # The full-range detector can miss a face that fills the picture.
        filling = [
            square
            for centre, _ in _tiles(pyramid, 2)
            for square in self._networks.short_range(pyramid, centre, WHOLE_REACH * short * turn)
        ]
        found = self._gather(pyramid, filling, found)
        step = max(_smallest_that_counts(found) / SMALLEST_SEEN, finest)
        if turn != 1 or step >= coarse:
            return found
        # Among so many small places, some look a little like a face.
        return self._gather(pyramid, self._scan(pyramid, step), found, SECOND_FACE)

    def _scan(self, pyramid: Pyramid, pixel: complex) -> list[Square]:
        squares = []
        for centre, extent in _tiles(pyramid, TILE):
            turned = complex(extent.imag, extent.real) if pixel.imag else extent
            squares += self._networks.full_range(pyramid, centre, pixel, turned)
        return squares

    def _gather(
        self, pyramid: Pyramid, proposals: list[Square], known: list[Mesh], least: float = FIRST_FACE
    ) -> list[Mesh]:
        """The known faces, and those of the proposals that are new and hold up."""
        found = list(known)
        for proposal in sorted(proposals, key=lambda square: -square.logit)[:MOST_PROPOSALS]:
            # A proposal's size is rough, so only one that is clearly too small is passed over.
            if _is_known(proposal, found) or abs(proposal.edge) < 0.75 * _smallest_that_counts(found):
                continue
            mesh = self._confirm(pyramid, proposal, least)
            if mesh and not _is_known(mesh.square, found):
                best, *others = sorted([*found, mesh], key=lambda mesh: -mesh.square.logit)
                found = [best, *(other for other in others if _is_second_face(other.square, best.square))]
        return found

    def _confirm(self, pyramid: Pyramid, square: Square, least: float) -> Mesh | None:
        """The face in a square, with all the evidence for it as its logit, if that reaches `least`.

        The networks readily draw an upright face on one that is upside down, so a doubtful one is tried each way up.
        """
        mesh = self._settle(pyramid, square)
        if mesh.square.logit >= SURE:
            return mesh
        opinions = [
            (self._settle(pyramid, close), close.logit)
            for turn in TURNS
            for close in self._networks.short_range(pyramid, square.centre, CLOSE_REACH * abs(square.edge) * turn)
            if square.holds(close.centre)
        ]
        if not opinions:
            return None
        mesh, logit = max(opinions, key=lambda opinion: opinion[0].square.logit + TURN_WEIGHT * opinion[1])
        evidence = mesh.square.logit + DETECTOR_WEIGHT * (logit + square.logit)
        return replace(mesh, square=replace(mesh.square, logit=evidence)) if evidence >= least else None

    def _settle(self, pyramid: Pyramid, square: Square) -> Mesh:
        """Follow the mesh to the square that it agrees with, so that it matters little what proposed the face."""
        for _ in range(MOST_PASSES):
            mesh = self._networks.mesh(pyramid, square)
            change = max(abs(mesh.square.centre - square.centre), abs(mesh.square.edge - square.edge))
            if change < self._settled * abs(square.edge) or mesh.square.logit < 0:
                break
            square = mesh.square
        return mesh


def _tiles(pyramid: Pyramid, length: int) -> Iterator[tuple[complex, complex]]:
    """The centres and extents of pieces at most `length` short sides long, which overlap by a short side or more."""
    short, long = sorted((pyramid.height, pyramid.width))
    piece = min(length * short, long)
    for middle in np.linspace(piece / 2, long - piece / 2, math.ceil((long - piece) / (length - 1) / short) + 1):
        if pyramid.width == long:
            yield complex(middle, short / 2), complex(piece, short)
        else:
            yield complex(short / 2, middle), complex(short, piece)


def _smallest_that_counts(found: list[Mesh]) -> float:
    return SIZEABLE * max((abs(mesh.square.edge) for mesh in found), default=0)


def _is_known(square: Square, found: list[Mesh]) -> bool:
    return any(mesh.square.holds(square.centre) for mesh in found)


def _is_second_face(square: Square, first: Square) -> bool:
    return square.logit >= SECOND_FACE and abs(square.centre - first.centre) > SAME_HEAD * abs(first.edge)


def _faces(found: list[Mesh]) -> list[Face]:
    faces = [(_face(mesh), mesh.square.logit) for mesh in found]
    return sizeable([face for face, evidence in faces if face.is_upright or evidence >= TURNED_FACE])


def _face(mesh: Mesh) -> Face:
    points = mesh.points
    landmarks = points[LANDMARK_POINTS].mean(axis=1)
    landmarks = landmarks.mean() + LANDMARK_SPREAD * (landmarks - landmarks.mean())
    corner, size = bounds(np.append(points, points[FOREHEAD] + HAIRLINE * (points[FOREHEAD] - points[CHIN])))
    confidence = 1 / (1 + math.exp(-mesh.square.logit))
    box = (corner.real, corner.imag, size.real, size.imag)
    return Face(box, np.column_stack([landmarks.real, landmarks.imag]), confidence)
