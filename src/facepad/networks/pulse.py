"""The pulse of a clip of faces: measured from skin colour as a target, and estimated by a recurrent branch."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_LSTM_UNITS = 100


def spectrum(signals: Tensor) -> Tensor:
    """Fourier magnitudes [N, T // 2] of signals [N, T], without the constant term. ONNX export has no FFT."""
    frames = int(signals.shape[1])
    angles = 2 * math.pi / frames * torch.outer(torch.arange(frames), torch.arange(1, frames // 2 + 1))
    angles = angles.to(signals.device)
    real, imaginary = ((signals[:, :, None] * wave).sum(1) for wave in (angles.cos(), angles.sin()))
    return (real.square() + imaginary.square() + 1e-20).sqrt()


def measured_pulse(clips: Tensor, landmarks: np.ndarray) -> Tensor:
    """The unit-norm spectrum of the forehead's chrominance signal, for RGB clips [N, T, 3, S, S]."""
    (left, eye_row), (right, _) = np.sort(landmarks[:2], 0) * clips.shape[-1]
    top = max(0, int(eye_row - 0.5 * (right - left)))
    bottom = max(top + 1, int(eye_row - 0.25 * (right - left)))
    colors = clips[..., top:bottom, int(left) : int(right) + 1].float().mean((3, 4))
    red, green, blue = (colors / colors.mean(1, keepdim=True).clamp(min=1e-6) - 1).unbind(2)
    x, y = 3 * red - 2 * green, 1.5 * red + green - 1.5 * blue
    pulse = x - x.std(1, keepdim=True) / y.std(1, keepdim=True).clamp(min=1e-9) * y
    return functional.normalize(spectrum(pulse), dim=1)


class PulseBranch(nn.Module):
    """From a feature vector for each frame, [N, T, features], to a spectrum [N, T // 2]."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, _LSTM_UNITS, batch_first=True)
        self.linear = nn.Linear(_LSTM_UNITS, 1)

    def forward(self, frames: Tensor) -> Tensor:
        # A pulse changes a frame by less than bfloat16 resolves.
        with torch.autocast(frames.device.type, enabled=False):
            return spectrum(self.linear(self.lstm(frames.float())[0])[:, :, 0])
