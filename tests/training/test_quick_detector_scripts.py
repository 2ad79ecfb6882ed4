import numpy as np
import pytest
import torch
from skimage import data
from torch.utils.data import default_collate

from facepad.faces import BlazeFace
from facepad.faces.blazeface_networks import QUICK, anchor_grid
from facepad.graphs import run_graph


@pytest.fixture
def lesson(script):
    def make(network):
        build = script("build_quick_detector")
        kind, example = build.LESSONS[network]
        teacher = build.Teacher(network, kind.features, [build.Picture.of(data.astronaut(), BlazeFace())], np.ones(1))
        rng = np.random.default_rng(0)
        torch.manual_seed(0)
        return kind(), default_collate([example(teacher, rng) for _ in range(16)])

    return make


def test_the_kept_layers_of_the_mesh_give_the_originals_points(lesson):
    pupil, batch = lesson("mesh")
    assert pupil.losses(batch["x117"], batch)["points"] < 1e-3


def test_the_written_mesh_agrees_with_torch(lesson):
    pupil, batch = lesson("mesh")
    pupil.start(batch["pictures"])
    written = run_graph(pupil.graph(), {"pictures": batch["pictures"].numpy()})
    points, logits = (each.detach().flatten(1) for each in pupil.kept(pupil.start(batch["pictures"])))
    assert written["points"].reshape(16, -1) == pytest.approx(points[:, :1404].numpy() / 2, abs=0.2)
    assert written["logits"] == pytest.approx(logits[:, 0].numpy(), abs=0.2)


def test_the_written_scan_agrees_with_torch(lesson):
    pupil, batch = lesson("full-range")
    pupil.start(batch["pictures"])
    written = run_graph(pupil.graph(), {"pictures": batch["pictures"].numpy()})
    (end,) = pupil.kept(pupil.start(batch["pictures"]), pupil.context)
    expected = (pupil.head(end.relu()).flatten(2).transpose(1, 2) * pupil.UNITS).detach().numpy()
    assert np.dstack([written["offsets"], written["logits"]]) == pytest.approx(expected, abs=0.05)


def test_the_squares_to_learn_lie_where_the_original_sees_faces(lesson):
    _, batch = lesson("full-range")
    shifts, sides, _ = batch["offsets"].numpy().view(np.complex64).transpose(2, 0, 1)
    seen = batch["logits"].numpy() > 1
    assert seen.sum() > 10 and (sides[seen] != 0).mean() > 0.9
    centres = (anchor_grid(128, 128, QUICK.stride) + shifts)[sides != 0]
    assert len(np.unique(centres.round(2))) <= 16 * 5 < len(centres)
