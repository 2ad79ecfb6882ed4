"""Colours that a file describes by code points (ITU-T H.273), as HEIC does when it has no ICC profile."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFilter

HDR_CURVES = (16, 18)
"""PQ and HLG."""
TO_SRGB: dict[str, Any] = {"dst_color_trc": 13, "dst_color_primaries": 1}
"""For FFmpeg's reformatter."""

# BT.2020, and P3 with the cinema's white and with that of displays.
_WIDE_PRIMARIES = (9, 11, 12)
_SRGB_CHROMATICITIES = [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06), (0.3127, 0.329)]
_LEVELS = np.arange(256) / 255
_LIGHT_OF_LEVEL = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)
_LATTICE = np.arange(0, 256, 5, dtype=np.uint8)


def tagged_in_srgb(image: Image.Image, tags: Mapping[str, Any]) -> Image.Image:
    """`tags` is pillow-heif's `nclx_profile`."""
    primaries, curve = tags["color_primaries"], tags["transfer_characteristics"]
    if curve in HDR_CURVES:
        return image.convert("RGB").filter(_hdr_table(primaries, curve))
    if primaries not in _WIDE_PRIMARIES or image.mode != "RGB":
        return image
    own = [[tags[f"color_primary_{name}_{axis}"] for axis in "xy"] for name in ("red", "green", "blue", "white")]
    matrix = np.linalg.solve(_to_xyz(np.array(_SRGB_CHROMATICITIES)), _to_xyz(np.array(own)))
    # Scaled so that white stays white.
    light = cv2.transform(cv2.LUT(np.asarray(image), _LIGHT_OF_LEVEL), matrix / matrix.sum(axis=1, keepdims=True))
    levels = np.interp(np.linspace(0, 1, 2**16), _LIGHT_OF_LEVEL, np.arange(256)).round().astype(np.uint8)
    return Image.fromarray(levels[(light.clip(0, 1) * (2**16 - 1)).astype(np.uint16)])


def _to_xyz(chromaticities: np.ndarray) -> np.ndarray:
    """The matrix from linear RGB, given x and y of red, green, blue and white."""
    xyz = np.vstack([chromaticities.T, 1 - chromaticities.sum(axis=1)])
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3] / xyz[1, 3])


@cache
def _hdr_table(primaries: int, curve: int) -> ImageFilter.Color3DLUT:
    """FFmpeg's mapping, so that photos agree with videos. It takes seconds to set up, so it is sampled once."""
    import av

    blue, green, red = np.meshgrid(_LATTICE, _LATTICE, _LATTICE, indexing="ij")
    frame = av.VideoFrame.from_ndarray(np.stack([red, green, blue], axis=-1).reshape(len(_LATTICE), -1, 3), "rgb24")
    frame.color_primaries, frame.color_trc = primaries, curve
    mapped = frame.reformat(format="rgb24", threads=1, **TO_SRGB).to_ndarray()
    return ImageFilter.Color3DLUT(len(_LATTICE), mapped.ravel() / 255)
