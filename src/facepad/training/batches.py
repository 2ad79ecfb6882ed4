"""Batches of cached frames. Order and augmentation follow from the seed alone, whatever the number of processes."""

import multiprocessing
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from facepad.data import Sample
from facepad.data.crops import CroppedSample
from facepad.faces import Scene
from facepad.training.augmentation import jittered, mirrored
from facepad.training.own_augmentation import OwnAugmentation
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe
from facepad.vocabulary import attack_family


class Batch(NamedTuple):
    crops: Tensor
    """uint8 [N, V, S, S, P]."""
    bona_fide: Tensor
    family: Tensor
    variant: Tensor
    """Twice the frame's number, plus one if it is mirrored; -1 when it was changed in any other way."""


def network_input(crops: Tensor, channels_last: bool = True) -> Tensor:
    """uint8 [N, V, S, S, P] as float [N, V, P, S, S] from 0 to 1."""
    pictures = crops.permute(0, 1, 4, 2, 3).float() / 255
    return pictures if channels_last else pictures.contiguous()


Draw = tuple[int, tuple[int, ...] | None]
"""A frame's number, and the seed of its augmentation or None."""


class Frames(Dataset[tuple[np.ndarray, np.float32, int, int]]):
    """Without `pixels`, a frame that has a variant number is not read, and one black pixel stands for it."""

    def __init__(
        self, cropped: Sequence[CroppedSample], prepared: Prepared, recipe: Recipe, *, pixels: bool = True
    ) -> None:
        self._pixels = pixels
        self.rows = [(item, position) for item in cropped for position in item.cut_positions]
        self._cropping, self._families = prepared.cropping, prepared.families
        self._recipe = recipe
        self._bona_fide_rows = [
            (item, place) for item, place in self.rows if item.sample.bona_fide and not item.sample.aligned
        ]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, draw: Draw) -> tuple[np.ndarray, np.float32, int, int]:
        number, seed = draw
        item, position = self.rows[number]
        bona_fide, family = item.sample.bona_fide, self._family(item.sample)
        augment = "none" if seed is None else self._recipe.training.augment
        rng = np.random.default_rng(seed or 0)
        variant = -1
        if seed is not None and self._recipe.training.has_own_augmentation:
            crops = self._own_augmentation(item.pixels(position), rng)
        elif augment == "capture" and not item.sample.aligned:
            from facepad.augmentation.capture import augment as augment_capture

            def other_scene() -> Scene:
                other, other_position = self._bona_fide_rows[rng.integers(len(self._bona_fide_rows))]
                return other.scene(other_position)

            crops = augment_capture(item.scene(position), bona_fide, other_scene, self._cropping, rng)
        elif augment in ("none", "flip"):
            variant = 2 * number + (augment == "flip" and rng.random() < 0.5)
            crops = self.crops_of(variant) if self._pixels else np.zeros((1, 1, 1, 1), np.uint8)
        else:
            crops = jittered(self.crops_of(2 * number + (rng.random() < 0.5)), self._cropping.planes, rng)
        return crops, np.float32(bona_fide), self._families.index(family) if family in self._families else -1, variant

    @cached_property
    def _own_augmentation(self) -> OwnAugmentation:
        return OwnAugmentation(self._recipe)

    def crops_of(self, variant: int) -> np.ndarray:
        item, position = self.rows[variant // 2]
        return mirrored(item.pixels(position)) if variant % 2 else item.pixels(position)

    def balanced_chances(self, column: str) -> np.ndarray:
        """Each frame's chance to be drawn: half for each class and, within it, by the root of a group's size."""
        groups = [(item.sample.bona_fide, item.sample.value(column)) for item, _ in self.rows]
        sizes = Counter(groups)
        weights = np.array([sizes[group] for group in groups]) ** -0.5
        classes = np.array([int(bona_fide) for bona_fide, _ in groups])
        return weights / np.bincount(classes, weights)[classes] / 2

    def _family(self, sample: Sample) -> str:
        return "" if sample.bona_fide else attack_family(sample.attack_type, self._recipe.families)


def collate(rows: list[tuple[np.ndarray, np.float32, int, int]]) -> Batch:
    return Batch(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))


def load_batches(frames: Frames, draws: list[list[Draw]], workers: int, *, pin_memory: bool = False) -> Iterable[Batch]:
    """Loaded by that many processes beside this one, or by this one if it may not have children, as under Dask."""
    if not workers or multiprocessing.current_process().daemon:
        return DataLoader(frames, batch_sampler=draws, collate_fn=collate, pin_memory=pin_memory)
    return DataLoader(
        frames,
        batch_sampler=draws,
        collate_fn=collate,
        pin_memory=pin_memory,
        num_workers=workers,
        # In a joblib worker the default is loky's, whose processes PyTorch cannot start. The loaders never use the GPU.
        multiprocessing_context="fork" if sys.platform == "linux" else "spawn",
    )


def training_draws(
    count: int, steps: int, batch_size: int, seed: int, epoch: int, chances: np.ndarray | None = None
) -> Iterator[list[Draw]]:
    """Full batches of `count` frames, drawn by their `chances` or else from as many shuffled passes as it takes."""
    rng = np.random.default_rng((seed, epoch))
    if chances is None:
        order = np.concatenate([rng.permutation(count) for _ in range(-(-steps * batch_size // count))])
    else:
        order = rng.choice(count, steps * batch_size, p=chances)
    for start in range(0, steps * batch_size, batch_size):
        yield [(int(order[place]), (seed, epoch, place)) for place in range(start, start + batch_size)]


def dev_draws(count: int, limit: int, batch_size: int) -> list[list[Draw]]:
    """The same mixed batches every epoch: some losses weigh the classes within a batch."""
    order = np.random.default_rng(0).permutation(count)[:limit]
    return [[(int(number), None) for number in part] for part in np.array_split(order, -(-len(order) // batch_size))]
