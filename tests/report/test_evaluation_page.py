import base64
import re
import subprocess
import sys
from statistics import NormalDist
from xml.etree import ElementTree

import numpy as np
import pytest

from facepad.metrics import Scores, summarize
from facepad.report import write_report
from facepad.report.curves import det_figure, histogram_figure
from facepad.report.examples import Examples, confusion_matrix
from facepad.report.figure_files import rendered
from facepad.report.scatters import branch_figures
from facepad.report.wording import percent

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
MARKUP = "<script>x</script>"
MATHEMATICS = "_$\\bad{$ 面\x07"


def scores_of(score, types, branches=None, **columns):
    return Scores(score, [not name for name in types], types, columns, branches or {})


def report(tmp_path, scores, **options):
    path = tmp_path / "report.html"
    write_report(path, title=MARKUP, summary=summarize(0.5, "eer", None, scores), dev=None, eval=scores, **options)
    return path.read_text(encoding="utf-8")


def plots(page):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)" alt="([^"]+)"', page)
    return {name: "".join(ElementTree.fromstring(base64.b64decode(svg)).itertext()) for svg, name in found}


def test_a_full_report_is_self_contained_and_keeps_text_as_text(tmp_path):
    random, types = np.random.default_rng(0), ["", MARKUP, MATHEMATICS] * 10
    branches = {name: random.random(30) for name in ("print", "replay", MATHEMATICS)}
    columns = dict.fromkeys(["predicted_type", MARKUP], types) | {"path": [f"/home/a/{MARKUP}{n}" for n in range(30)]}
    page = report(
        tmp_path,
        scores_of(random.random(30), types, branches, simulated=["yes"] * 30, **columns),
        card={"notes": [MARKUP]},
        epc_thresholds=np.linspace(0, 1, 21).tolist(),
        embeddings=random.random((30, 4)),
        trained_types=[MARKUP],
        thumbnail=lambda row: np.zeros((8, 8, 3), np.uint8) if row % 2 else None,
    )
    assert "<script" not in page and "&lt;script&gt;" in page and "/home/a" not in page
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)
    for part in ("Simulated.", "Rates by group", "Confusion matrix", "Unseen attacks", "data:image/jpeg"):
        assert part in page
    drawn = plots(page)
    assert {"DET curve.", "ROC curve.", "Expected performance curve.", "Histogram of eval scores."} < set(drawn)
    for name in ("DET curve by attack type.", "Branch scores.", "t-SNE."):
        assert MATHEMATICS[:-1] in drawn[name] and MARKUP in drawn[name]


@pytest.mark.parametrize(
    ("score", "types", "sentence"),
    [
        ([0.9, 0.1], ["", ""], "says nothing about security"),
        ([0.7, 0.7], ["print", "print"], "2 got through"),
        ([np.nan, np.nan], ["", "print"], "0 taken for an attack, and 1 with no score"),
    ],
)
def test_an_absent_class(tmp_path, score, types, sentence):
    page = report(tmp_path, scores_of(score, types), embeddings=np.zeros((2, 3)), trained_types=[])
    assert sentence in " ".join(page.split())
    assert "DET curve." not in plots(page)
    assert "Simulated" not in page and "image/jpeg" not in page


def test_a_card_can_mark_a_report_as_simulated(tmp_path):
    assert "Simulated." in report(tmp_path, scores_of([np.nan], [""]), card={"training_data": {"simulated": True}})


def test_the_det_dot_sits_at_the_rates_of_the_threshold():
    scores = scores_of([3, 4, 5, 6, 1, 2, 3, 4], [""] * 4 + ["print"] * 4)
    figure = det_figure({"both": scores, "one class": scores.where(scores.bona_fide)}, threshold=4)
    (dot,) = [line for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert dot.get_xydata()[0] == pytest.approx([NormalDist().inv_cdf(0.25)] * 2)
    assert b"one class" not in rendered(figure, "svg")


def test_a_far_outlier_does_not_flatten_the_histogram():
    axes = histogram_figure(scores_of([-1e30, *range(99)], [""] * 100), 50).axes[0]
    shares = axes.patches[0].get_data().values
    assert shares.sum() == pytest.approx(100)
    assert shares.max() < 10


@pytest.mark.parametrize(("branches", "expected"), [(1, ["rectilinear"]), (3, ["3d"]), (5, ["rectilinear"] * 3)])
def test_branch_scatters(branches, expected):
    scores = scores_of([1, 0], ["", "print"], {f"b{n}": [1, 0] for n in range(branches)})
    assert [figure.axes[0].name for figure in branch_figures(scores)] == expected


def test_the_worst_mistakes_come_first_and_once_for_each_video():
    scores = scores_of([0.6, 0.9, 0.8, 0.1, 0.2, 0.7], ["print"] * 4 + [""] * 2, path=list("abbcde"), frame=range(6))
    examples = Examples(scores, 0.5, None)
    assert [example.name for example in examples.accepted_attacks()] == ["b, frame 1", "a, frame 0"]
    assert [example.score for example in examples.rejected_bona_fide()] == [0.2]


def test_unseen_attacks_are_ranked_by_distance():
    scores = scores_of([1, 1, 0, 0, 0], ["", "", "Print", "mask", "makeup"])
    nearest = Examples(scores, 0.5, None).nearest_unseen(np.array([[-1.0], [3], [1], [11], [5]]), ["print"])
    assert [(example.attack_type, example.distance) for example in nearest] == [("makeup", 2), ("mask", 5)]


def test_confusion_matrix():
    scores = scores_of([1, 0, 0, 1, np.nan], ["", "", *["print"] * 3], predicted_type=["", "mask", "print", "mask", ""])
    assert confusion_matrix(scores, 0.5) == (
        ["bona fide", "mask", "print", "no score"],
        {"bona fide": [1, 1, 0, 0], "print": [1, 0, 1, 1]},
    )


def test_rounding_hides_no_error():
    assert [percent(rate) for rate in (0, 1e-6, 0.125, 1 - 1e-6, 1)] == ["0%", "<0.01%", "12.5%", ">99.9%", "100%"]


def test_importing_the_package_loads_no_matplotlib():
    check = "import sys, facepad.report.wording; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
