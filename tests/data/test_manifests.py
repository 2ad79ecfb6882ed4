import pytest
from stand_ins import touch

from facepad.data import Sample, merge_samples, read_samples, write_manifest
from facepad.errors import InputError


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, ["in/a.jpg", "in/é b.jpg", "c.jpg", "d.jpg", "e.jpg"])

    def read(text, **options):
        (tmp_path / "m.csv").write_bytes(text.encode())
        return read_samples(tmp_path / "m.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,label,attack_type,subject,split,skin_tone\n"
        "in/a.jpg,bona_fide,,007,train,3\nin/é b.jpg,attack,paper_mask,8,eval,\n",
        "\ufeffMy captures;;\r\n\r\nPath; Label ;Attack Type;SUBJECT;Split;Skin tone\r\n"
        "in\\a.jpg;Live;N/A;007;Training;3\r\n;;;;;\r\n.\\in\\é b.jpg;SPOOF;Paper Mask;8;Test;\r\n",
        "label\tcolor\tsubject\tsplit\tskin-tone\n"
        "Real\tin/../in/a.jpg\t007\ttrain\t3\npaper-mask\tin/e\u0301 b.jpg\t8\ttesting\n",
    ],
)
def test_manifests_as_people_save_them(read, tmp_path, text):
    assert read(text) == [
        Sample({"color": tmp_path / "in/a.jpg"}, True, "", "007", "train", {"skin_tone": "3"}),
        Sample({"color": tmp_path / "in/é b.jpg"}, False, "paper_mask", "8", "eval"),
    ]


def test_all_bad_rows_come_in_one_error(read):
    rows = [
        "c.jpg,reel,,",
        "gone.jpg,real,,",
        "d.jpg,real,print,",
        "./c.jpg,print,,",
        "e.jpg,print,replay,later",
        ",real,,",
    ]
    with pytest.raises(InputError) as raised:
        read("\n".join(["path,label,attack_type,split", "in/a.jpg,real,,", *rows]))
    heading, *lines = str(raised.value).splitlines()
    assert "6 bad rows" in heading
    causes = ["did you mean 'real'", "no file 'gone.jpg'", "contradicts", "line 3 too", "'later'", "no file is named"]
    for number, (line, cause) in enumerate(zip(lines, causes, strict=True), 3):
        assert f"line {number}:" in line
        assert cause in line


def test_numbers_are_labels_only_when_the_user_says_which_is_bona_fide(read):
    text = "path,label\nc.jpg,0\nd.jpg,1.0\n"
    with pytest.raises(InputError, match="--bona-fide-label"):
        read(text)
    assert [sample.bona_fide for sample in read(text, bona_fide_label="1")] == [False, True]
    assert [sample.bona_fide for sample in read(text, bona_fide_label="0")] == [True, False]
    with pytest.raises(InputError, match="No row"):
        read(text, bona_fide_label="2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\nc.jpg,real", "'path' column"),
        ("path,label\n", "no rows"),
        ("path,label\nc.jpg,", "label '' is not known"),
        ("path,label,box\nc.jpg,real,1 2 0 4", "positive size"),
        ("path,label,box\nc.jpg,real,1 2 nan 4", "positive size"),
        ("path,label,aligned\nc.jpg,real,maybe", "yes or no"),
        ("path,color,label\nc.jpg,d.jpg,real", "different colour files"),
        (f"path,label\n{'x' * 5000},real", "no file"),
        ("path,label,subject_id\nc.jpg,real,7", "Rename it to 'subject'"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("box", ["1 2 30.5 40", '"1,2,30.5,40"', '"(1, 2, 30.5, 40)"', '"1 2 30,5 40"'])
def test_boxes(read, box):
    assert read(f"path,label,box\nc.jpg,real,{box}")[0].box == (1, 2, 30.5, 40)


@pytest.mark.parametrize("place", ["m.csv", "elsewhere/m.csv"])
def test_a_written_manifest_reads_back(tmp_path, place):
    touch(tmp_path, ["=a.jpg", "a_depth.png", "b.h5", "rig.csv"])
    samples = [
        Sample(
            {"color": tmp_path / "=a.jpg", "depth": tmp_path / "a_depth.png"},
            True,
            "",
            "007",
            "dev",
            {"note": '-a,"b"'},
            box=(-1, 2, 3.5, 4),
        ),
        Sample(
            dict.fromkeys(("infrared", "thermal"), tmp_path / "b.h5"),
            False,
            "print",
            aligned=True,
            registration=tmp_path / "rig.csv",
        ),
    ]
    write_manifest(tmp_path / place, samples)
    assert read_samples(tmp_path / place) == samples


def test_a_written_manifest_keeps_the_headings_of_groups_as_typed(tmp_path):
    touch(tmp_path, ["a.jpg"])
    (tmp_path / "old.csv").write_text("Path,Label,Time of Day\na.jpg,live,Dark\n")
    write_manifest(tmp_path / "new.csv", read_samples(tmp_path / "old.csv"))
    assert (tmp_path / "new.csv").read_text().splitlines() == ["path,label,Time of Day", "a.jpg,bona_fide,Dark"]


def test_a_manifest_moves_with_its_folder(tmp_path):
    write_manifest(tmp_path / "old/m.csv", read_samples(touch(tmp_path / "old", ["real/a.jpg"])))
    (tmp_path / "old").rename(tmp_path / "new")
    assert read_samples(tmp_path / "new/m.csv")[0].files == {"color": tmp_path / "new/real/a.jpg"}


def test_merging_keeps_datasets_apart_and_one_rig_together(tmp_path):
    sources = [
        [Sample({"color": tmp_path / name}, True, subject="1", groups=groups)]
        for name, groups in (("a", {"dataset": "x"}), ("b", {"dataset": "y"}), ("monday", {}), ("friday", {}))
    ]
    merged = merge_samples(sources)
    assert [sample.subject for sample in merged] == ["x/1", "y/1", "1", "1"]
    assert merge_samples([merged]) == merged
    with pytest.raises(InputError, match="more than one input"):
        merge_samples([merged, sources[0]])
