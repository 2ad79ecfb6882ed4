"""Write the manifests that the specs in this folder read: python manifests.py DATA OUTPUT.

DATA holds the folders captures, cameras, crowd and phones, each with a manifest.csv and a peers.csv, and depth.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

COLUMNS = ("path", "label", "attack_type", "subject", "source", "part", "minifasnet_score")
STEP = 3
"""Neighbouring frames of captures and depth are near-duplicates, so one in three is used."""

Row = dict[str, str]


def rows_of(folder: Path) -> list[Row]:
    """Of several faces in a picture, the label need not be that of the largest, so those pictures are left out."""
    with (folder / "peers.csv").open() as peers, (folder / "manifest.csv").open() as manifest:
        peer_of = {row["path"]: row for row in csv.DictReader(peers)}
        rows = [peer_of[row["path"]] | row for row in csv.DictReader(manifest)]
    single = [row for row in rows if row.get("one_face") != "0"]
    return [row | {"path": str(folder / row["path"]), "part": folder.name} for row in single]


def write(file: Path, rows: list[Row], columns: Sequence[str] = COLUMNS) -> None:
    with file.open("w", newline="") as output:
        writer = csv.DictWriter(output, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def main(data: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    cameras = rows_of(data / "cameras")
    tuning = sorted(folder.name for folder in (data / "cameras").iterdir() if folder.is_dir())[::2]
    halves = [row | {"part": "tuning" if row["source"] in tuning else "test"} for row in cameras]
    whole_scenes = [row for row in halves if not row["source"].startswith("crops-")]
    captures = rows_of(data / "captures")[::STEP]
    write(output / "cameras.csv", captures + whole_scenes)
    write(output / "crowd.csv", rows_of(data / "crowd"))
    write(output / "phones.csv", captures + whole_scenes + rows_of(data / "phones"))
    with (data / "depth/manifest.csv").open() as manifest:
        crops = [
            row | {"depth": str(data / "depth" / row["depth"]), "aligned": "yes"} for row in csv.DictReader(manifest)
        ]
    write(output / "depth.csv", crops[::STEP], list(crops[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
