"""CelebA-Spoof: stills with face boxes, and lists of their attributes."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from facepad.data.importers.delivery import PICTURES, Delivery
from facepad.data.sample import SIDE_OF_WORD, Sample
from facepad.errors import InputError
from facepad.progress import track
from facepad.tables import read_text
from facepad.vocabulary import UNSPECIFIED

_ATTACK_TYPES = dict(
    enumerate(
        (
            "photo",
            "poster",
            "a4_print",
            "face_mask",
            "upper_body_mask",
            "region_mask",
            "pc_screen",
            "pad_screen",
            "phone_screen",
            "3d_mask",
        ),
        1,
    )
)
# Boxes are stored as if every picture had this width and height.
_BOX_SCALE = 224


def read(delivery: Delivery) -> Iterator[Sample]:
    attributes = {**_attributes(delivery, "train"), **_attributes(delivery, "test")}
    pictures = list(delivery.files(r"(train|test)/([^/]+)/(live|spoof)/[^/]+", PICTURES))
    delivery.expect(attributes, {"/".join(file.parts[-4:]) for file, _ in pictures})
    trained = {name[2] for _, name in pictures if name[1].lower() == "train"}
    for file, name in track(pictures, "Reading boxes", len(pictures)):
        side, subject, bona_fide = SIDE_OF_WORD[name[1].lower()], name[2], name[3].lower() == "live"
        if side == "eval" and subject in trained:
            delivery.skip(file, "its subject is in train too")
            continue
        kind, *scene = attributes.get("/".join(file.parts[-4:]), (0,))
        attack_type = "" if bona_fide else _ATTACK_TYPES.get(kind, UNSPECIFIED)
        groups = dict(zip(("lighting", "environment"), map(str, scene), strict=False))
        yield Sample({"color": file}, bona_fide, attack_type, subject, side, groups, box=_box(file))


def _attributes(delivery: Delivery, side: str) -> dict[str, tuple[int, ...]]:
    """Attack type, lighting and environment by the end of each picture's path."""
    # The other protocols' folders have files of the same name, which cover fewer pictures.
    path = delivery.find_list(f"intra_test/{side}_label.json") or delivery.find_list(f"{side}_label.json")
    if not path:
        delivery.result.notes.append(f"Without {side}_label.json, attacks have no type. Name its folder with --lists.")
        return {}
    text = read_text(path)
    try:
        rows = json.loads(text).items()
        return {"/".join(name.split("/")[-4:]): (int(row[40]), int(row[41]), int(row[42])) for name, row in rows}
    except ValueError, TypeError, LookupError, AttributeError:
        raise InputError(f"{path} does not map each picture to 44 numbers. Download it again.") from None


def _box(picture: Path) -> tuple[float, float, float, float] | None:
    """The stated box, clipped to the picture. Some are absent or malformed, and the detector then finds the face."""
    try:
        x, y, width, height = map(float, read_text(picture.with_name(f"{picture.stem}_BB.txt")).split()[:4])
        with Image.open(picture) as image:
            across, down = (side / _BOX_SCALE for side in image.size)
    except OSError, ValueError, Image.DecompressionBombError:
        return None
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, _BOX_SCALE), min(y + height, _BOX_SCALE)
    if not math.isfinite(x + y + width + height) or right <= left or bottom <= top:
        return None
    return left * across, top * down, (right - left) * across, (bottom - top) * down
