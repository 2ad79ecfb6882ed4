"""Rebuild the two networks of the quick detector from BlazeFace's.

    python scripts/build_quick_detector.py DATA full-range --steps 16000 --seed 1
    python scripts/build_quick_detector.py DATA mesh

They learn from the originals' answers on `captures`, `crowd` and `mixed`, so `cameras` and `phones` can measure them.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from bundled_folds import read_sets
from numpy.random import Generator
from quick_examples import Example, Picture, Teacher
from quick_networks import Pupil, QuickMesh, QuickScan, relative_error
from torch.utils.data import default_collate

from facepad.faces import BlazeFace
from facepad.faces.blazeface_networks import QUICK
from facepad.media import open_recording

LESSONS = {"full-range": (QuickScan, Teacher.scene), "mesh": (QuickMesh, Teacher.face)}
BATCH = 16
RATE, KEPT_RATE = 4e-3, 3e-3
"""The second is relative to the size of each tensor, since the kept layers have no batch norm."""
FRONT_ALONE = 0.1
"""The share of the steps in which the new layers learn by themselves. Their first outputs would undo the kept ones."""
MANY_PEOPLE = {"crowd": 12, "mixed": 12}
"""These sets show a new person in nearly every picture, and count as this many sources."""

logger = logging.getLogger("build")


def read_pictures(data: Path) -> tuple[list[Picture], np.ndarray]:
    """The pictures with a face, and how often to draw each."""
    detector, pictures, sources = BlazeFace(), [], []
    for sample in read_sets(data, "captures", *MANY_PEOPLE):
        picture = Picture.of(next(open_recording(sample.files).frames).planes["color"], detector)
        if picture.faces:
            pictures.append(picture)
            sources.append(sample.groups["source" if sample.groups["set"] == "captures" else "set"])
    sizes = Counter(sources)
    return pictures, np.array([MANY_PEOPLE.get(source, 1) / sizes[source] for source in sources])


def teach(pupil: Pupil, example: Callable[[Generator], Example], steps: int) -> None:
    rng, kept = np.random.default_rng(0), set(pupil.kept.parameters())
    groups = [{"params": [each for each in pupil.parameters() if each not in kept], "lr": RATE}]
    groups += [
        {"params": [each], "lr": KEPT_RATE * each.square().mean().sqrt().item()} for each in pupil.kept.parameters()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 1.4 * (1 - step / steps)))
    for step in range(steps):
        batch = default_collate([example(rng) for _ in range(BATCH)])
        start = pupil.start(batch["pictures"])
        losses = {"start": relative_error(start, batch[pupil.features[0]])}
        if step >= FRONT_ALONE * steps:
            losses |= pupil.losses(start, batch)
        optimiser.zero_grad()
        sum(losses.values()).backward()
        optimiser.step()
        schedule.step()
        if step % 200 == 0:
            logger.info("Step %d: %s", step, {name: round(loss.item(), 3) for name, loss in losses.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("network", choices=LESSONS)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="Default: the file in the package.")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logger.setLevel(logging.INFO)
    cv2.setNumThreads(0)
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)
    kind, lesson = LESSONS[arguments.network]
    pupil, teacher = kind(), Teacher(kind.network, kind.features, *read_pictures(arguments.data))
    teach(pupil, lambda rng: lesson(teacher, rng), arguments.steps)
    onnx.save(pupil.graph(), arguments.output or QUICK.file(kind.network))


if __name__ == "__main__":
    main()
