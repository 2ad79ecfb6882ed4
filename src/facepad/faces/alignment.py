"""Where each view of a face lies in the picture."""

import numpy as np

from facepad.faces.cropping import Cropping, View
from facepad.faces.face import TEMPLATE, Face
from facepad.faces.resampling import Pyramid
from facepad.faces.scene import REACH

CLOSE = 2.0
"""In face sides: the side of a square as large as what a close picture shows around its face."""
_TEMPLATE_CENTRE = complex(*TEMPLATE.mean(axis=0))
_CENTRED_TEMPLATE = TEMPLATE @ (1, 1j) - _TEMPLATE_CENTRE


def placement(face: Face, view: View, size: int, extent: tuple[int, int] | None = None) -> np.ndarray:
    """The 3x3 map from a view's pixel coordinates to those of a picture whose width and height are `extent`."""
    if view.alignment == "surroundings":
        (left, top), (width, height) = surroundings(face, view.scale, extent)
        return np.array([[width / size, 0, left], [0, height / size, top], [0, 0, 1]])
    # As complex numbers, a rotation and scale is one product.
    points = face.landmarks @ (1, 1j)
    if view.alignment == "five-point":
        anchor, anchor_in_view = complex(*face.centre), size * (0.5 + 0.5j + _TEMPLATE_CENTRE / view.scale)
        turn = np.vdot(_CENTRED_TEMPLATE, points - anchor)
        factor = np.exp(1j * np.angle(turn)) * face.side * view.scale / size
    elif view.alignment == "lightcnn":
        # The eyes' midpoint at row 40 of 128 and the mouth's at row 88, both on column 64.
        anchor, anchor_in_view = points[:2].mean(), size * (64.5 + 40.5j) / 128
        factor = (points[3:].mean() - anchor) / (size * 48j / 128)
    else:
        # Idiap's general geometry: the eyes on row S/4, (S+1)/2 apart.
        anchor, anchor_in_view = points[:2].mean(), size / 2 + 0.25 + (size / 4 + 0.5) * 1j
        factor = (points[1] - points[0]) / ((size + 1) / 2)
    origin = anchor - factor * anchor_in_view
    return np.array([[factor.real, -factor.imag, origin.real], [factor.imag, factor.real, origin.imag], [0, 0, 1]])


def surroundings(face: Face, scale: float, extent: tuple[int, int] | None) -> tuple[np.ndarray, np.ndarray]:
    """The corner and the size of what a picture holds of an upright square, `scale` face sides wide."""
    corners = face.centre + face.side * scale * np.array([[-0.5], [0.5]])
    first, last = corners if extent is None else corners.clip(0, extent)
    return first, (last - first).clip(min=1)


def is_close(face: Face, extent: tuple[int, int]) -> bool:
    """Whether the face so fills the picture that the edge of a screen or a sheet of paper could lie outside it."""
    return bool(np.sqrt(surroundings(face, REACH, extent)[1].prod()) < CLOSE * face.side)


def cut_views(
    picture: np.ndarray | Pyramid,
    face: Face,
    cropping: Cropping,
    to_picture: np.ndarray | None = None,
    extent: tuple[int, int] | None = None,
) -> np.ndarray:
    """The views of a face as uint8 [V, S, S, planes].

    When the face was found in another channel, `extent` is that one's width and height, and `to_picture` maps its
    coordinates to the picture's.
    """
    pyramid, size = picture if isinstance(picture, Pyramid) else Pyramid(picture), cropping.size
    views = []
    for view in cropping.views:
        where = placement(face, view, size, extent or (pyramid.width, pyramid.height))
        where = where if to_picture is None else to_picture @ where
        # The outer half of the picture's last pixel must not fade to black.
        extend = view.extend or view.alignment == "surroundings"
        views.append(pyramid.sample(where, (size, size), oversample=2, extend=extend).reshape(size, size, -1))
    return np.stack(views)


def aligned_landmarks(cropping: Cropping) -> np.ndarray:
    """Where an average face's landmarks fall in the first view, as fractions of its side."""
    face = Face.filling((0, 0, 1, 1))
    to_view = np.linalg.inv(placement(face, cropping.views[0], cropping.size))
    return (face.landmarks @ to_view[:2, :2].T + to_view[:2, 2]) / cropping.size
