"""Train on live infrared and depth captures alone, then test left-out people as they are and with flattened depth.

python scripts/flattened_depth.py MANIFEST [--aligned] [--set KEY=VALUE ...]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from facepad.data import Split, read_samples
from facepad.data.protocols import make_folds
from facepad.faces.normalisation import has_reading
from facepad.media import open_recording
from facepad.training import load_recipe, train

SENSOR_NOISE = 1.0


def presentations(depth: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The capture, and two flat stand-ins that keep its outline and holes, as a cut-out print would."""
    read = has_reading(depth)
    grid = np.column_stack([*np.nonzero(read), np.ones(read.sum())])
    level, tilted = depth.copy(), depth.copy()
    level[read] = np.median(depth[read])
    tilted[read] = (grid @ np.linalg.lstsq(grid, depth[read])[0] + rng.normal(0, SENSOR_NOISE, len(grid))).round()
    return {"live": depth, "one depth": level, "tilted plane with noise": tilted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--aligned", action="store_true")
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    samples = [replace(sample, aligned=arguments.aligned) for sample in read_samples(arguments.manifest)]
    rng = np.random.default_rng(0)
    verdicts: dict[str, Counter[str]] = {}
    for fold in make_folds(samples, {"kind": "k-fold", "k": 4}, seed=0):
        model = train(load_recipe("one-class", arguments.set), Split(fold.train, fold.dev, [], fold.note))
        for sample in fold.eval:
            planes = next(open_recording(sample.files).frames).planes
            for name, depth in presentations(planes["depth"], rng).items():
                result = model.check({**planes, "depth": depth}, aligned=arguments.aligned)
                verdicts.setdefault(name, Counter())[str(result.reason or result.verdict)] += 1
    for name, counts in verdicts.items():
        print(f"{name}: {dict(counts)}")


if __name__ == "__main__":
    main()
