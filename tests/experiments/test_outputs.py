import html
import json

import pytest
from markdown_it import MarkdownIt

from facepad.experiments.figures import Figure
from facepad.experiments.table import Row

LABEL = "=1+1 | <b>x</b> *a* [b](c) \\input{d} 5% & $e_f$ #~^\x1b[2J"


def test_users_text_stays_text(run, spec, manifest, tmp_path, rows):
    text = json.dumps(LABEL)
    file = spec(f"""
        title = {text}
        notes = {text}
        recipes = {{recipe = "lbp-svm", label = {text}}}
        protocols = {{name = "grandtest", label = {text}}}
    """)
    status, output, errors = run("experiment", file, manifest, "-o", tmp_path)
    assert status == 0
    assert "\x1b" not in output + errors
    assert {row["recipe"] for name in ("results.csv", "runs.csv") for row in rows(tmp_path / name)} == {f"'{LABEL}"}
    rendered = MarkdownIt().enable("table").render((tmp_path / "results.md").read_text("utf-8"))
    shown = html.escape(LABEL.replace("\x1b", " "))
    assert all(f"<{tag}>{shown}</{tag}>" in rendered for tag in ("h1", "h2", "li", "td"))
    assert "<b>x" not in (tmp_path / "report.html").read_text("utf-8")
    latex = (
        r"=1+1 \textbar{} \textless{}b\textgreater{}x\textless{}/b\textgreater{} {*}a{*} {[}b{]}(c) "
        r"\textbackslash{}input\{d\} 5\% \& \$e\_f\$ \#\textasciitilde{}\textasciicircum{} {[}2J"
    )
    assert (tmp_path / "results.tex").read_text("utf-8").count(latex) == 4


def test_published_figures_stand_in_columns_of_their_own(run, spec, manifest, tmp_path, rows):
    file = spec("""
        recipes = "lbp-svm"
        protocols = {kind = "k-fold", k = 2}
        columns = ["eer", "bpcer"]
        by_fold = true
        source = "a made-up paper"
        published = [
            {protocol = "k-fold", columns = "eer", rows = {lbp-svm = ["12.30 ± 0.7"], theirs = ["4"]}},
            {protocol = "k-fold", fold = "fold-2", columns = "bpcer", rows = {lbp-svm = ["9.9"]}},
        ]
    """)
    assert run("experiment", file, manifest, "-o", tmp_path)[0] == 0
    markdown = (tmp_path / "results.md").read_text("utf-8")
    assert [line for line in markdown.splitlines() if line.startswith("| recipe")] == [
        "| recipe | runs | EER | published EER | BPCER |",
        "| recipe | runs | EER | BPCER |",
        "| recipe | runs | EER | BPCER | published BPCER |",
    ]
    assert "| theirs | 0 | \N{EN DASH} | 4 | \N{EN DASH} |" in markdown
    assert "quoted from a made-up paper" in markdown
    published = {
        (row["fold"], row["recipe"], row["figure"]): (row["published_mean"], row["published_deviation"])
        for row in rows(tmp_path / "results.csv")
        if row["published_mean"]
    }
    assert published == {
        ("", "lbp-svm", "eer"): ("0.123", "0.007"),
        ("", "theirs", "eer"): ("0.04", ""),
        ("fold-2", "lbp-svm", "bpcer"): ("0.099", ""),
    }


def test_a_search_judged_on_dev_shows_no_eval_curve(run, spec, manifest, tmp_path):
    file = spec('recipes = "lbp-svm"\nprotocols = "grandtest"\ncolumns = ["dev.eer", "model_mb"]')
    assert run("experiment", file, manifest, "-o", tmp_path)[0] == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "DET curves on dev" in page
    assert "on eval" not in page


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("bpcer", "20.00 ± 10.00 (n=2)"),
        ("video.bpcer", "50.00 (n=1)"),
        ("apcer_by_type.Paper Mask", "25.00 (n=1)"),
        ("eer", "\N{EN DASH}"),
    ],
)
def test_a_cell_says_when_some_runs_lack_its_figure(column, text):
    measured = [
        {"bpcer": 0.1, "video": {"bpcer": 0.5}, "apcer_by_type": {"paper_mask": 0.25}},
        {"bpcer": 0.3, "video": None, "apcer_by_type": {}},
        {"bpcer": None, "video": None, "apcer_by_type": {"print": 1.0}},
    ]
    assert Row("", [{"eval": rates} for rates in measured], 3, {}).text(Figure.parse(column)) == text
