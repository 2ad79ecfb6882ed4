import io

import numpy as np
import pytest

from facepad.errors import InputError, LimitError
from facepad.media import open_recording

DEPTH = np.arange(5 * 8 * 10, dtype=np.uint16).reshape(5, 8, 10) * 100


def planes(source, channel="color", **options):
    return [frame.planes[channel] for frame in open_recording({channel: source}, **options).frames]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize(
    "vary",
    [
        lambda pixels: pixels,
        lambda pixels: pixels / 255,
        lambda pixels: (pixels / 255).astype(np.float16),
        lambda pixels: pixels.astype(np.int64),
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: pixels.transpose(2, 0, 1),
        lambda pixels: pixels.transpose(2, 0, 1)[None],
        lambda pixels: np.dstack([pixels, np.zeros_like(pixels[..., 0])]),
        lambda pixels: np.repeat(pixels, 2, axis=1)[:, ::2],
        np.asfortranarray,
        npy,
    ],
)
def test_colour_arrays_of_every_layout_agree(order, vary, scene):
    (pixels,) = planes(vary(scene if order == "rgb" else scene[..., ::-1]), color=order)
    np.testing.assert_array_equal(pixels, scene, strict=True)
    assert pixels.flags.c_contiguous


def test_colours_must_name_their_order_but_gray_need_not(scene):
    with pytest.raises(InputError, match='color="bgr"'):
        planes(scene)
    with pytest.raises(InputError, match="not 'yuv'"):
        planes(scene, color="yuv")
    np.testing.assert_array_equal(planes(scene[..., 0])[0], scene[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((8, 8, 3), 200.0), "0 to 1"),
        (np.full((8, 8, 3), -0.5), "0 to 1"),
        (np.full((8, 8, 3), np.nan), "nan"),
        (np.full((8, 8, 3), 300), "0 to 255"),
        (np.full((8, 8, 3), 1023, np.uint16), "14-bit"),
        (np.zeros((8, 8, 3), bool), "bool"),
        (np.zeros((3, 8, 3), np.uint8), "shape"),
        (np.zeros((8, 8, 2), np.uint8), "shape"),
        (np.zeros((0, 0, 3), np.uint8), "shape"),
        (np.zeros(100, np.uint8), "shape"),
        (np.zeros((0, 8, 8, 3), np.uint8), "no frames"),
    ],
)
def test_ambiguous_arrays_are_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        planes(array, color="rgb")


def test_three_planes_first_could_be_colourised_depth():
    with pytest.raises(InputError, match="3 frames or one colourised"):
        planes(np.zeros((3, 8, 8), np.uint8), "depth")


def test_holes_in_float_depth_become_zero():
    metres = np.full((8, 8), 0.75)
    metres[0, :3] = np.nan, np.inf, -np.inf
    (depth,) = planes(metres, "depth")
    assert (depth.dtype, depth[0, :4].tolist()) == (np.float32, [0, 0, 0, 0.75])
    assert np.isnan(metres[0, 0])


@pytest.mark.parametrize("stored", [DEPTH, np.asfortranarray(DEPTH), DEPTH.astype(">u2"), DEPTH[..., None]])
def test_npy_stack_is_a_video(stored, tmp_path):
    np.save(tmp_path / "depth.npy", stored)
    assert open_recording({"depth": tmp_path / "depth.npy"}).is_video
    np.testing.assert_array_equal(planes(tmp_path / "depth.npy", "depth", max_frames=3), DEPTH[::2], strict=True)


def test_npy_with_a_pickle_or_cut_short_is_refused():
    with pytest.raises(InputError, match="of type object"):
        planes(npy(DEPTH.astype(object)), "depth")
    with pytest.raises(InputError, match="cut short"):
        planes(npy(DEPTH)[:-1], "depth", max_frames=1)


@pytest.mark.parametrize(("shape", "unit"), [((10000, 10000), "pixels"), ((300000, 8, 8), "frames")])
def test_limits(shape, unit):
    with pytest.raises(LimitError, match=unit):
        planes(np.broadcast_to(np.uint16(0), shape), "depth")
