import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.errors import InputError, LimitError
from facepad.metrics import Scores, read_scores, summarize, write_scores

FILES = [
    "label,attack_type,score\nbona_fide,,0.5\nattack,print,-1.25\nattack,print,nan\n",
    "\ufeffMarch\r\n Label ;Attack Type;SCORE\r\nLive;-;0,5\r\n;;\r\nSPOOF;print;\N{MINUS SIGN}1,25\r\nfake;Print;\r\n",
    "score\tlabel\n5e-1\tBona Fide\n-1.25\tprint\n#N/A\tprint\n",
    "claimed_id,test_label,is_bonafide,attack_type,score\n7,a,TRUE,,0.5\n7,b,False,print,-1.25\n7,c,false,print,nan\n",
    "# comment\n7 7 a 0.5\n\n7\tprint  b -1.25\n7 print c inf\n",
]


def read(tmp_path, content, **options):
    path = tmp_path / "scores.csv"
    path.write_bytes(content.encode())
    return read_scores(path, **options)


@pytest.mark.parametrize("content", FILES)
def test_formats_and_ways_of_saving(tmp_path, content):
    scores = read(tmp_path, content)
    np.testing.assert_array_equal(scores.score, [0.5, -1.25, np.nan])
    assert scores.bona_fide.tolist() == [True, False, False]
    assert scores.attack_type.tolist() == ["", "print", "print"]


def test_bobs_columns_get_our_names(tmp_path):
    scores = read(tmp_path, "claimed_id,test_label,video_key,frame_id,is_bonafide,score\n007,a_3,a,3,True,1\n")
    assert [scores.columns[name][0] for name in ("subject", "path", "frame")] == ["007", "a", "3"]


def test_numeric_labels(tmp_path, caplog):
    assert read(tmp_path, "1 0.5\n-1 0.2\n").bona_fide.tolist() == [True, False]
    assert not caplog.text
    assert read(tmp_path, "1.000e+00 0.5\n0.000e+00 0.2\n").bona_fide.tolist() == [True, False]
    assert "--bona-fide-label 0" in caplog.text
    for content in ("1 0.5\n0 0.2\n", "label,score\n1.0,0.5\n0.0,0.2\n"):
        assert read(tmp_path, content, bona_fide_label="0").bona_fide.tolist() == [False, True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no scores"),
        ("label,score\n", "holds no scores"),
        ("label,score\n1,0.5\n", "line 2: .*--bona-fide-label"),
        ("label,score\nreal,1\n\nbonafied,1\n", "line 4: .*'bonafied' is not known"),
        ("label,score\nreal_video,1\n", "not known"),
        ("label,score\nreal,1\n,1\n", "line 3"),
        ("label,score\nreal,1\nreal,1_0\n", "line 3: '1_0' is not a number"),
        ("label,attack_type,score\nreal,print,1\n", "contradicts"),
        ("label,is_bonafide,score\nreal,False,1\n", "contradicts"),
        ("is_bonafide,score\nmaybe,1\n", "True or False"),
        ("label,value\nreal,1\n", "names label and score"),
        ("1 0.5\n1 0.5 3\n", "line 2: cannot read"),
        ("0.5 1\n", "line 1"),
    ],
)
def test_refusals_name_the_file_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"scores.csv.*{message}"):
        read(tmp_path, content)


def test_a_type_for_every_sample_is_past_the_limit(tmp_path):
    with pytest.raises(LimitError):
        read(tmp_path, "".join(f"a type{n} b 0\n" for n in range(1001)))


def test_a_written_file_comes_back_and_suits_bob(tmp_path):
    columns = {
        "path": ['=HYPERLINK("x")', "a;b,\nc"],
        "subject": ["007", ""],
        "lens": ["1,2", "-"],
        "score": ["a", "b"],
    }
    scores = Scores([-1 / 3, np.nan], [True, False], ["", "Mask/Half"], columns, {"print": [1.125, np.nan]})
    path = tmp_path / "scores.csv"
    write_scores(path, scores)
    back = read_scores(path)
    np.testing.assert_array_equal(back.score, scores.score)
    np.testing.assert_array_equal(back.branch_scores["print"], [1.125, np.nan])
    assert back.attack_type.tolist() == ["", "Mask/Half"]
    columns["group_score"] = columns.pop("score")
    assert {name: values.tolist() for name, values in back.columns.items()} == columns
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["is_bonafide"], row["attack_type"], row["score"]) for row in rows] == [
        ("True", "", repr(-1 / 3)),
        ("False", "Mask/Half", "nan"),
    ]
    assert rows[0]["path"].startswith("'=")


splinters = st.sampled_from([*",;\t\n\r\"' -.0\0#", "", "1e999", "nan", "score", "label", "real"]) | st.text(max_size=3)


@settings(max_examples=300)
@given(st.sampled_from(FILES), st.lists(st.tuples(st.integers(0, 120), st.integers(0, 6), splinters), max_size=4))
def test_a_damaged_file_is_measured_or_refused(tmp_path_factory, content, edits):
    for start, length, splinter in edits:
        content = content[:start] + splinter + content[start + length :]
    try:
        scores = read(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert "scores.csv" in str(error)
    else:
        counts = json.loads(json.dumps(summarize(0.0, "eer", scores, None), allow_nan=False))["dev"]["counts"]
        assert counts["bona_fide"]["total"] + counts["attack"]["total"] == len(scores) > 0
