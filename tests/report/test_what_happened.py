"""What the report of an evaluation tells its reader."""

import re
from unicodedata import normalize

import numpy as np
import pytest
from browser import cut_off
from scipy.stats import binomtest
from toys import jpeg, live, screen, swaying, tint_model, write_captures, write_video

from facepad.data import Sample, read_samples
from facepad.evaluation import calibrate, evaluate
from facepad.files import short_names
from facepad.metrics import Scores, read_scores, summarize
from facepad.report import write_report
from facepad.report.curves import det_figure
from facepad.report.wording import score_text


def words(tmp_path, summary, scores, **options):
    write_report(tmp_path / "report.html", title="Door", summary=summary, dev=None, eval=scores, **options)
    page = re.sub(r"(?s)<style>.*</style>|</?strong>", "", (tmp_path / "report.html").read_text("utf-8"))
    return " ".join(re.sub(r"<[^>]+>", " ", page).replace("&#39;", "'").split())


def words_on(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text, "utf-8")
    scores = read_scores(tmp_path / "scores.csv")
    return words(tmp_path, summarize(0.5, "threshold=0.5", None, scores), scores)


def test_the_headline_counts_files_as_check_judges_them(tmp_path):
    model, blank = tint_model(), live() * 0 + 128
    clips = {
        "live.mp4": (True, swaying(*[live()] * 19, screen())),
        "brief.mp4": (True, [live()] + [blank] * 7),
        "replay.mp4": (False, [screen()] * 7 + [live()]),
    }
    samples = [Sample({"color": write_video(tmp_path / name, frames)}, real) for name, (real, frames) in clips.items()]
    (tmp_path / "fooled.jpg").write_bytes(jpeg(live()))
    samples.append(Sample({"color": tmp_path / "fooled.jpg"}, False))
    assert [model.check(each.files).verdict for each in samples] == ["bona_fide", "undetermined", "attack", "bona_fide"]
    result = evaluate(model, samples)
    text = words(tmp_path, result.summary, result.scores)
    assert "Of 2 attacks, 1 got through (50.0%)." in text
    assert "Of 2 bona fide (live) attempts, 1 was turned away (50.0%): 0 taken for an attack, and 1 with no" in text
    assert text.index("Error rates by file") < text.index("Error rates by frame")


def test_people_without_a_score_are_turned_away_too(tmp_path):
    rows = ["live,0.9,day"] * 5 + ["live,0.1,night", "live,0.9,night"] + ["live,,night"] * 3
    text = words_on(tmp_path, "\n".join(["label,score,Time of Day", *rows]))
    assert "4 were turned away (40.0%)" in text and "Live attempts turned away 40.0%" in text
    low, high = binomtest(4, 5).proportion_ci()
    assert f"night 80.0% {low:.1%} to {high:.1%} 4 of 5 3 unscored" in text
    assert "Time of Day Live turned away" in text


def test_groups_count_files_too(tmp_path):
    text = words_on(tmp_path, "label,score,path,room\n" + "live,0.9,a,hall\n" * 3 + "live,0.1,a,hall\nlive,0.1,b,lab\n")
    assert re.search(r"hall 0% 0% to 97.5% 0 of 1 .* lab 100% ", text)


def test_spellings_of_a_value_are_one_group_and_values_are_in_natural_order():
    values = [
        "Dark",
        "dark",
        "dark",
        "café",
        normalize("NFD", "Café"),
        "café",
        "",
        "cam 10",
        "Cam 2",
        "1.5",
        "-3",
        "1.25",
    ]
    scores = Scores(np.ones(12), [True] * 12, [""] * 12, {"tone": values})
    groups = summarize(0.5, "eer", None, scores)["eval"]["groups"]["tone"]
    totals = [(value, group["counts"]["bona_fide"]["total"]) for value, group in groups.items()]
    assert totals == [
        ("-3", 1),
        ("1.25", 1),
        ("1.5", 1),
        ("café", 3),
        ("Cam 2", 1),
        ("cam 10", 1),
        ("dark", 3),
        ("", 1),
    ]


def test_a_column_with_too_many_values_is_named(tmp_path):
    text = words_on(tmp_path, "label,score,Age (years)\n" + "".join(f"live,1,{age}\n" for age in range(51)))
    assert "Age (years) is left out: it has 51 values" in text


def test_a_models_own_rates_are_explained_and_no_folder_is_named(tmp_path):
    model = calibrate(tint_model(), read_samples(write_captures(tmp_path / "earlier", subjects=2)), "eer")
    for name, content in {"a.jpg": jpeg(live()), "b.jpg": jpeg(screen()), "cut.jpg": jpeg(live())[:999]}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "list.csv").write_text("path,label,Skin Tone\na.jpg,live,I\nb.jpg,replay,I\ncut.jpg,live,II\n")
    result = evaluate(model, read_samples(tmp_path / "list.csv"))
    text = words(tmp_path, result.summary, result.scores)
    assert "Rate eval calibration" in text and "Calibration is not your data" in text
    assert "BPCER at worst APCER 1%" in text and "Skin Tone" in text
    assert "cut.jpg" in text and tmp_path.name not in text + str(result.summary)


def test_files_on_several_disks_are_named_without_their_owner():
    paths = ["/home/ann/day-1/live/1.jpg", "/home/ann/day-2/live/1.jpg", "D:\\ann\\more\\print\\1.jpg"]
    assert [short_names(paths)[path] for path in paths] == ["day-1/live/1.jpg", "day-2/live/1.jpg", "more/print/1.jpg"]


@pytest.mark.parametrize(
    ("score", "decimals", "text"),
    [
        (0.99999989, None, "0.99999989"),
        (0.9999998807907104, 3, "0.99999988"),
        (0.99041, None, "0.9904"),
        (0.123456, None, "0.1235"),
        (1.234e-9, None, "1.234e-09"),
        (-12345.678912, None, "-12345.6789"),
        (1.0, None, "1"),
        (1.0, 3, "1.000"),
        (0.87654, 3, "0.877"),
    ],
)
def test_a_score_is_never_rounded_to_a_whole_number(score, decimals, text):
    assert score_text(score, decimals) == text


def test_curves_differ_by_more_than_colour_and_their_names_stay_apart():
    scores = Scores([3, 4, 1, 3.5], [True, True, False, False], ["", "", "print", "print"])
    names = [f"mccnn-occl-gmm (epochs=20, margin={number}, gray,depth,infrared,thermal)" for number in range(20)]
    lines, legend = det_figure(dict.fromkeys(names, scores)).axes[0].get_legend_handles_labels()
    assert ["".join(text.split()) for text in legend] == ["".join(name.split()) for name in names]
    assert len({(str(line._unscaled_dash_pattern), line.get_marker()) for line in lines}) == 20


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A report with long names and many of them."""
    folder, random = tmp_path_factory.mktemp("crowded"), np.random.default_rng(0)
    types = np.array(["", "", *(f"a_long_name_for_the_attack_number_{n}" for n in range(2))] * 60)
    groups = {"light": random.choice(["dim_artificial_light_from_behind", "day"], 240), "path": np.arange(240) // 8}
    scores = Scores(random.random(240) + 0.3 * (types == ""), types == "", types, groups | {"predicted_type": types})
    summary = summarize(0.6, "eer", scores, scores)
    write_report(folder / "report.html", title="Door", summary=summary, dev=scores, eval=scores, figure_folder=folder)
    return folder


def test_each_figure_is_a_pdf_and_an_svg(crowded):
    names = {"det", "det-by-type", "roc", "epc", "histogram-dev", "histogram-eval"}
    assert {file.stem for file in crowded.glob("*.pdf")} == {file.stem for file in crowded.glob("*.svg")} == names
    assert (crowded / "report.html").read_text("utf-8").count("image/svg+xml") == len(names)
    pdf = (crowded / "det.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf


def test_nothing_is_cut_off_on_a_phone_or_on_paper(crowded):
    assert cut_off(crowded / "report.html") == []
