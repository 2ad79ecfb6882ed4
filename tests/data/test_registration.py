import numpy as np
import pytest

from facepad.data import read_registration
from facepad.errors import InputError

HEADER = "channel,x,y,reference_x,reference_y\n"
SQUARE = ["depth,0,0,10,20", "depth,100,0,210,20", "depth,0,100,10,320", "depth,100,100,210,320"]


def test_the_homography_maps_the_channel_onto_the_reference(tmp_path):
    (tmp_path / "rig.csv").write_text(HEADER + "\n".join(SQUARE))
    (matrix,) = read_registration(tmp_path / "rig.csv").values()
    np.testing.assert_allclose(matrix, [[2, 0, 10], [0, 3, 20], [0, 0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "four rows"),
        (SQUARE[:3], "do not fix"),
        ([*SQUARE[:3], "depth,50,0,110,20"], "do not fix"),
        ([*SQUARE[:2], "depth,0,100,210,320", "depth,100,100,10,320"], "do not fix"),
        ([*SQUARE, "sonar,1,1,1,1"], "line 6"),
        ([*SQUARE, "depth,1,inf,1,1"], "line 6"),
    ],
    ids=["empty", "three points", "three on a line", "crossed pairs", "unknown channel", "infinite"],
)
def test_points_that_fix_no_mapping_are_refused(tmp_path, rows, cause):
    (tmp_path / "rig.csv").write_text(HEADER + "\n".join(rows))
    with pytest.raises(InputError, match=cause):
        read_registration(tmp_path / "rig.csv")
