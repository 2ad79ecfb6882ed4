"""Replay-Attack (Idiap)."""

from collections.abc import Iterator

from facepad.data.importers.delivery import VIDEOS, Delivery
from facepad.data.sample import SIDE_OF_WORD, Sample

_NAME = (
    r"(?P<side>train|devel|test)/(?:real/|attack/(?P<support>fixed|hand)/attack_(?P<device>print|mobile|highdef)_)?"
    r"client(?P<client>\d{3})_session01_[a-z]+_(?P<use>[a-z]+)_(?P<lighting>controlled|adverse)(?:_\d)?"
)


def read(delivery: Delivery) -> Iterator[Sample]:
    for file, match in delivery.files(_NAME, VIDEOS):
        name = {key: value.lower() for key, value in match.groupdict().items() if value}
        if "device" not in name and name["use"] != "authenticate":
            delivery.skip(file, "for enrolment, not for PAD")
            continue
        # The device decides, not the word "photo": most photos are shown on a screen.
        attack_type = {None: "", "print": "print"}.get(name.get("device"), "replay")
        groups: dict[str, str] = {key: name[key] for key in ("lighting", "support", "device") if key in name}
        yield Sample({"color": file}, not attack_type, attack_type, name["client"], SIDE_OF_WORD[name["side"]], groups)
