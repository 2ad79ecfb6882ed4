"""Where each view of a face lies in the picture."""

import numpy as np

from facepad.faces.cropping import Cropping, View
from facepad.faces.face import TEMPLATE, Face
from facepad.faces.resampling import Pyramid


def placement(face: Face, view: View, size: int) -> np.ndarray:
    """The 3x3 similarity from a view's pixel coordinates to the picture's."""
    # As complex numbers, a rotation and scale is one product.
    points = face.landmarks @ (1, 1j)
    if view.alignment == "five-point":
        template = TEMPLATE @ (1, 1j)
        turn = np.vdot(template - template.mean(), points - points.mean())
        factor = np.exp(1j * np.angle(turn)) * face.side * view.scale / size
        anchor, anchor_in_view = points.mean(), size * (0.5 + 0.5j + template.mean() / view.scale)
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


def cut_views(picture: np.ndarray, face: Face, cropping: Cropping, to_picture: np.ndarray | None = None) -> np.ndarray:
    """The views of a face as uint8 [V, S, S, planes].

    `to_picture` maps the face's coordinates to the picture's, when the face was found in another channel.
    """
    pyramid, size = Pyramid(picture), cropping.size
    views = []
    for view in cropping.views:
        where = placement(face, view, size)
        where = where if to_picture is None else to_picture @ where
        views.append(pyramid.sample(where, (size, size), oversample=2, extend=view.extend).reshape(size, size, -1))
    return np.stack(views)


def aligned_landmarks(cropping: Cropping) -> np.ndarray:
    """Where an average face's landmarks fall in the first view, as fractions of its side."""
    face = Face.filling((0, 0, 1, 1))
    to_view = np.linalg.inv(placement(face, cropping.views[0], cropping.size))
    return (face.landmarks @ to_view[:2, :2].T + to_view[:2, 2]) / cropping.size
