"""Samples from a tree of folders whose names give the class, and perhaps the attack type, subject and split."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Literal

from facepad.data.sample import SIDE_OF_WORD, Sample, Side
from facepad.errors import InputError
from facepad.labels import names_attack_type, suggestion
from facepad.phrases import counted, listing
from facepad.vocabulary import ATTACK_WORDS, BONA_FIDE_WORDS, CHANNELS, UNSPECIFIED, Channel, as_word

Folders = tuple[str, ...]

_CHANNEL_OF_WORD: dict[str, Channel] = {
    **{name: name for name in CHANNELS},
    "colour": "color",
    "rgb": "color",
    "ir": "infrared",
    "nir": "infrared",
}
_CHANNEL_SUFFIX = re.compile(rf"(?:^|[ ._-])({'|'.join(_CHANNEL_OF_WORD)})$", re.IGNORECASE | re.ASCII)
# These say what kind of file is inside, which tells neither the subject nor the class.
_CONTAINERS = {"image", "images", "img", "pictures", "photo", "photos", "video", "videos", "frames", "clips", "data"}
# A phone or a pair of glasses may describe a bona fide capture. These cannot.
_NEVER_BONA_FIDE = {*ATTACK_WORDS, "print", "prints", "replay", "replays"}
_PLAIN_CLASSES = BONA_FIDE_WORDS | _NEVER_BONA_FIDE


def read_folder(root: Path) -> list[Sample]:
    """Read every picture and video under `root`, then raise one error that lists the folders of unclear class."""
    from facepad.media import find_media

    root = root.resolve()
    captures = group_channels(root, find_media(root))
    if not captures:
        raise InputError(f"{root} holds no pictures or videos. Put them in folders such as bona_fide/ and print/.")
    if _is_class_folder(root.name, captures):
        captures = {(root.name, *folders): found for folders, found in captures.items()}
    wrappers = _wrapper_depth(captures)
    bona_fide = [folders for folders in captures if BONA_FIDE_WORDS.intersection(map(as_word, folders))]
    neutral = {as_word(name) for folders in bona_fide for name in folders}
    people = {as_word(name) for folders in bona_fide for name in _plain_names(folders[wrappers:])[:1]}
    samples, problems = [], []
    for folders, found in captures.items():
        try:
            labelled = _labelled(folders, wrappers, neutral, people)
        except InputError as problem:
            problems.append(f"{'/'.join(folders) or '.'}/ ({counted(len(found), 'file')}): {problem}")
        else:
            samples += [replace(labelled, files=files, groups={}) for files in found]
    if problems:
        raise InputError(listing(f"The class of {counted(len(problems), 'folder')} in {root} is unclear:", problems))
    return samples


def group_channels(root: Path, files: Iterable[Path]) -> dict[Folders, list[dict[Channel, Path]]]:
    """Join the channels of each capture (`0.jpg` with `0_depth.png`, or `color/0.jpg` with `depth/0.png`)."""
    by_stem: dict[tuple[Folders, str], dict[Channel, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        folders, stem = file.relative_to(root).parts[:-1], file.stem
        words = [as_word(name) for name in folders]
        if suffix := _CHANNEL_SUFFIX.search(stem):
            stem = stem[: suffix.start()]
            words.append(suffix[1].lower())
        named = [_CHANNEL_OF_WORD[word] for word in words if word in _CHANNEL_OF_WORD]
        channel: Channel = named[-1] if named else "color"
        by_stem[tuple(name for name in folders if as_word(name) not in _CHANNEL_OF_WORD), stem][channel].append(file)
    captures: dict[Folders, list[dict[Channel, Path]]] = defaultdict(list)
    unpaired = []
    for (folders, _), found in by_stem.items():
        if len(found) == 1:
            captures[folders] += [{channel: file} for channel, paths in found.items() for file in paths]
        elif all(len(paths) == 1 for paths in found.values()):
            captures[folders].append({channel: found[channel][0] for channel in CHANNELS if channel in found})
        else:
            unpaired.append(", ".join(str(file) for paths in found.values() for file in paths))
    if unpaired:
        raise InputError(listing("These captures have two files for one channel. Rename or remove one:", unpaired))
    return captures


def _is_class_folder(name: str, inside: Iterable[Folders]) -> bool:
    """Whether the user named a single class folder. One that holds class folders is not, whatever its name."""

    def is_class(text: str) -> bool:
        return as_word(text) in BONA_FIDE_WORDS | ATTACK_WORDS or names_attack_type(text)

    # A whole dataset is often called "mask_data" or "phone_captures", so here only the plainest words count.
    plain = as_word(name) in _PLAIN_CLASSES
    return plain and not any(is_class(text) for text in set().union(*inside) if as_word(text) not in _CONTAINERS)


def _wrapper_depth(paths: Iterable[Folders]) -> int:
    """How many folders above the classes hold everything, as in an unpacked archive. They tell no subject."""
    levels = (set(map(as_word, names)) for names in zip(*paths, strict=False))
    return len(list(takewhile(lambda words: len(words) == 1 and not words & _PLAIN_CLASSES, levels)))


def _plain_names(folders: Folders) -> list[str]:
    reserved = (BONA_FIDE_WORDS, ATTACK_WORDS, SIDE_OF_WORD, _CONTAINERS)
    return [name for name in folders if not any(as_word(name) in words for words in reserved)]


def _labelled(folders: Folders, wrappers: int, neutral: Collection[str], people: Collection[str]) -> Sample:
    """A sample without files that carries what `folders` say.

    `neutral` are the names that occur on the way to bona fide files too, and so are no attack type. `people` are the
    bona fide subjects.
    """
    words = [as_word(name) for name in folders]
    sides = {SIDE_OF_WORD[word] for word in words[wrappers:] if word in SIDE_OF_WORD}
    if len(sides) > 1:
        raise InputError(f"it is in both {' and '.join(sorted(sides))}; move it to one")
    split: Side | Literal[""] = sides.pop() if sides else ""
    names = _plain_names(folders[wrappers:])
    if BONA_FIDE_WORDS.intersection(words):
        if clash := _NEVER_BONA_FIDE.intersection(words):
            raise InputError(f"its path says both bona fide and {min(clash)!r}; move it to one of them")
        return Sample({}, True, subject=names[0] if names else "", split=split)

    below_attack = next((words[depth + 1 :] for depth, word in enumerate(words) if word in ATTACK_WORDS), None)
    kinds = [
        word
        for word in words
        if names_attack_type(word) and word not in neutral and (word not in _CONTAINERS or word in (below_attack or ()))
    ]
    if below_attack is None and not kinds:
        hint = next(filter(None, map(suggestion, reversed(folders))), "")
        raise InputError(
            f"no folder on its path is a known class{hint}; use bona_fide/, print/, replay/, mask/ or attack/TYPE/"
        )
    names = [name for name in names if as_word(name) not in kinds]
    subject = next((name for name in names if as_word(name) in people), "")
    unknown = [name for name in names if name != subject]
    if not kinds and unknown and as_word(unknown[0]) in (below_attack or ()):
        # Directly under attack/, a strange name is a type unless it stands where the subjects do.
        directly_under = _plain_names(tuple(below_attack or ()))[0] == as_word(unknown[0])
        if directly_under and as_word(unknown[0]) not in neutral and (subject or not people):
            kinds = [as_word(unknown.pop(0))]
    subject = subject or (unknown[0] if unknown else "")
    return Sample({}, False, "_".join(dict.fromkeys(kinds)) or UNSPECIFIED, subject, split)
