"""Small stand-ins for the licensed datasets: their layouts and names, with generated content that decodes.

Each builder writes a tree under `folder` and returns the manifest that `facepad data import` makes of it. Every face
is scikit-image's public-domain astronaut, and every "attack" a tint and a stripe pattern, so results mean nothing.
"""

import zlib
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import h5py
import numpy as np
import toys
from skimage.data import astronaut

from facepad.data import Sample, merge_samples, read_samples, write_manifest
from facepad.data.importers import import_samples

FRAMES = 6
# Bona fide, then glasses, fake head, paper, rigid and flexible mask, print and replay.
WMCA_INSTRUMENTS = ("0_00", "0_01", "1_01", "2_01", "2_08", "2_12", "2_18", "3_01", "4_01")
SIW_M_ATTACKS = (
    "Replay/Replay",
    "Paper/Paper",
    "Mask/HalfMask/Mask_Half",
    "Mask/SiliconeMask/Mask_Silicone",
    "Mask/TransparentMask/Mask_Trans",
    "Mask/PaperMask/Mask_Paper",
    "Mask/MannequinHead/Mask_Mann",
    "Makeup/Obfuscation/Makeup_Ob",
    "Makeup/Impersonation/Makeup_Im",
    "Makeup/Cosmetic/Makeup_Co",
    "Partial/FunnyeyeGlasses/Partial_Funnyeye",
    "Partial/PaperGlasses/Partial_Paperglass",
    "Partial/PaperCut/Partial_Eye",
)


def samples_of(people):
    """Samples without real files, from each subject's count of `bona_fide` and of each attack type."""
    return [
        Sample(
            {"color": Path(f"{subject}/{kind}/{take}")},
            kind == "bona_fide",
            kind.replace("bona_fide", ""),
            f"{subject}",
        )
        for subject, counts in enumerate(people)
        for kind, count in counts.items()
        for take in range(count)
    ]


def touch(root, names):
    """Empty files, for what reads names alone."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@cache
def _portrait():
    return astronaut()[16:240, 112:336]


def frames_of(name, bona_fide, count=FRAMES):
    """RGB frames [count, 224, 224, 3] that differ from those of any other name."""
    generator = np.random.default_rng(zlib.crc32(name.encode()))
    picture = _portrait() * generator.uniform(0.8, 1.0)
    if not bona_fide:
        picture = picture * (0.8, 0.85, 0.9) + 12 + 10 * np.sin(np.arange(224) * generator.uniform(1, 2))[:, None, None]
    picture = (picture + generator.normal(0, 2, (224, 224, 1))).clip(0, 255).astype(np.uint8)
    return np.array([np.roll(picture, step, axis=1) for step in range(count)])


def write_video(root, name, bona_fide):
    toys.write_video(touch(root, [name]) / name, frames_of(name, bona_fide))


def _imported(name, root):
    import_samples(name, root, root / "imported.csv")
    return root / "imported.csv"


def wmca(folder, clients=(2, 4, 5, 3, 6, 1, 8)):
    """The preprocessed release. By default three clients are in train, two in dev and two in eval."""
    root = folder / "wmca"
    for client, instrument in product(clients, WMCA_INSTRUMENTS):
        name = f"{client:03}_01_000_{instrument}"
        rgb = frames_of(name, instrument[0] == "0")[:, 40:168, 48:176].copy()
        gray = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in rgb]
        trees = {
            "RGB": [frame.transpose(2, 0, 1) for frame in rgb],
            "CDIT": [np.array([plane, cv2.blur(plane, (9, 9)), plane // 2, 255 - plane]) for plane in gray],
        }
        for tree, arrays in trees.items():
            place = f"preprocessed-face-station_{tree}/face-station/01.02.18/{name}.hdf5"
            with h5py.File(touch(root, [place]) / place, "w") as file:
                for number, array in enumerate(arrays):
                    file[f"Frame_{number}/array"] = array
    return _imported("wmca", root)


def siw_m(folder, videos_per_attack=3):
    root = folder / "siw-m"
    for number in range(1, 17):
        write_video(root, f"Live/{'Train' if number <= 12 else 'Test'}/Live_{number}.mov", True)
    for prefix, number in product(SIW_M_ATTACKS, range(1, videos_per_attack + 1)):
        write_video(root, f"{prefix}_{number}.mov", False)
    return _imported("siw-m", root)


def replay_attack_names(side, client):
    """The 4 bona fide videos and 20 attacks of a client."""
    shown = ("print_{}_highdef_photo", "mobile_{}_mobile_photo", "mobile_{}_mobile_video")
    shown += ("highdef_{}_highdef_photo", "highdef_{}_highdef_video")
    person = f"client{client:03}_session01"
    for light in ("controlled", "adverse"):
        yield from (f"{side}/real/{person}_webcam_authenticate_{light}_{take}.mov" for take in (1, 2))
        for support, attack in product(("fixed", "hand"), shown):
            yield f"{side}/attack/{support}/attack_{attack.format(person)}_{light}.mov"


def replay_attack(folder):
    root = folder / "replay-attack"
    for client, side in enumerate(("train", "train", "devel", "test"), 1):
        for name in replay_attack_names(side, client):
            if "/real/" in name or ("/fixed/" in name and "adverse" in name):
                write_video(root, name, "/real/" in name)
    return _imported("replay-attack", root)


def msu_mfsd_names(client):
    for camera, suffix in (("android", "mp4"), ("laptop", "mov")):
        yield f"scene01/real/real_client{client:03}_{camera}_SD_scene01.{suffix}"
        for device in ("ipad_video", "iphone_video", "printed_photo"):
            yield f"scene01/attack/attack_client{client:03}_{camera}_SD_{device}_scene01.{suffix}"


def msu_mfsd(folder, clients=(2, 3, 5, 6, 1)):
    root = folder / "msu-mfsd"
    for client in clients:
        for name in msu_mfsd_names(client):
            write_video(root, name, "/real/" in name)
    return _imported("msu-mfsd", root)


def mlfp(folder, subjects=8):
    root = folder / "mlfp"
    for subject, kind in product(range(1, subjects + 1), ("bona_fide", "print", "mask")):
        for take in range(2 if kind == "bona_fide" else 1):
            write_video(root, f"{kind}/{subject:02}/{take}.avi", kind == "bona_fide")
    return _imported("mlfp", root)


def smad(folder, videos_per_class=6):
    root = folder / "smad"
    for kind, number in product(("bona_fide", "silicone_mask"), range(videos_per_class)):
        write_video(root, f"{kind}/{number}.mp4", kind == "bona_fide")
    return _imported("smad", root)


def merged(path, *manifests):
    write_manifest(path, merge_samples(map(read_samples, manifests)))
    return path
