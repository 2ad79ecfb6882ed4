import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad import tables
from facepad.errors import InputError, LimitError
from facepad.tables import read_table, write_table


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["subject", "attack_type", "score"])


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("subject,attack_type,score\n007,print,0.5\n", 2),
        ("\ufeffsubject,attack_type,score\r\n007,print,0.5\r\n", 2),
        ("subject,attack_type,score\r007,print,0.5", 2),
        ("subject;attack_type;score\n007;print;0,5\n", 2),
        ('subject,attack_type,score\n007,print,"0,5"\n', 2),
        ("subject\tattack_type\tscore\n007\tprint\t0.5\n", 2),
        (' Subject , "Attack Type",SCORE\n 007 , print , 0.5 \n', 2),
        ("Door camera, March\nScore\n\nsubject,attack_type,score\n,,\n\n007,print,0.5\n,,\n", 7),
        ("sep=;\nsubject;attack_type;score;;\n007;print;0,5;;\n", 3),
        (",subject,attack_type,score\n0,007,print,0.5\n,subject,attack_type,score\n", 2),
    ],
)
def test_ways_of_saving_give_one_table(tmp_path, content, line):
    table = read(tmp_path, content)
    assert table.columns == ["subject", "attack_type", "score"]
    (row,) = table.rows
    assert (row["subject"], row["attack_type"], table.number(row["score"])) == ("007", "print", 0.5)
    assert table.lines == [line]


def test_lines_count_breaks_inside_cells_and_short_rows_are_padded(tmp_path):
    table = read(tmp_path, 'subject,score\n"a\nb",1\nc\n')
    assert table.lines == [2, 4]
    assert table.column("score") == ["1", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("subject,score\nJosé,1\n".encode("cp1252"), "CSV UTF-8"),
        ("subject,score\n".encode("utf-16"), "CSV UTF-8"),
        ("subject,score\n".encode("utf-16-le"), "CSV UTF-8"),
        ("", "no header row"),
        ("subject,score\na,0,5\n", "line 2: more cells"),
        ('subject,score\na,1\n"b,2\nc,3\n', "line 3: .*quotation mark"),
        ("score,Score\n1,2\n", "two columns are called 'score'"),
    ],
)
def test_doubtful_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_mark_that_may_separate_thousands_is_read_from_its_neighbours(tmp_path):
    assert read(tmp_path, "subject;score\na;1,234\n").number("1,234") == 1.234
    assert read(tmp_path, "subject;score\na;1.234\n").number("1.234") == 1.234
    assert read(tmp_path, "subject\tscore\na\t1,234\nb\t0,5\n").number("1,234") == 1.234
    for content, cell in [('subject,score\na,"1,234"\n', "1,234"), ("subject;score\na;1.234\nb;0,5\n", "1.234")]:
        with pytest.raises(InputError, match="thousands"):
            read(tmp_path, content).number(cell)


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "absent.csv", ["score"])
    monkeypatch.setattr(tables, "MAX_BYTES", 5)
    with pytest.raises(LimitError):
        read(tmp_path, "score\n1\n")


@given(st.text("=+-@' ,;\"\nab1é", min_size=1).map(str.strip))
def test_text_stays_text_and_comes_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_table(path, ["subject", "score"], [{"subject": text, "score": -1.5}])
    with path.open(encoding="utf-8", newline="") as file:
        _, (written, number) = csv.reader(file)
    assert not written.startswith(("=", "+", "-", "@"))
    assert number == "-1.5"
    assert read_table(path, ["score"]).rows == [{"subject": text, "score": "-1.5"}]
