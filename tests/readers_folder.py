"""The files that the manual takes its reader to have, all generated."""

import pickle
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import stand_ins
import torch
from conv_toy import conv_model
from safetensors.torch import load_file
from toys import jpeg, peer_classifier, write_video

from facepad.cli.demo import EXAMPLE
from facepad.data import read_samples, write_manifest


def furnish(folder, weights):
    """`weights` is the safetensors file that stands for a ResNet-50's."""
    for name in ("visitor.jpg", "src/facepad/examples/astronaut.jpg"):
        shutil.copy(EXAMPLE, stand_ins.touch(folder, [name]) / name)
    _add_sensors(folder / "visitor.jpg")
    for name in ("clip.mp4", "me.mp4"):
        write_video(folder / name, stand_ins.frames_of(name, True, 12))

    captures = _captures(folder / "captures", range(8))
    write_manifest(
        folder / "captures/manifest.csv",
        [replace(sample, groups={"camera": f"camera {int(sample.subject) % 2}"}) for sample in captures],
    )
    write_manifest(folder / "live-captures.csv", [sample for sample in captures if sample.bona_fide])
    _captures(folder / "new-captures", range(8, 11))
    for sample in _captures(folder / "rig", range(4)):
        _add_sensors(sample.files["color"])
    write_manifest(folder / "captures.csv", read_samples(folder / "rig"))

    for name in ("door.onnx", "mine.onnx"):
        conv_model().save(folder / name)
    peer_classifier(folder / "peer.onnx")
    shutil.copy(weights, folder / "resnet50.safetensors")
    tensors = load_file(weights)
    torch.save(tensors, folder / "resnet50_ft.pth")
    (folder / "resnet50_ft_weight.pkl").write_bytes(pickle.dumps({key: each.numpy() for key, each in tensors.items()}))

    (folder / "data").mkdir()
    stand_ins.wmca(folder, clients=(2, 4, 3, 1)).parent.rename(folder / "data/WMCA")
    stand_ins.siw_m(folder, videos_per_attack=1).parent.rename(folder / "data/SiW-M")
    stand_ins.mlfp(folder, subjects=2).unlink()
    stand_ins.smad(folder, videos_per_class=2).unlink()


def _captures(folder, subjects):
    for subject, (kind, take) in product(subjects, [("bona_fide", 0), ("bona_fide", 1), ("print", 0), ("replay", 0)]):
        name = f"{kind}/{subject}/{take}.jpg"
        (picture,) = stand_ins.frames_of(f"{folder.name}/{name}", kind == "bona_fide", 1)
        (stand_ins.touch(folder, [name]) / name).write_bytes(jpeg(picture))
    return read_samples(folder)


def _add_sensors(color):
    gray = cv2.imread(str(color), cv2.IMREAD_GRAYSCALE).astype(np.uint16)
    for channel, plane in (("depth", 900 - gray), ("infrared", 4 * gray + 50)):
        cv2.imwrite(f"{Path(color).with_suffix('')}_{channel}.png", plane)
