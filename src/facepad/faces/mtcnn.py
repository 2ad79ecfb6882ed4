"""MTCNN (Zhang, Zhang, Li and Qiao 2016) on ONNX Runtime."""

from functools import cached_property

import cv2
import numpy as np

from facepad.faces.face import MODELS, SIZEABLE, Box, Face, overlap, sizeable
from facepad.faces.resampling import Pyramid, upright
from facepad.inference import InferenceSession, open_session

WINDOW = 12
"""The side of the first stage's window, which moves in steps of two pixels."""
MARGIN = 2
"""Black around each pyramid level, so that a face which fills the picture is still found."""
LEVEL_RATIO = 0.709
COARSE_LEVELS = 6
"""Searched first: faces down to a fifth of the short side. Each further level costs as much as all before it."""
ALL_LEVELS = 10
SMALLEST_WINDOW = 24
CONFIDENCE = (0.6, 0.6, 0.8)
SECOND_FACE = 0.9
"""Collars and posters reach the last stage's confidence now and then, so a further face needs more.
So does one that shows only in a stretched picture."""
SAME_FACE = 0.7
"""The overlap from which two boxes are one face."""
MOST_CANDIDATES = (48, 12)
STRIP = 256
"""The first stage reads this many pixels of its picture's long side at a time, which bounds its memory."""
FULL_CONTRAST = 64
"""The deviation of gray levels to which a dark or hazy picture is stretched for a second search."""
LEAST_STRETCH = 1.25


class Mtcnn:
    def __init__(self, threads: int | None = 1) -> None:
        self._threads = threads

    @cached_property
    def _stages(self) -> list[InferenceSession]:
        return [open_session((MODELS / f"mtcnn-{name}net.onnx").read_bytes(), self._threads) for name in "pro"]

    def detect(self, rgb: np.ndarray) -> list[Face]:
        if faces := self._search(Pyramid(rgb)):
            return faces
        mean, deviation = (value.item() for value in cv2.meanStdDev(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)))
        if not 0 < LEAST_STRETCH * deviation < FULL_CONTRAST:
            return []
        gain = FULL_CONTRAST / deviation
        faces = self._search(Pyramid(cv2.addWeighted(rgb, gain, rgb, 0, 128 - gain * mean)))
        return faces if faces and faces[0].confidence >= SECOND_FACE else []

    def refine(self, rgb: np.ndarray, box: Box) -> Face | None:
        faces = self._locate(Pyramid(rgb), np.array([box], dtype=float))
        return faces[0] if faces else None

    def _search(self, pyramid: Pyramid) -> list[Face]:
        """Look for large faces first, and for smaller ones only down to the size at which they could count."""
        sides = min(pyramid.height, pyramid.width) * 1.05 * LEVEL_RATIO ** np.arange(ALL_LEVELS)
        coarse, fine = (part[part >= SMALLEST_WINDOW] for part in np.split(sides, [COARSE_LEVELS]))
        faces = self._cascade(pyramid, coarse, [])
        if faces:
            fine = fine[fine >= SIZEABLE * max(max(face.box[2:]) for face in faces)]
        distinct: list[Face] = []
        for face in sorted(faces + self._cascade(pyramid, fine, faces), key=lambda face: -face.confidence):
            if all(face.confidence >= SECOND_FACE and overlap(face.box, kept.box) < SAME_FACE for kept in distinct):
                distinct.append(face)
        return sizeable(distinct)

    def _cascade(self, pyramid: Pyramid, sides: np.ndarray, known: list[Face]) -> list[Face]:
        proposals = self._propose(pyramid, sides).tolist() if len(sides) else []
        proposals = [box for box in proposals if all(overlap(box, face.box) < SAME_FACE for face in known)]
        if not proposals:
            return []
        squares = _squares(np.array(proposals))
        confidence, offsets = self._stages[1].run(None, {"pictures": _patches(pyramid, squares, 24)})
        boxes = _regress(squares, offsets)
        kept = _suppress(boxes, confidence, CONFIDENCE[1], 0.4)[: MOST_CANDIDATES[1]]
        return self._locate(pyramid, boxes[kept]) if len(kept) else []

    def _propose(self, pyramid: Pyramid, sides: np.ndarray) -> np.ndarray:
        """Run the first stage once, over all pyramid levels packed into one picture."""
        steps = sides[::-1] / WINDOW
        sizes = [
            (2 * round(pyramid.width / step / 2 + MARGIN), 2 * round(pyramid.height / step / 2 + MARGIN))
            for step in steps
        ]
        corners, (width, height) = _pack(sizes)
        canvas = np.zeros((1, height, width, 3), np.uint8)
        level_at = np.full((height // 2, width // 2), -1, np.int8)
        for level, (step, size, (x, y)) in enumerate(zip(steps, sizes, corners, strict=True)):
            placement = upright(step, -MARGIN * step, -MARGIN * step)
            canvas[0, y : y + size[1], x : x + size[0]] = pyramid.sample(placement, size)
            level_at[y // 2 : (y + size[1] - WINDOW) // 2 + 1, x // 2 : (x + size[0] - WINDOW) // 2 + 1] = level
        (confidence,), (offsets,) = self._first_stage(canvas)

        rows, columns = np.nonzero(confidence >= CONFIDENCE[0])
        within_a_level = level_at[rows, columns] >= 0
        rows, columns = rows[within_a_level], columns[within_a_level]
        levels = level_at[rows, columns]
        origins = np.column_stack([columns, rows]) * 2 - np.array(corners)[levels] - MARGIN
        windows = np.column_stack([origins, np.full((len(rows), 2), WINDOW)]) * steps[levels, None]
        boxes = _regress(windows, offsets[:, rows, columns].T)
        return boxes[_suppress(boxes, confidence[rows, columns], CONFIDENCE[0], 0.5)[: MOST_CANDIDATES[0]]]

    def _first_stage(self, canvas: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each window lies whole in one strip, so the outputs are those of a single run."""
        is_tall = canvas.shape[1] > canvas.shape[2]
        starts = range(0, max(canvas.shape[1:3]) - WINDOW + 1, STRIP)
        spans = (slice(start, start + STRIP + WINDOW - 2) for start in starts)
        strips = (canvas[:, span] if is_tall else canvas[:, :, span] for span in spans)
        outputs = [self._stages[0].run(None, {"pictures": strip}) for strip in strips]
        return tuple(np.concatenate(parts, axis=-2 if is_tall else -1) for parts in zip(*outputs, strict=True))

    def _locate(self, pyramid: Pyramid, boxes: np.ndarray) -> list[Face]:
        squares = _squares(boxes)
        confidence, offsets, points = self._stages[2].run(None, {"pictures": _patches(pyramid, squares, 48)})
        landmarks = points.reshape(-1, 2, 5).transpose(0, 2, 1) * squares[:, None, 2:] + squares[:, None, :2]
        boxes = _regress(squares, offsets)
        return [
            Face(tuple(boxes[index].tolist()), landmarks[index], float(confidence[index]))
            for index in np.flatnonzero(confidence >= CONFIDENCE[2])
        ]


def _pack(sizes: list[tuple[int, int]]) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Lay falling sizes out in columns as tall as the first; give their corners and the size of the whole."""
    height = sizes[0][1]
    corners = []
    left = top = right = 0
    for level_width, level_height in sizes:
        if top + level_height > height:
            left, top = right, 0
        corners.append((left, top))
        top, right = top + level_height, max(right, left + level_width)
    return corners, (right, height)


def _squares(boxes: np.ndarray) -> np.ndarray:
    sides = np.maximum(boxes[:, 2:].max(axis=1, keepdims=True), 1)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - sides) / 2, sides, sides])


def _patches(pyramid: Pyramid, squares: np.ndarray, size: int) -> np.ndarray:
    return np.stack([pyramid.sample(upright(side / size, x, y), (size, size)) for x, y, side, _ in squares.tolist()])


def _regress(boxes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Move each box's left, top, right and bottom by the given shares of its size."""
    sizes = boxes[:, 2:]
    return np.hstack([boxes[:, :2] + offsets[:, :2] * sizes, sizes * (1 + offsets[:, 2:] - offsets[:, :2])])


def _suppress(boxes: np.ndarray, confidence: np.ndarray, least: float, most_overlap: float) -> np.ndarray:
    """Indices of the confident boxes that no better one overlaps, best first."""
    return np.asarray(cv2.dnn.NMSBoxes(boxes.tolist(), confidence.tolist(), least, most_overlap), dtype=int)
