"""The NUAA Imposter Database: bona fide "clients" and printed "imposters"."""

from collections.abc import Iterator

from facepad.data.importers.delivery import PICTURES, Delivery
from facepad.data.sample import Sample

_VERSIONS = ("raw", "face", "normalized")
_NAME = r"(client|imposter)(raw|face|normalized)/(\d+)/\d+_\d+_\d+_(\d+)_\d+"


def read(delivery: Delivery) -> Iterator[Sample]:
    pictures = list(delivery.files(_NAME, PICTURES))
    present = {name[2].lower() for _, name in pictures}
    version = min(present, key=_VERSIONS.index, default="")
    if len(present) > 1:
        delivery.result.notes.append(f"Took the {version} version. For another, name its folder as ROOT.")
    delivery.result.notes.append(
        "NUAA's own split shares subjects, so the manifest states none. The protocol 'nuaa' makes it and says so."
    )
    for file, name in pictures:
        if name[2].lower() == version:
            bona_fide = name[1].lower() == "client"
            attack_type, groups = "" if bona_fide else "print", {"session": name[4]}
            yield Sample(
                {"color": file}, bona_fide, attack_type, name[3], groups=groups, aligned=version == "normalized"
            )
