"""Depth maps to supervise with: 1 at a bona fide face's nearest point, 0 around it, and all 0 for an attack."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.networks.task import Targets

_TEMPLATE_NOTE = "Depth targets came from a face-shape template fitted to the landmarks, not from measured depth."
_MEASURED_NOTE = "Depth targets came from the depth channel, with a face-shape template in its holes."


def face_template(landmarks: np.ndarray, side: int) -> Tensor:
    """Half an ellipsoid with a nose, [side, side], around five landmarks given as (x, y) fractions of the side."""
    points = torch.tensor(landmarks, dtype=torch.float32)
    eyes, nose, mouth = points[:2].mean(0), points[2], points[3:].mean(0)
    eye_distance, eyes_to_mouth = torch.dist(points[0], points[1]), torch.dist(eyes, mouth)
    centers = (torch.arange(side) + 0.5) / side
    grid = torch.stack(torch.meshgrid(centers, centers, indexing="xy"), 2)
    from_middle = (grid - torch.lerp(eyes, mouth, 0.3)) / torch.stack([1.1 * eye_distance, 1.4 * eyes_to_mouth])
    from_nose = (grid - nose) / torch.stack([0.22 * eye_distance, 0.35 * eyes_to_mouth])
    head = (1 - from_middle.square().sum(2)).clamp(min=0).sqrt()
    depth = head * (1 + 0.35 * torch.exp(-from_nose.square().sum(2) / 2))
    return depth / depth.max().clamp(min=1e-6)


class FaceDepth(nn.Module):
    """Makes a batch's targets, [N, side, side], and notes where they came from."""

    def __init__(self, landmarks: np.ndarray, side: int) -> None:
        super().__init__()
        self.template = nn.Buffer(face_template(landmarks, side))
        # A buffer, so that the note is still true after training resumes from a checkpoint.
        self.measured = nn.Buffer(torch.tensor(False))

    @property
    def note(self) -> str:
        return _MEASURED_NOTE if self.measured else _TEMPLATE_NOTE

    def forward(self, targets: Targets) -> Tensor:
        shape = self.template if targets.depth is None else self._nearness(targets.depth)
        return targets.bona_fide.view(-1, 1, 1) * shape

    def _nearness(self, depth: Tensor) -> Tensor:
        """A depth crop holds distances, with 0 for holes. Stretch the face's own range to 1..0."""
        distance = functional.interpolate(depth[:, None].float(), self.template.shape, mode="nearest-exact")[:, 0]
        valid = (distance > 0) & (self.template > 0)
        nearest = distance.where(valid, 1).amin((1, 2), keepdim=True)
        farthest = distance.where(valid, 0).amax((1, 2), keepdim=True)
        valid &= farthest > nearest
        self.measured.logical_or_(valid.any())
        return torch.where(valid, (farthest - distance) / (farthest - nearest), self.template)
