import pytest
from stand_ins import touch

from facepad.data import read_samples
from facepad.errors import InputError

# Each tree maps a file to its (category, subject, split).
TREES = {
    "any case": {
        "LIVE/a.JPG": ("bona_fide", "", ""),
        "Bona Fide/b.jpg": ("bona_fide", "", ""),
        "Spoof/c.mp4": ("unspecified", "", ""),
    },
    "types": {
        "real/a.jpg": ("bona_fide", "", ""),
        "Print/a.jpg": ("print", "", ""),
        "paper-mask/a.jpg": ("paper_mask", "", ""),
    },
    "types under spoof": {
        "real/a.jpg": ("bona_fide", "", ""),
        "spoof/video/a.jpg": ("video", "", ""),
        "spoof/cutout/a.jpg": ("cutout", "", ""),
    },
    "subjects below": {
        "real/007/a.jpg": ("bona_fide", "007", ""),
        "fake/007/a.jpg": ("unspecified", "007", ""),
        "fake/008/a.jpg": ("unspecified", "008", ""),
    },
    "types and subjects below": {
        "real/ann/day1/a.jpg": ("bona_fide", "ann", ""),
        "spoof/cutout/ann/a.jpg": ("cutout", "ann", ""),
        "spoof/replay/bo/a.jpg": ("replay", "bo", ""),
    },
    "subjects above": {
        "ann/real/day1/a.jpg": ("bona_fide", "ann", ""),
        "ann/spoof/cutout/a.jpg": ("cutout", "ann", ""),
        "bo/replay/a.jpg": ("replay", "bo", ""),
    },
    "a subject named like an attack": {
        "maskell/real/a.jpg": ("bona_fide", "maskell", ""),
        "maskell/print/a.jpg": ("print", "maskell", ""),
        "bo/print/a.jpg": ("print", "bo", ""),
    },
    "splits": {
        "Train/real/ann/a.jpg": ("bona_fide", "ann", "train"),
        "val/print/bo/a.jpg": ("print", "bo", "dev"),
        "real/test/cy/a.jpg": ("bona_fide", "cy", "eval"),
    },
    "an unpacked archive": {
        "masks-v2/real/ann/a.jpg": ("bona_fide", "ann", ""),
        "masks-v2/print/bo/a.jpg": ("print", "bo", ""),
    },
    "kinds of file": {"real/videos/a.mp4": ("bona_fide", "", ""), "spoof/videos/a.mp4": ("unspecified", "", "")},
}


@pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
def test_folder_names_give_class_subject_and_split(tmp_path, tree):
    samples = read_samples(touch(tmp_path, [*tree, ".DS_Store", "real/._a.jpg", "real/Thumbs.db", "notes.txt"]))
    found = {s.files["color"].relative_to(tmp_path).as_posix(): (s.category, s.subject, s.split) for s in samples}
    assert found == tree


@pytest.mark.parametrize(
    "folder",
    ["reel", "bonafied", "ann/reel", "photos", "real_videos", "no_mask", "not_real", "spoof/real", "real/print", "."],
)
def test_an_unclear_folder_is_refused(tmp_path, folder):
    with pytest.raises(InputError, match="class of 1 folder"):
        read_samples(touch(tmp_path, ["live/a.jpg", "replay/a.jpg", f"{folder}/b.jpg"]))


def test_every_typo_is_named_with_its_likely_meaning(tmp_path):
    with pytest.raises(InputError, match=r"(?s)bonafied/ \(1 file\).*'bonafide'.*reel/ \(2 files\).*'real'"):
        read_samples(touch(tmp_path, ["bonafied/a.jpg", "reel/a.jpg", "reel/b.jpg", "print/a.jpg"]))


def test_a_class_folder_can_be_named_itself(tmp_path):
    touch(tmp_path, ["real/ann/a.jpg", "real/bo/a.jpg", "replay/a.jpg"])
    assert [(s.category, s.subject) for s in read_samples(tmp_path / "real")] == [
        ("bona_fide", "ann"),
        ("bona_fide", "bo"),
    ]
    assert [s.category for s in read_samples(tmp_path / "replay")] == ["replay"]


def test_the_name_of_the_whole_folder_labels_no_typo_in_it(tmp_path):
    with pytest.raises(InputError, match="reel"):
        read_samples(touch(tmp_path / "spoof", ["reel/a.jpg", "print/a.jpg"]))


@pytest.mark.parametrize(
    "names",
    [
        ("0.jpg", "0_depth.png", "0_infrared.png"),
        ("0-RGB.jpg", "0-Depth.png", "0-IR.png"),
        ("color/0.jpg", "depth/0.png", "nir/0.png"),
    ],
)
def test_channels_of_a_capture_are_joined(tmp_path, names):
    (sample,) = read_samples(touch(tmp_path, [f"real/{name}" for name in names]))
    assert sample.files == {
        channel: tmp_path / "real" / name for channel, name in zip(("color", "depth", "infrared"), names, strict=True)
    }


def test_pictures_that_share_a_stem_stay_apart_unless_a_channel_could_go_with_either(tmp_path):
    assert len(read_samples(touch(tmp_path, ["real/0.jpg", "real/0.mp4", "real/chair.jpg"]))) == 3
    with pytest.raises(InputError, match="two files for one channel"):
        read_samples(touch(tmp_path, ["real/0_depth.png"]))


def test_a_manifest_in_the_folder_wins(tmp_path):
    touch(tmp_path, ["real/a.jpg", "real/b.jpg"])
    (tmp_path / "Manifest.csv").write_text("path,label\nreal/b.jpg,print\n")
    assert [sample.category for sample in read_samples(tmp_path)] == ["print"]


def test_empty_and_absent_folders(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        read_samples(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read_samples(tmp_path / "absent")
