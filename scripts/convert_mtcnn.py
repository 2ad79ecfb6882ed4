"""Rebuild the three MTCNN graphs in src/facepad/models from the weights of the `mtcnn` package.

    pip install --no-deps mtcnn==1.0.0 lz4
    python scripts/convert_mtcnn.py

Each graph takes uint8 RGB pictures [N, H, W, 3] and gives `confidence`, `offsets` and, last stage only, `landmarks`.
"""

from importlib.metadata import distribution
from pathlib import Path

import joblib
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

MODELS = Path(__file__).parents[1] / "src" / "facepad" / "models"

# For each convolution, the pool after it as (size, padding). Keras pads "same" pools at the far edge only.
POOLS = {
    "pnet": [(2, "valid"), None, None],
    "rnet": [(3, "same"), (3, "valid"), None],
    "onet": [(3, "same"), (3, "valid"), (2, "valid"), None],
}
SIDES = {"pnet": 12, "rnet": 24, "onet": 48}


def prelu(x: Tensor, slopes: Tensor) -> Tensor:
    """PReLU as two depthwise convolutions, which ONNX Runtime vectorises. Its own PRelu took half of MTCNN's time."""
    slopes, channels = slopes.reshape(-1, 1, 1, 1), int(slopes.shape[0])
    return functional.conv2d(x, slopes, groups=channels) + functional.conv2d(x.relu(), 1 - slopes, groups=channels)


class Stage(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        file = distribution("mtcnn").locate_file(f"mtcnn/assets/weights/{name}.lz4")
        self.weights = [torch.from_numpy(np.array(array)) for array in joblib.load(file)]
        self.pools = POOLS[name]
        # ONNX Runtime's fast layout holds channels in blocks of 16, so the first layer gets empty ones to fill a block.
        empty = -len(self.weights[1]) % 16
        self.weights[:3] = [functional.pad(weight, (0, empty)) for weight in self.weights[:3]]
        self.weights[3] = functional.pad(self.weights[3], (0, 0, 0, empty))

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        weights = iter(self.weights)
        x = (pictures.permute(0, 3, 1, 2).float() - 127.5) / 128
        for pool in self.pools:
            x = functional.conv2d(x, next(weights).permute(3, 2, 0, 1), next(weights))
            x = prelu(x, next(weights).flatten())
            if pool is not None:
                x = functional.max_pool2d(x, pool[0], 2, ceil_mode=pool[1] == "same")
        rest = list(weights)
        if rest[0].ndim == 4:
            offsets, classes = (functional.conv2d(x, rest[i].permute(3, 2, 0, 1), rest[i + 1]) for i in (0, 2))
            return torch.sigmoid(classes[:, 1] - classes[:, 0]), offsets
        x = functional.prelu(x.permute(0, 3, 2, 1).flatten(1) @ rest[0] + rest[1], rest[2])
        *regressions, classes = (x @ rest[i] + rest[i + 1] for i in range(3, len(rest), 2))
        return torch.sigmoid(classes[:, 1] - classes[:, 0]), *regressions


def main() -> None:
    for name, side in SIDES.items():
        free_axes = {0: "batch", 1: "height", 2: "width"} if name == "pnet" else {0: "batch"}
        torch.onnx.export(
            Stage(name),
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            MODELS / f"mtcnn-{name}.onnx",
            input_names=["pictures"],
            output_names=["confidence", "offsets", "landmarks"][: 3 if name == "onet" else 2],
            dynamic_axes={"pictures": free_axes},
            opset_version=17,
            dynamo=False,
        )


if __name__ == "__main__":
    main()
