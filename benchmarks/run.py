"""Print the speed table of docs/speed.md. Run it on an idle machine, with the `dev` extra installed.

python benchmarks/run.py [--pictures FOLDER] [--peer COMMAND] [PART ...]
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import checking
import cv2
import fitting
import methods
import networks
from inputs import Inputs
from timing import HEADER, Row, side_by_side

from facepad.runtime.modelfile import SHIPPED


def exported_networks(inputs: Inputs) -> Iterator[Row]:
    for name, pair in networks.comparisons().items():
        ours, theirs = side_by_side(*pair, 5)
        yield Row(f"{name}, int8", ours, "eager PyTorch", theirs, 0.5)


def for_each_model(part: Callable[[Inputs, str], Iterator[Row]]) -> Callable[[Inputs], Iterator[Row]]:
    return lambda inputs: (replace(row, work=f"{row.work}, `{name}`") for name in SHIPPED for row in part(inputs, name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="Which parts to run. Default: all.")
    parser.add_argument("--pictures", type=Path, help="A folder with 640x480 JPEGs of faces. Default: the example.")
    parser.add_argument("--peer", type=checking.Peer, help=checking.Peer.__doc__)
    arguments = parser.parse_args()
    parts: dict[str, Callable[[Inputs], Iterator[Row]]] = {
        "peer": for_each_model(partial(checking.against_the_peer, peer=arguments.peer)),
        "large": for_each_model(checking.large_picture),
        "folder": for_each_model(checking.folder),
        "start-up": for_each_model(checking.start_up),
        "growth": for_each_model(checking.growth),
        "adapt": for_each_model(checking.adapting),
        "descriptors": methods.descriptors,
        "networks": exported_networks,
        "epoch": fitting.second_epoch,
        "mccnn": fitting.mccnn,
        "rates": methods.error_rates,
    }
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}. Choose from {', '.join(parts)}.")
    cv2.setNumThreads(0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACEPAD_CACHE"] = scratch
        inputs = Inputs(Path(scratch), arguments.pictures)
        print(HEADER)
        for name in arguments.parts or parts:
            for row in parts[name](inputs):
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
