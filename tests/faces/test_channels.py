from pathlib import Path

import cv2
import numpy as np
import pytest
from toys import live

import facepad
from facepad.errors import InputError
from facepad.faces import Cropper, Cropping, Mtcnn, Reason, Registration
from facepad.faces.normalisation import normalise
from facepad.media import Frame, open_recording

MTCNN = Mtcnn()


def crop(planes, channels, scale=1, aligned=False, **settings):
    return Cropper(Cropping(channels=channels, size=64, **settings), MTCNN, aligned=aligned).crop(
        Frame(planes, scale=scale)
    )


def infrared():
    return cv2.cvtColor(live(), cv2.COLOR_RGB2GRAY).astype(np.uint16) * 4 + 100


def test_normalisation_by_hand():
    # Without the holes the median is 1000 and the median deviation 10, so infrared keeps 970 to 1030.
    plane = np.array([[0, 1, 980, 990, 1000, 1010, 2000]], np.uint16)
    assert normalise(plane, plane, "infrared").tolist() == [[0, 0, 42, 85, 127, 170, 255]]
    assert normalise(plane, plane, "depth").tolist() == [[0, 0, 85, 106, 127, 148, 255]]


def test_metres_normalise_as_millimetres_do():
    millimetres = np.array([[0, 480, 490, 500, 510, 530]], np.uint16)
    metres = (millimetres / 1000).astype(np.float32)
    difference = normalise(metres, metres, "depth").astype(int) - normalise(millimetres, millimetres, "depth")
    assert np.abs(difference).max() <= 1


def test_a_flat_surface_stays_flat():
    plane = np.array([[600, 600, 600, 600, 0, 900]], np.uint16)
    assert normalise(plane, plane[:, :5], "depth").tolist() == [[127, 127, 127, 127, 0, 255]]


@pytest.mark.parametrize("reduction", [1, 2])
def test_a_channel_from_another_viewpoint_is_registered(reduction):
    to_channel = np.array([[0.7, 0.05, 12], [-0.04, 0.72, 20], [1e-4, 0, 1]])
    elsewhere = cv2.warpPerspective(infrared(), to_channel, (260, 250))
    enlarged = np.array([[reduction, 0, (reduction - 1) / 2], [0, reduction, (reduction - 1) / 2], [0, 0, 1]])
    registration = Registration(homographies={"infrared": (enlarged @ np.linalg.inv(to_channel)).tolist()})
    direct = crop({"color": live(), "infrared": infrared()}, ("infrared",)).pixels
    registered = crop({"color": live(), "infrared": elsewhere}, ("infrared",), reduction, registration=registration)
    assert np.corrcoef(direct.ravel(), registered.pixels.ravel())[0, 1] > 0.99


def test_a_rig_that_was_registered_to_colour_works_without_it():
    def shift(x, y):
        return [[1, 0, x], [0, 1, y], [0, 0, 1]]

    planes = {"infrared": np.roll(infrared(), -30, axis=1), "depth": np.roll(infrared(), 20, axis=0)}
    registration = Registration(homographies={"infrared": shift(30, 0), "depth": shift(0, -20)})
    direct = crop({"infrared": infrared()}, ("infrared",)).pixels
    for plane in np.moveaxis(crop(planes, ("infrared", "depth"), registration=registration).pixels, -1, 0):
        assert np.corrcoef(direct.ravel(), plane.ravel())[0, 1] > 0.9


def test_a_channel_of_another_size_is_not_stretched_on_a_guess():
    with pytest.raises(InputError, match="--registration"):
        crop({"color": live(), "depth": infrared()[::2, ::2]}, ("gray", "depth"))


def test_a_registration_is_refused_at_another_resolution():
    registration = Registration(homographies={"depth": np.eye(3).tolist()}, sizes={"depth": (640, 480)})
    with pytest.raises(InputError, match="320x300, not 640x480"):
        crop({"color": live(), "depth": infrared()}, ("gray", "depth"), registration=registration)


@pytest.mark.parametrize("aligned", [False, True])
def test_missing_and_dead_channels_are_never_filled_in(aligned):
    def reason(**planes):
        return crop({"color": live(), **planes}, ("gray", "depth"), aligned=aligned).reason

    holed = infrared()
    holed[20:260, 60:260] = 0
    assert reason(depth=infrared()) is None
    assert reason() is Reason.MISSING_CHANNEL
    assert reason(depth=np.full_like(holed, 700)) is Reason.DEAD_CHANNEL
    assert reason(depth=holed) is Reason.DEAD_CHANNEL


def test_without_colour_the_face_is_found_in_infrared():
    found = crop({"infrared": infrared(), "depth": infrared()}, ("infrared", "depth"))
    assert found.pixels.shape == (1, 64, 64, 2)
    assert np.abs(np.subtract(found.box, crop({"color": live()}, ("color",)).box)).max() < 8


def test_aligned_eight_bit_crops_pass_unchanged():
    depth = np.random.default_rng(0).integers(2, 255, (64, 64), np.uint8)
    assert np.array_equal(crop({"depth": depth}, ("depth",), aligned=True).pixels[0, ..., 0], depth)


@pytest.mark.parametrize(("channel", "level"), [("depth", 600), ("infrared", 600), ("thermal", 2950)])
def test_a_flat_print_gives_one_crop_in_any_units(channel, level):
    steps = np.random.default_rng(0).choice([-1, 0, 0, 0, 2], (64, 64)) + level
    planes = [steps.astype(np.uint16), (steps * 10).astype(np.uint16), (steps / 1000).astype(np.float32)]
    first, *others = (crop({channel: plane}, (channel,), aligned=True).pixels.astype(int) for plane in planes)
    assert 20 < np.ptp(first) < 140
    assert all(np.abs(other - first).max() <= 1 for other in others)


def test_a_model_of_format_1_keeps_its_floor_also_once_revised():
    old = facepad.load(Path(__file__).parents[1] / "runtime/format-1/registered-depth.onnx", threads=1)
    tenths = np.tile(np.array([6000, 6000, 6000, 6003], np.uint16), (64, 16))
    for unit_free, levels in [(old.revised(old.card).card.cropping.unit_free, [127, 191]), (True, [127, 132])]:
        pixels = crop({"depth": tenths}, ("depth",), aligned=True, unit_free=unit_free).pixels
        assert np.unique(pixels).tolist() == levels


@pytest.mark.parametrize(("code", "kind", "unit"), [(65535, np.uint16, 1), (2047, np.uint16, 1), (65535, float, 1e-3)])
def test_a_cameras_code_for_a_hole_is_read_as_one(code, kind, unit):
    depth = np.array([[600, code], [610, 900]])
    assert np.allclose(read((depth * unit).astype(kind), "depth"), np.array([[600, 0], [610, 900]]) * unit)
    assert np.allclose(read((depth * unit).astype(kind), "infrared"), depth * unit)


@pytest.mark.parametrize("neighbour", [2040, 3000])
def test_2047_among_millimetres_is_a_distance(neighbour):
    depth = np.array([[600, 2047], [610, neighbour]], np.uint16)
    assert np.array_equal(read(depth, "depth"), depth)


def read(plane, channel):
    return next(open_recording({channel: np.tile(plane, (8, 8))}).frames).planes[channel][:2, :2]
