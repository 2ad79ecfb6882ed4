"""Finding copies of a picture that were resized, saved again or taken a moment apart."""

from collections.abc import Sequence

import cv2
import numpy as np

# Of 256 bits.
_MOST_DIFFERING_BITS = 32
_NEIGHBOURS = 16


def perceptual_hash(gray: np.ndarray) -> np.ndarray:
    """Which of the 16x16 lowest frequencies of a square gray picture are above their median, as uint16 [16]."""
    low = cv2.dct(gray.astype(np.float32))[:16, :16]
    return np.packbits(low > np.median(low)).view(np.uint16)


def similar_groups(hashes: Sequence[np.ndarray]) -> list[list[int]]:
    """The positions of hashes that are linked by close pairs, for each group of two or more.

    Close hashes nearly always agree in one of their 16 words. So sorting by each word in turn brings them together,
    and each hash is compared with a few neighbours only.
    """
    if len(hashes) < 2:
        return []
    words = np.array(hashes)
    pairs = []
    for column in range(words.shape[1]):
        order = np.lexsort((words[:, column - 1], words[:, column]))
        ordered = words[order].view(np.uint64)
        for step in range(1, _NEIGHBOURS + 1):
            close = np.bitwise_count(ordered[step:] ^ ordered[:-step]).sum(axis=1) <= _MOST_DIFFERING_BITS
            pairs.append(np.array([order[step:][close], order[:-step][close]], np.int32))
    groups: dict[int, list[int]] = {}
    for position, group in enumerate(_first_linked(np.hstack(pairs), len(words)).tolist()):
        groups.setdefault(group, []).append(position)
    return [members for members in groups.values() if len(members) > 1]


def _first_linked(links: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` positions, the lowest that a chain of these links, [2, N], reaches."""
    first = np.arange(count)
    while (links := links[:, first[links[0]] != first[links[1]]]).size:
        np.minimum.at(first, first[links].max(axis=0), first[links].min(axis=0))
        while (first[first] != first).any():
            first = first[first]
    return first
