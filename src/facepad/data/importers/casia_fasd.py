"""CASIA-FASD (Chinese Academy of Sciences)."""

from collections.abc import Iterator

from facepad.data.importers.delivery import VIDEOS, Delivery
from facepad.data.sample import SIDE_OF_WORD, Sample

_SUBJECTS = {"train": 20, "test": 30}
_VIDEOS = {
    name: (attack_type, quality)
    for row, attack_type in enumerate(("", "warped_photo", "cut_photo", "replay"), 1)
    for name, quality in ((f"{2 * row - 1}", "normal"), (f"{2 * row}", "low"), (f"HR_{row}", "high"))
}


def read(delivery: Delivery) -> Iterator[Sample]:
    found = set()
    for file, name in delivery.files(r"(train|test)_release/(\d+)/([1-8]|HR_[1-4])", VIDEOS):
        side, subject, video = name[1].lower(), int(name[2]), name[3].upper()
        attack_type, quality = _VIDEOS[video]
        found.add(f"{side}_release/{subject}/{video}")
        # The numbers start again in the test folder, for other people.
        person = f"{side}-{subject:02}"
        yield Sample({"color": file}, not attack_type, attack_type, person, SIDE_OF_WORD[side], {"quality": quality})
    folders = [f"{side}_release/{subject + 1}" for side, count in _SUBJECTS.items() for subject in range(count)]
    delivery.expect((f"{folder}/{video}" for folder in folders for video in _VIDEOS), found)
