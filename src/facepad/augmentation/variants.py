"""The kinds of picture that are made from real ones, so that a linear fit learns what counts and what does not."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facepad.augmentation import cameras, optics, wearables
from facepad.augmentation.backgrounds import refurnished
from facepad.augmentation.framing import cropped, mirrored, resampled
from facepad.augmentation.masks import with_cutout, with_moulded_mask, with_paper_head
from facepad.augmentation.reproductions import on_paper, on_screen
from facepad.faces import Cropping, Scene, cut_views
from facepad.faces.face import region
from facepad.faces.normalisation import normalise
from facepad.faces.scene import REACH

Maker = Callable[[Scene, Scene, Generator], Scene]
"""From a host, and a live donor who lends a face or a room."""

FACE_PIXELS = 130
"""Enough for a face view, and small enough to draw on quickly."""
CLOSE_SHARE = 0.25


@dataclass(frozen=True)
class Variant:
    make: Maker
    family: str | None = None
    """The attack that it makes of a live host. Without one, the host keeps its label."""
    of_attacks: bool = False
    needs_donor: bool = True

    def scene(self, host: Scene, donor: Scene, rng: Generator) -> Scene:
        host = resampled(mirrored(host) if rng.random() < 0.5 else host, FACE_PIXELS, REACH / 2, rng)
        made = self.make(host, donor, rng)
        if rng.random() < CLOSE_SHARE:
            made = cropped(made, rng.uniform(0.02, 0.6) * rng.uniform(0.5, 1.3, 4))
        return made


def suits_variants(cropping: Cropping) -> bool:
    """Nothing here draws depth, heat or motion."""
    return cropping.clip == 1 and cropping.channels in (("color",), ("gray",), ("infrared",))


def crops_of(scene: Scene, cropping: Cropping) -> np.ndarray:
    """What a model of one channel reads of a scene."""
    (channel,), picture = cropping.channels, scene.picture
    if channel != "color":
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if channel == "infrared":
        picture = normalise(picture, region(picture, scene.face.box).clip(min=2), channel, cropping.unit_free)
    return cut_views(picture, scene.face, cropping)


def _other_camera(scene: Scene, _: Scene, rng: Generator) -> Scene:
    picture = scene.picture
    if rng.random() < 0.1:
        picture = cameras.hazy(picture, rng)
    if rng.random() < 0.15:
        picture = cameras.smoothed(picture, rng)
    return Scene(cameras.degraded(cameras.relit(picture, rng), rng), scene.face)


def _other_light(scene: Scene, _: Scene, rng: Generator) -> Scene:
    gains = rng.uniform(0.4, 1.2) * np.exp(rng.normal(0, 0.08) * np.array([-1, 0, 1]))
    return Scene(optics.apply_curves(scene.picture, optics.LEVELS * gains), scene.face)


def _other_look(scene: Scene, _: Scene, rng: Generator) -> Scene:
    looks = (wearables.with_medical_mask, wearables.with_glasses, wearables.with_darker_skin)
    return looks[rng.integers(len(looks))](scene, rng)


def _photographed(make: Maker, *, dressed: float = 0) -> Maker:
    """The camera comes last, so that what was drawn shares its compression with what was not."""

    def photographed(host: Scene, donor: Scene, rng: Generator) -> Scene:
        made = make(host, resampled(donor, 1.3 * FACE_PIXELS, REACH / 2, rng), rng)
        if rng.random() < dressed:
            made = _other_look(made, donor, rng)
        return Scene(optics.compress(made.picture, int(rng.integers(80, 98))), made.face)

    return photographed


VARIANTS = {
    "light": Variant(_other_light, needs_donor=False),
    "camera": Variant(_other_camera, needs_donor=False),
    "look": Variant(_photographed(_other_look), needs_donor=False),
    "room": Variant(_photographed(refurnished)),
    "attack_camera": Variant(_other_camera, of_attacks=True, needs_donor=False),
    "cutout": Variant(_photographed(with_cutout, dressed=0.25), "mask"),
    "paper_head": Variant(_photographed(with_paper_head, dressed=0.1), "mask"),
    "moulded": Variant(_photographed(with_moulded_mask, dressed=0.3), "mask"),
    "paper": Variant(_photographed(on_paper), "print"),
    "screen": Variant(_photographed(on_screen), "replay"),
}
