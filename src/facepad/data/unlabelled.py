"""Captures without labels, of which the user says that all are live."""

from pathlib import Path

from facepad.data.folders import group_channels
from facepad.data.sample import Sample
from facepad.errors import InputError
from facepad.labels import names_attack_type
from facepad.media import find_media
from facepad.vocabulary import ATTACK_WORDS, as_word, known_family


def as_bona_fide(data: Path, aligned: bool) -> list[Sample]:
    """Unlabelled captures. Whatever does carry a label is refused, since the flag must not overrule one."""
    if not data.exists():
        raise InputError(f"{data} does not exist. Name a video, or a folder of captures.")
    if is_table(data) or any(file.name.casefold() == "manifest.csv" for file in data.glob("*")):
        raise InputError(f"{data}: a manifest gives its own labels. Leave out --all-bona-fide.")
    data = data.resolve()
    if data.is_file():
        return [Sample({"color": data}, True, aligned=aligned)]
    captures = group_channels(data, find_media(data))
    if not captures:
        raise InputError(f"{data}: no pictures or videos in this folder.")
    inner = {name for folders in captures for name in folders}
    for name in (data.name, *sorted(inner)):
        # The folder itself may well be called photos or phone, which further down would name an attack.
        is_type = names_attack_type(name) if name in inner else as_word(name).removesuffix("s") == known_family(name)
        if is_type or as_word(name) in ATTACK_WORDS:
            raise InputError(
                f"{data}: the folder {name}/ seems to hold attacks. Leave out --all-bona-fide, or rename it."
            )
    return [Sample(files, True, aligned=aligned) for found in captures.values() for files in found]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")
