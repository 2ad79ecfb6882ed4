"""The `capture` augmentation: each scene as another camera might have taken it, at another distance."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from facepad.augmentation.backgrounds import refurnished, widened
from facepad.augmentation.cameras import degraded, relit
from facepad.augmentation.framing import cropped, mirrored, misplaced, resampled
from facepad.faces import Cropping, Scene, cut_views

TIGHT_SHARE = 0.15
"""Of scenes, cropped to the face, which leaves no bezel or paper edge to go by."""
CUT_SHARE = 0.3
"""Of scenes, which lose a part of their surroundings."""
NARROWEST_ROOM = 1.6
"""In face sides. A narrower picture is a face crop, and mirroring it would only give more faces."""


def augment(
    scene: Scene, bona_fide: bool, other_scene: Callable[[], Scene], cropping: Cropping, rng: Generator
) -> np.ndarray:
    """The crops of a varied scene, uint8 [V, S, S, 3]. `other_scene` draws a bona fide scene.

    Only bona fide scenes get another background, since an attack's background holds the evidence against it.
    """
    scales = [view.scale for view in cropping.views]
    scene = resampled(scene, cropping.size / min(scales), 0.6 * max(scales), rng)
    if rng.random() < 0.5:
        scene = mirrored(scene)
    if bona_fide and rng.random() < 0.5:
        if scene.picture.shape[1] > NARROWEST_ROOM * scene.face.side and rng.random() < 0.5:
            scene = widened(scene, 0.55 * max(scales))
        scene = refurnished(scene, other_scene(), rng)
    if (chance := rng.random()) < TIGHT_SHARE + CUT_SHARE:
        scene = cropped(scene, rng.uniform(-0.05, 0.15, 4) if chance < TIGHT_SHARE else rng.uniform(0, 1.5, 4))
    return cut_views(degraded(relit(scene.picture, rng), rng), misplaced(scene.face, rng), cropping)
