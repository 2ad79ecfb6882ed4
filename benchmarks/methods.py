"""Descriptors and error rates, against the libraries that give the same values."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from inputs import Inputs
from sklearn.metrics import roc_curve
from timing import Row, in_turns, seconds, side_by_side

from facepad.data import Sample
from facepad.data.crops import crop_samples
from facepad.descriptors import describe
from facepad.faces import Cropping
from facepad.metrics import Rule, Scores, choose_threshold, rates

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import descriptor_oracles


def descriptors(inputs: Inputs) -> Iterator[Row]:
    samples = [Sample({"color": file}, True) for file in inputs.faces[:: len(inputs.faces) // 5 + 1]]
    for name, size, library, speed_up in [
        ("rdwt-haralick", 128, "PyWavelets and mahotas", 30),
        ("lbp", 64, "scikit-image", 3),
        ("mc-lbp", 128, "scikit-image", 3),
        ("multiscale-lbp", 64, "scikit-image", 3),
        ("lbp-hog", 64, "scikit-image", 3),
    ]:
        crops = [
            item.pixels(0)[None] for item in crop_samples(samples, Cropping(channels=("gray",), size=size), jobs=1)
        ]
        measures = [partial(seconds, function, name) for function in (describe, descriptor_oracles.describe)]
        in_turns(measures, crops[:1])
        ours, theirs = in_turns(measures, crops * (1 if name == "rdwt-haralick" else 20))
        yield Row(f"`{name}`, one {size} px plane", ours, library, theirs, 1 / speed_up)


def error_rates(inputs: Inputs) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    bona_fide = rng.random(10_000_000) < 0.5
    score = rng.normal(bona_fide * 2.0)
    types = np.array(["print", "replay"], dtype=object)[rng.integers(2, size=len(score))]

    def measure(count: int) -> None:
        scores = Scores(score[:count], bona_fide[:count], types[:count])
        rates(scores, choose_threshold(scores, Rule.parse("eer")))

    ours, theirs = side_by_side(partial(measure, len(score)), partial(roc_curve, bona_fide, score), 2)
    yield Row("Threshold and rates, 10 million scores", ours, "scikit-learn's `roc_curve`", theirs, 1)
    yield Row("The same", ours, "a tenth of it", in_turns([partial(seconds, measure)], [len(score) // 10] * 5)[0], 12)
