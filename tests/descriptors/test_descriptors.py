import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import cv2
import descriptor_oracles
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.descriptors import DescriptorName, describe
from facepad.descriptors.haralick import haralick
from facepad.errors import InputError

NAMES = get_args(DescriptorName)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def textures(size):
    """Flat areas, plateaus and saturation give the ties in which implementations differ."""
    smooth = cv2.resize(noise(6, 6), (size, size), interpolation=cv2.INTER_CUBIC)
    return {
        "noise": noise(size, size),
        "smooth": smooth,
        "plateaus": smooth // 37 * 37,
        "saturated": np.where(smooth > 128, 255, noise(size, size) // 128).astype(np.uint8),
        "flat": np.full((size, size), 201, np.uint8),
        "ramp": np.add.outer(np.arange(size), np.arange(size)).astype(np.uint8),
    }


def assert_matches_oracle(name, crops):
    np.testing.assert_allclose(describe(name, crops), descriptor_oracles.describe(name, crops), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("texture", textures(16))
@pytest.mark.parametrize("name", NAMES)
def test_values_match_the_oracle(name, texture):
    size = 128 if name in {"mc-lbp", "rdwt-haralick"} else 64
    assert_matches_oracle(name, textures(size)[texture][None, None, :, :, None])


@pytest.mark.parametrize("name", NAMES)
def test_views_and_planes_come_in_order(name):
    assert_matches_oracle(name, noise(1 if name == "rdwt-haralick" else 2, 2, 64, 64, 2))


@given(st.sampled_from(["lbp", "mc-lbp"]), st.integers(16, 40), st.integers(1, 4), st.integers(0, 7))
def test_square_lbp_matches_at_any_size_and_contrast(name, size, planes, lost_bits):
    assert_matches_oracle(name, noise(1, 1, size, size, planes, seed=size) >> lost_bits)


def test_haralick_of_a_checkerboard_by_hand():
    # Across and down every pair is (0, 1). One diagonal holds only (0, 0) and the other only (1, 1).
    sides = [0.5, 1, -1, 0.25, 0.5, 1, 0, 0, 1, 0, 0, -1, np.sqrt(1 - np.exp(-2))]
    diagonals = [1, 0, 1, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0]
    assert haralick(np.array([[[0, 1], [1, 0]]], np.uint8))[0] == pytest.approx(np.mean([sides, diagonals], axis=0))


@pytest.mark.parametrize(
    ("name", "length"),
    [("lbp", 59), ("mc-lbp", 944), ("multiscale-lbp", 833), ("lbp-hog", 383), ("rdwt-haralick", 832)],
)
@pytest.mark.parametrize(("count", "size"), [(0, 64), (2, 16), (1, 127)])
def test_length_is_the_published_one_at_any_size(name, length, count, size):
    features = describe(name, noise(count, 1, size, size, 1))
    assert (features.shape, features.dtype) == ((count, length), np.float32)
    assert np.isfinite(features).all()


@pytest.mark.parametrize("name", NAMES)
def test_threads_and_read_only_strided_input_change_nothing(name):
    crops = noise(8, 1, 128, 128, 2)[:, :, ::2, ::-2]
    crops.flags.writeable = False
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda crop: describe(name, crop[None])[0], crops))
    np.testing.assert_array_equal(rows, describe(name, crops.copy()))


@pytest.mark.parametrize(
    ("name", "crops", "message"),
    [
        ("sift", noise(1, 1, 64, 64, 1), "Choose from: lbp"),
        ("lbp", noise(1, 64, 64, 1), "Expected uint8"),
        ("lbp", noise(1, 1, 64, 64, 1) / 255, "got float64"),
        ("rdwt-haralick", noise(1, 1, 4, 4, 1), r"crop\.size"),
    ],
)
def test_wrong_input_is_explained(name, crops, message):
    with pytest.raises(InputError, match=message):
        describe(name, crops)


def test_lbp_runs_without_numba():
    program = (
        "import sys, numpy; from facepad.descriptors import describe;"
        "describe('lbp', numpy.zeros((1, 1, 64, 64, 3), 'uint8')); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
