"""Tasks and batches for the tests of the networks."""

import numpy as np
import torch

from facepad.networks import Targets, Task

RGB = ("red", "green", "blue")
FOUR_CHANNELS = ("gray", "depth", "infrared", "thermal")
LANDMARKS = np.array([[0.35, 0.4], [0.65, 0.4], [0.5, 0.55], [0.38, 0.7], [0.62, 0.7]])


def make_task(planes=RGB, views=1, clip=1, size=32, families=("mask", "print", "replay")):
    return Task(planes, views, clip, size, families, LANDMARKS)


def make_batch(task, family=(-1, -1, -1, 0, 1, 2), seed=0):
    """Random crops. A family of -1 stands for bona fide."""
    shape = (len(family), task.pictures, len(task.planes), task.size, task.size)
    crops = torch.rand(shape, generator=torch.Generator().manual_seed(seed))
    family = torch.tensor(family)
    return Targets((family < 0).float(), family, crops)


def has_gradient(module):
    return any(parameter.grad is not None and parameter.grad.any() for parameter in module.parameters())
