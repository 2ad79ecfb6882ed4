"""The datasets by name."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from facepad.data.importers import (
    casia_fasd,
    casia_surf,
    celeba_spoof,
    msu_mfsd,
    nuaa,
    oulu_npu,
    replay_attack,
    siw_m,
    siw_mv2,
    wmca,
)
from facepad.data.importers.delivery import Delivery, Imported
from facepad.data.manifest import write_manifest
from facepad.data.reading import read_samples
from facepad.data.sample import Sample
from facepad.errors import InputError
from facepad.phrases import listing
from facepad.vocabulary import as_word


@dataclass(frozen=True)
class Dataset:
    read: Callable[[Delivery], Iterable[Sample]]
    size: int
    """Samples in a complete copy."""
    example: str
    """A file that a copy holds."""
    option: str = ""
    """The optional field of `Delivery` that the importer reads."""


def _arranged_by_user(delivery: Delivery) -> list[Sample]:
    return read_samples(delivery.root)


DATASETS = {
    "wmca": Dataset(wmca.read_preprocessed, 1679, "preprocessed-face-station_CDIT/01.02.18/016_01_000_0_00.hdf5"),
    "wmca-raw": Dataset(wmca.read_raw, 1679, "face-station/01.02.18/016_01_000_0_00.h5", "markers"),
    "siw-m": Dataset(siw_m.read, 1628, "Live/Train/Live_1.mov"),
    "siw-mv2": Dataset(siw_mv2.read, 1700, "Spoof/Replay/Replay_1.mov", "lists"),
    "replay-attack": Dataset(
        replay_attack.read, 1200, "train/real/client001_session01_webcam_authenticate_adverse_1.mov"
    ),
    "msu-mfsd": Dataset(msu_mfsd.read, 280, "scene01/real/real_client001_laptop_SD_scene01.mov"),
    "oulu-npu": Dataset(oulu_npu.read, 4950, "Train_files/1_1_01_1.avi"),
    "casia-fasd": Dataset(casia_fasd.read, 600, "train_release/1/HR_1.avi"),
    "casia-surf": Dataset(casia_surf.read, 96584, "train_list.txt", "lists"),
    "celeba-spoof": Dataset(celeba_spoof.read, 561575, "Data/train/1/live/000001.jpg", "lists"),
    "nuaa": Dataset(nuaa.read, 12614, "ClientRaw/0001/0001_00_00_01_0.jpg"),
    "mlfp": Dataset(_arranged_by_user, 440, "manifest.csv"),
    "smad": Dataset(_arranged_by_user, 130, "manifest.csv"),
}


def import_samples(
    name: str,
    root: str | os.PathLike[str],
    manifest: str | os.PathLike[str],
    *,
    lists: Path | None = None,
    markers: Path | None = None,
) -> Imported:
    """Write the manifest of the dataset under `root`. Files that are missing or left out are in the result."""
    name = as_word(name).replace("_", "-")
    if name not in DATASETS:
        raise InputError(f"No dataset is called {name!r}. Choose one of: {', '.join(DATASETS)}.")
    dataset = DATASETS[name]
    for option, path in (("lists", lists), ("markers", markers)):
        if path and option != dataset.option:
            raise InputError(f"{name} has no use for --{option}. Leave it out.")
    for path in (Path(root), lists, markers):
        if path and not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    delivery = Delivery(Path(root).resolve(), Path(manifest), lists, markers)
    result = delivery.result
    group = {"dataset": name.removesuffix("-raw")}
    result.samples = [replace(sample, groups={**sample.groups, **group}) for sample in dataset.read(delivery)]
    if not result.samples:
        heading = f"{root} holds no usable sample of {name}. Name the folder that has files such as {dataset.example}."
        raise InputError(listing(heading, result.skipped, most=3))
    if len(result.samples) != dataset.size:
        result.notes.append(f"A complete copy has {dataset.size:,} samples, and this one {len(result.samples):,}.")
    write_manifest(manifest, result.samples)
    return result
