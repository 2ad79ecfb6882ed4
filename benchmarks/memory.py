"""Print the peak memory of cropping and of training at two sizes of simulated data, as in docs/scaling.md.

python benchmarks/memory.py [--subjects N]

It needs the `train` extra, and exits with status 1 if ten times the samples take over 25% more memory.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import psutil

from facepad.data import Sample, read_samples, split_samples, write_manifest
from facepad.data.crops import crop_samples
from facepad.data.simulation import simulate
from facepad.training import load_recipe, train
from facepad.training.preparation import resolve_cropping

ALLOWED_GROWTH = 0.25
# Whole crops in every channel, so that keeping them in memory would show, before a network that is quick to train.
RECIPE = load_recipe(
    "mc-resnetpad",
    ["crop.size=128", "network.width=1", "training.epochs=1", "training.batch_size=8"],
)


def cropping(samples: list[Sample]) -> None:
    crop_samples(samples, resolve_cropping(RECIPE, samples), jobs=1)


def training(samples: list[Sample]) -> None:
    train(RECIPE, split_samples(samples), jobs=1)


def peak_megabytes(step: Callable[[list[Sample]], None], manifest: Path) -> float:
    """Of a new process that does this step alone."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_peak_bytes, (step, manifest)) / 1e6


def _peak_bytes(step: Callable[[list[Sample]], None], manifest: Path) -> int:
    step(read_samples(manifest))
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":
        # getrusage would report the parent's peak, if that is higher.
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=10, help="In the smaller set, with 28 samples each.")
    subjects = parser.parse_args().subjects
    with tempfile.TemporaryDirectory() as scratch:
        large, small = simulate(Path(scratch, "data"), subjects=10 * subjects), Path(scratch, "small.csv")
        samples = read_samples(large)
        write_manifest(small, samples[: len(samples) // 10])
        print(f"| Step | {len(samples) // 10:,} samples | {len(samples):,} samples | Growth |\n|---|---:|---:|---:|")
        growths = []
        # Training is measured on the crops that the step before it made.
        os.environ["FACEPAD_KEEP_CACHE"] = "1"
        for step in (cropping, training):
            peaks = []
            for manifest in (small, large):
                os.environ["FACEPAD_CACHE"] = str(Path(scratch, f"cache-{manifest.stem}"))
                peaks.append(peak_megabytes(step, manifest))
            growths.append(peaks[1] / peaks[0] - 1)
            print(f"| {step.__name__} | {peaks[0]:.0f} MB | {peaks[1]:.0f} MB | {growths[-1]:.1%} |", flush=True)
    sys.exit(max(growths) > ALLOWED_GROWTH)


if __name__ == "__main__":
    main()
