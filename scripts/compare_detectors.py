"""Count what the shipped detectors find in the pictures of some manifests, and in harder copies of their live ones.

python scripts/compare_detectors.py MANIFEST [MANIFEST ...]
"""

import argparse
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from facepad.data import read_samples
from facepad.faces import Cropper, Cropping, Face, View, open_detector, placement
from facepad.faces.resampling import Pyramid
from facepad.media import open_recording

DETECTORS = {name: open_detector(name) for name in ("mtcnn", "blazeface", "blazeface-quick")}
MEDICAL_MASK = np.array([-0.43 + 0.14j, 0.07j, 0.43 + 0.14j, 0.36 + 0.55j, 0.15 + 0.75j, -0.15 + 0.75j, -0.36 + 0.55j])
"""Its outline in face sides, from the point between the eyes."""
LEAST_SIDE = 80
EVERY = 10


def head(rgb: np.ndarray, face: Face, side: float, reach: float) -> np.ndarray:
    size = round(side * reach)
    return Pyramid(rgb).sample(placement(face, View(scale=reach), size), (size, size), oversample=2, extend=True)


def side_by_side(width: int, height: int, *heads: np.ndarray) -> np.ndarray:
    picture, left = np.full((height, width, 3), 120, np.uint8), 20
    for each in heads:
        picture[100 : 100 + len(each), left : left + len(each)] = each
        left += len(each) + 50
    return picture


def harder_copies(rgb: np.ndarray, face: Face) -> Iterator[tuple[str, np.ndarray, int]]:
    """Each trial's name, its picture, and the faces in it."""
    yield "A 48-pixel face in 640x480", side_by_side(640, 480, head(rgb, face, 48, 2)), 1
    yield "A 70-pixel face in 1080p", side_by_side(1920, 1080, head(rgb, face, 70, 2)), 1
    first = head(rgb, face, 150, 2)
    yield "A second face of half the size", side_by_side(640, 480, first, head(rgb, face, 75, 2)), 2
    yield "A second face, sideways", side_by_side(640, 480, first, np.rot90(head(rgb, face, 100, 2))), 2
    yield "Cropped to the face", head(rgb, face, 150, 1.05), 1
    yield "At 15% of the exposure", (rgb * 0.15).astype(np.uint8), 1
    left, right = face.landmarks[:2] @ (1, 1j)
    outline = (left + right) / 2 + MEDICAL_MASK * face.side * (right - left) / abs(right - left)
    corners = np.column_stack([outline.real, outline.imag]).astype(np.int32)
    yield "With a drawn medical mask", cv2.fillPoly(rgb.copy(), [corners], (150, 195, 225)), 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifests", nargs="+", type=Path)
    cv2.setNumThreads(1)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    seconds: dict[str, list[float]] = defaultdict(list)
    for manifest in parser.parse_args().manifests:
        for number, sample in enumerate(read_samples(manifest)):
            frame = next(open_recording(sample.files).frames)
            rgb, crops = frame.planes["color"], []
            for name, detector in DETECTORS.items():
                crops.append(Cropper(Cropping(channels=("gray",)), detector).crop(frame))
                group = f"{manifest.parent.name}, {'live' if sample.bona_fide else 'attacks'}"
                counts[group, name][str(crops[-1].reason or "usable")] += 1
                if rgb.shape[:2] == (480, 640) and number % EVERY == 0:
                    start = time.thread_time()
                    detector.detect(rgb)
                    seconds[name].append(time.thread_time() - start)
            face = None if any(crop.reason for crop in crops) else crops[0].face
            if sample.bona_fide and number % EVERY == 0 and face and face.side >= LEAST_SIDE:
                for trial, picture, faces in harder_copies(rgb, face):
                    for name, detector in DETECTORS.items():
                        counts[trial, name]["right" if len(detector.detect(picture)) == faces else "wrong"] += 1
    for (group, name), outcomes in sorted(counts.items()):
        print(f"{group}; {name}: {dict(outcomes.most_common())}")
    for name, times in seconds.items():
        print(f"{name}: median {1000 * statistics.median(times):.1f} ms on {len(times)} pictures of 640x480")


if __name__ == "__main__":
    main()
