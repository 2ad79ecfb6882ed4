"""Single samples that are worth a look, and how the attacks were named."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from facepad.files import short_names
from facepad.metrics import Scores
from facepad.metrics.units import video_numbers
from facepad.vocabulary import as_word

Thumbnail = Callable[[int], np.ndarray | None]
_SHOWN = 8
_MAX_NAMED_TYPES = 30


@dataclass(frozen=True)
class Example:
    name: str
    attack_type: str
    score: float
    accepted: bool
    picture: np.ndarray | None
    distance: float | None


class Examples:
    """Picks samples of one split, at most one from each video."""

    def __init__(self, scores: Scores, threshold: float, thumbnail: Thumbnail | None) -> None:
        self._scores, self._threshold, self._thumbnail = scores, threshold, thumbnail
        self._videos = video_numbers(scores)
        self._paths, self._frames = scores.column("path"), scores.column("frame")
        self._names = short_names(self._paths)

    def accepted_attacks(self) -> list[Example]:
        scores = self._scores
        return self._lowest(-scores.score, ~scores.bona_fide & (scores.score >= self._threshold))

    def rejected_bona_fide(self) -> list[Example]:
        scores = self._scores
        return self._lowest(scores.score, scores.bona_fide & (scores.score < self._threshold))

    def nearest_unseen(self, embeddings: np.ndarray, trained_types: Collection[str]) -> list[Example]:
        """Attacks of untrained types, by distance from the mean bona fide embedding over the median such distance."""
        scores, trained = self._scores, set(map(as_word, trained_types))
        usable = scores.responded & np.isfinite(embeddings).all(axis=1)
        unseen, cluster = np.zeros(len(scores), dtype=bool), usable & scores.bona_fide
        if not cluster.any():
            return []
        for name, rows in scores.rows_by_type.items():
            unseen[rows] = as_word(name) not in trained
        distances = np.linalg.norm(embeddings - embeddings[cluster].mean(axis=0), axis=1)
        distances /= np.median(distances[cluster]) or 1
        return self._lowest(distances, unseen & usable, distances)

    def _lowest(self, rank: np.ndarray, eligible: np.ndarray, distances: np.ndarray | None = None) -> list[Example]:
        rows = np.flatnonzero(eligible)
        rows = rows[rank[rows].argsort(kind="stable")]
        first_of_video = np.sort(np.unique(self._videos[rows], return_index=True)[1])
        return [self._example(row, distances) for row in rows[first_of_video[:_SHOWN]].tolist()]

    def _example(self, row: int, distances: np.ndarray | None) -> Example:
        name = self._names[self._paths[row]] or f"sample {row + 1}"
        score = float(self._scores.score[row])
        return Example(
            name=f"{name}, frame {self._frames[row]}" if self._frames[row] else name,
            attack_type=self._scores.attack_type[row],
            score=score,
            accepted=score >= self._threshold,
            picture=self._thumbnail(row) if self._thumbnail else None,
            distance=None if distances is None else float(distances[row]),
        )


def confusion_matrix(scores: Scores, threshold: float) -> tuple[list[str], dict[str, list[int]]] | None:
    """What was said, and for each true type how often. None unless attacks were given names."""
    named = scores.column("predicted_type")
    if not named.any() or len(set(named)) > _MAX_NAMED_TYPES:
        return None
    said = np.where(named == "", "unnamed attack", named)
    said[scores.score >= threshold] = "bona fide"
    said[~scores.responded] = "no score"
    answers = sorted(set(said), key=lambda answer: (answer != "bona fide", answer == "no score", answer))
    truths = {"bona fide": np.flatnonzero(scores.bona_fide), **scores.rows_by_type}
    tallies = {truth: Counter(said[rows]) for truth, rows in truths.items() if len(rows)}
    return answers, {truth: [tally[answer] for answer in answers] for truth, tally in tallies.items()}


def non_response_reasons(scores: Scores) -> dict[str, Counter[bool]]:
    """For each stated reason, how many bona fide samples (True) and attacks (False) got no score."""
    reasons: dict[str, Counter[bool]] = {}
    failed = ~scores.responded
    for reason, bona_fide in zip(scores.column("reason")[failed], scores.bona_fide[failed].tolist(), strict=True):
        reasons.setdefault(reason or "not stated", Counter())[bona_fide] += 1
    return reasons if set(reasons) != {"not stated"} else {}
