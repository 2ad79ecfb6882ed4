"""Tables that are wide, long and in many scripts, in each format."""

import subprocess

import pytest
from browser import cut_off, program

from facepad.experiments.figures import Figure
from facepad.experiments.latex import as_latex
from facepad.experiments.markdown import as_markdown
from facepad.experiments.outputs import OUTPUTS, write_outputs
from facepad.experiments.results import Results, Section
from facepad.experiments.table import Row, Table
from facepad.publishing import ResultFolder

TYPES = ["fake_head", "flexible_mask", "funny_eyes_glasses", "half_mask_transparent", "面具", *map(str, range(8))]
LABELS = ["mccnn-occl-gmm (margin=3, gray,depth,infrared,thermal)", "Zoë Łukasz Dvořák ą", "模型 Модель", "x" * 60]


def row(label, *measured, planned=None, published=None):
    return Row(label, [{"eval": rates} for rates in measured], planned or len(measured), published or {})


def results_of(*tables):
    return Results("比较 of méthodes", False, ["A note."], [Section(list(tables), [], [])], [])


@pytest.fixture(scope="module")
def wide():
    figures = [Figure.parse(f"apcer_by_type.{name}") for name in TYPES]
    runs = [{"apcer_by_type": dict.fromkeys(TYPES, rate)} for rate in (0.1, 0.9, 0.8)]
    published = dict.fromkeys(figures[::2], "12.30 ± 10.70")
    rows = [row(label, runs[0], runs[1 + n % 2], published=published) for n, label in enumerate(LABELS * 4)]
    return results_of(*(Table("unseen", fold, figures, rows) for fold in ("", "first", "second")))


def test_the_best_value_is_marked_among_whole_rows():
    rows = [
        row("a", {"eer": 0.2, "auc": 0.9, "bpcer": 0.1}, published={Figure("eer"): "1"}),
        row("b", {"eer": 0.1, "auc": 0.8, "bpcer": 0.1}),
        row("c", {"eer": 0.100001, "auc": 0.7, "bpcer": 0.1}),
        row("lucky", {"eer": 0.0, "auc": 1.0, "bpcer": 0.0}, planned=2),
    ]
    results = results_of(Table("all", "", [Figure("eer"), Figure("auc"), Figure("bpcer")], rows))
    assert as_markdown(results).replace("\N{EN DASH}", "-").splitlines()[-4:] == [
        "| a | 1 | 20.00 | 1 | **90.00** | 10.00 |",
        "| b | 1 | **10.00** | - | 80.00 | 10.00 |",
        "| c | 1 | **10.00** | - | 70.00 | 10.00 |",
        "| lucky | 1 of 2 | 0.00 | - | 100.00 | 0.00 |",
    ]
    assert as_latex(results).count(r"\textbf") == 3


def test_the_default_columns_fit_in_one_latex_table():
    figures = [Figure(name) for name in ("apcer", "bpcer", "acer", "eer")]
    runs = [{figure.name: rate for figure in figures} for rate in (0.1, 0.9)]
    assert as_latex(results_of(Table("all", "", figures, [row("a", *runs)]))).count(r"\begin{tabular}") == 1


def test_every_cell_is_whole_on_a_phone_and_on_paper(wide, tmp_path):
    write_outputs(ResultFolder(tmp_path, OUTPUTS), wide)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count(">50.00 ± 40.00<") == page.count("<strong>45.00 ± 35.00<") == 3 * 8 * len(TYPES)
    assert cut_off(tmp_path / "report.html") == []


def test_the_latex_compiles_and_stays_on_the_page(wide, tmp_path):
    latex = as_latex(wide)
    assert latex.count(r"50.00$\pm$40.00") == 3 * 8 * len(TYPES)
    (tmp_path / "results.tex").write_text(latex, "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\listoftables\input{results}\end{document}"
    )
    call = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    # The second run reads the captions back for the list of tables.
    for _ in range(2):
        done = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout
