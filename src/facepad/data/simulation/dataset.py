"""Writing a simulated data set: its pictures and its manifest."""

import os
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from facepad.data.manifest import write_manifest
from facepad.data.sample import Sample
from facepad.data.simulation.instruments import INSTRUMENTS
from facepad.data.simulation.subjects import record_subject
from facepad.errors import InputError, LimitError
from facepad.files import replacing
from facepad.progress import track
from facepad.tables import read_table
from facepad.vocabulary import BONA_FIDE, CHANNELS

MAX_CAPTURES = 200_000

_MARK = "Simulated by facepad"
_OWN_COLUMNS = {"path", *CHANNELS, "label", "attack_type", "subject", "aligned", "simulated"}


def simulate(
    folder: str | os.PathLike[str], *, subjects: int = 40, captures: int = 14, seed: int = 0, scenes: bool = False
) -> Path:
    """Write a data set and return the path of its manifest.

    Each subject gives `captures` bona fide captures and as many attacks, whose types take turns. A capture is an
    aligned 128x128 crop in four channels or, with `scenes`, a whole 320x240 colour frame of a live face, a print or
    a replay. Files of an earlier simulation are replaced; if any other file is in the way, nothing is written.
    """
    if subjects < 1 or captures < 1 or seed < 0:
        raise InputError(
            f"Subjects and captures must be at least 1 and the seed at least 0; got {subjects}, {captures} and {seed}."
        )
    if (total := 2 * subjects * captures) > MAX_CAPTURES:
        raise LimitError(f"That makes {total:,} captures, and the limit is {MAX_CAPTURES:,}. Ask for fewer.")
    folder = Path(folder)
    types = ["print", "replay"] if scenes else list(INSTRUMENTS)
    plans = [
        Counter([BONA_FIDE] * captures + [types[(subject * captures + turn) % len(types)] for turn in range(captures)])
        for subject in range(subjects)
    ]
    # The seed is in the name because another seed makes other people.
    samples = [
        _sample(folder, f"sim{seed}-{subject:03}", category, take, scenes)
        for subject, counts in enumerate(plans)
        for category, count in counts.items()
        for take in range(count)
    ]
    manifest = folder / "manifest.csv"
    for path in [manifest, *(path for sample in samples for path in sample.files.values())]:
        if os.path.lexists(path) and not _is_simulated(path):
            raise InputError(f"{path} is not as a simulation left it, so it is kept. Choose another folder.")

    recorded = chain.from_iterable(
        record_subject(seed, subject, counts, scenes=scenes) for subject, counts in enumerate(plans)
    )
    for sample, planes in track(zip(samples, recorded, strict=True), "Simulating", total):
        for channel, path in sample.files.items():
            _write_picture(path, planes[channel])
    write_manifest(manifest, samples)
    return manifest


def _sample(folder: Path, subject: str, category: str, take: int, scenes: bool) -> Sample:
    channels = CHANNELS[:1] if scenes else CHANNELS
    return Sample(
        {channel: folder / category / f"{subject}-{take:03}-{channel}.png" for channel in channels},
        bona_fide=category == BONA_FIDE,
        attack_type="" if category == BONA_FIDE else category,
        subject=subject,
        groups={"simulated": "yes"},
        aligned=not scenes,
    )


def _write_picture(path: Path, pixels: np.ndarray) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_text("Source", _MARK)
    with replacing(path) as partial:
        # Sensor noise holds no repeats worth searching for.
        Image.fromarray(pixels).save(partial, pnginfo=text, compress_type=zlib.Z_RLE)


def _is_simulated(path: Path) -> bool:
    """A picture says so itself. A manifest with a row or a column added has become the user's."""
    try:
        if path.suffix == ".png":
            with Image.open(path, formats=["PNG"]) as picture:
                return picture.info.get("Source") == _MARK
        table = read_table(path, ["simulated"])
    except OSError, InputError:
        return False
    return set(table.columns) <= _OWN_COLUMNS and {row.get("simulated") for row in table.rows} == {"yes"}
