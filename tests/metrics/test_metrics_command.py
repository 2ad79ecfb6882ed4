import json

import pytest

from facepad.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dev.txt").write_text("-1 1\n-1 2\n-1 3\n-1 4\n1 3\n1 4\n1 5\n1 6\n")
    (tmp_path / "eval.csv").write_text("label,attack_type,score\n0,,9\n0,,3\n1,[red]\x1b[2J,4\n1,print,0\n1,print,\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["metrics", *arguments])
        return exit.value.code, *capsys.readouterr()

    return run


def test_the_threshold_comes_from_dev(run, tmp_path):
    (tmp_path / "eval.txt").write_text("1 9\n1 3\n-1 4\n")
    status, out, _ = run("dev.txt", "eval.txt", "--json", "-o", "out")
    summary = json.loads(out)
    assert (status, summary["threshold"], summary["dev"]["hter"], summary["eval"]["hter"]) == (0, 3.5, 0.25, 0.75)
    assert json.loads((tmp_path / "out/metrics.json").read_text()) == summary
    assert "Scores of eval.txt" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_what_was_assumed_in_reading_is_among_the_warnings(run, tmp_path):
    (tmp_path / "bare.txt").write_text("1 0.9\n0 0.1\n0 inf\n")
    infinite, guessed, *_ = json.loads(run(str(tmp_path / "bare.txt"), "--json")[1])["warnings"]
    assert infinite.startswith("Infinite scores")
    assert guessed.startswith("bare.txt has no header, so its label 1 is taken as bona fide")
    for arguments in (["bare.txt", "--bona-fide-label", "1"], ["dev.txt"]):
        assert "no header" not in run(*arguments, "--json")[1]


def test_the_table_keeps_labels_as_text(run):
    status, out, _ = run("eval.csv", "--bona-fide-label", "0", "--at", "threshold=3.5")
    assert status == 0
    assert "[red]\\x1b[2J" in out and "\x1b[2J" not in out
    assert ["BPCER", "50.0%"] in [line.split()[:2] for line in out.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["eval.csv"], "--bona-fide-label"), (["dev.txt", "--at", "bpcer=5"], "fraction"), (["absent"], "does not exist")],
)
def test_a_wrong_call_gets_a_message(run, arguments, message):
    status, out, error = run(*arguments)
    assert (status, out) == (2, "")
    assert message in error
