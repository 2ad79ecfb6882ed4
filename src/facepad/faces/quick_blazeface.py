"""BlazeFace behind two smaller networks that learned from it. They settle the plain cases, and it the rest."""

from itertools import chain

from facepad.faces.blazeface import DETECTOR_WEIGHT, TURNS, BlazeFace
from facepad.faces.blazeface_networks import Mesh, QuickNetworks, Square
from facepad.faces.resampling import Pyramid

PLAINLY_A_FACE = 15.0
"""The quick mesh's logit from which the original would be sure too."""
PLAINLY_NONE = -8.0
"""The evidence, whichever way up, below which the original is not asked."""


class QuickBlazeFace(BlazeFace):
    _settled = 0.15

    def __init__(self, threads: int | None = 1) -> None:
        self._original = BlazeFace(threads)
        self._networks = QuickNetworks(self._original._networks)

    def meshes(self, pyramid: Pyramid) -> list[Mesh]:
        found = self._search(pyramid, 1)
        # The quick scan leans towards seeing a face, which is safe only for a second one.
        if len(found) > 1 or (found and found[0].square.logit >= PLAINLY_A_FACE):
            return found
        return self._original.meshes(pyramid)

    def _confirm(self, pyramid: Pyramid, square: Square, least: float) -> Mesh | None:
        mesh = self._settle(pyramid, square)
        if mesh.square.logit >= PLAINLY_A_FACE:
            return mesh
        turned = (self._networks.mesh(pyramid, Square(square.centre, square.edge * turn)) for turn in TURNS[1:])
        if any(each.square.logit + DETECTOR_WEIGHT * square.logit > PLAINLY_NONE for each in chain([mesh], turned)):
            return self._original._confirm(pyramid, square, least)
        return None
