import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import SimilarityTransform
from toys import LANDMARKS, live

from facepad.faces import Cropping, Face, View, cut_scene, cut_views, overlap, placement
from facepad.faces.resampling import Pyramid, upright

FACE = Face((178, 65, 92, 112), LANDMARKS)
views = st.sampled_from([View(), View(scale=2.7), View(alignment="lightcnn"), View(alignment="eyes")])


def in_view(face, view, size=128):
    """The landmarks in the view's pixel indices."""
    return SimilarityTransform(placement(face, view, size)).inverse(face.landmarks) - 0.5


def test_lightcnn_alignment_puts_eyes_and_mouth_where_its_authors_do():
    points = in_view(FACE, View(alignment="lightcnn"))
    np.testing.assert_allclose([points[:2].mean(0), points[3:].mean(0)], [[64, 40], [64, 88]], atol=1e-6)


@pytest.mark.parametrize(("size", "eyes"), [(128, [[31.5, 32], [96, 32]]), (224, [[55.5, 56], [168, 56]])])
def test_eye_alignment_matches_idiaps_positions(size, eyes):
    np.testing.assert_allclose(in_view(FACE, View(alignment="eyes"), size)[:2], eyes, atol=1e-6)


@given(views, st.floats(0.2, 8), st.floats(-1.5, 1.5), st.floats(-500, 500))
def test_moving_a_face_does_not_move_it_within_its_view(view, scale, angle, shift):
    moved = Face(FACE.box, SimilarityTransform(scale=scale, rotation=angle, translation=(shift, 7))(LANDMARKS))
    np.testing.assert_allclose(in_view(moved, view), in_view(FACE, view), atol=1e-6)


@given(st.floats(0.5, 9), st.floats(20, 60), st.sampled_from([1, 2]))
def test_sampling_a_ramp_gives_the_coordinates_sampled(step, left, oversample):
    ramp = np.tile(np.arange(301, dtype=np.float32) + 0.5, (301, 1))
    row = Pyramid(ramp).sample(upright(step, left, 30), (16, 4), oversample)[1]
    np.testing.assert_allclose(row, left + (np.arange(16) + 0.5) * step, atol=0.15)


def test_fine_stripes_average_out_instead_of_aliasing():
    stripes = np.zeros((900, 900, 3), np.uint8)
    stripes[:, ::2] = 200
    view = cut_views(stripes, Face.filling((200, 200, 430, 430)), Cropping(size=64))
    assert np.abs(view.astype(int) - 100).max() < 5


def test_views_of_a_large_copy_and_of_its_scene_match_the_original():
    face, cropping = FACE.moved(1, (-70, 0)), Cropping(size=48, views=(View(), View(scale=2.5)))
    large = cv2.resize(live(), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    scene = cut_scene(large, face.moved(4))
    expected = cut_views(live(), face, cropping).astype(int)
    assert np.abs(cut_views(large, face.moved(4), cropping) - expected).mean() < 3
    assert np.abs(cut_views(scene.picture, scene.face, cropping) - expected).mean() < 3


def test_overlap_is_the_share_of_the_smaller_box():
    assert overlap((0, 0, 10, 10), (8, 0, 4, 5)) == 0.5
    assert overlap((0, 0, 10, 10), (20, 20, 4, 5)) == 0
