"""Scoring cropped samples with the deployed scorer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facepad.data import Sample
from facepad.data.crops import CroppedSample
from facepad.faces import Reason, as_picture
from facepad.metrics import Scores, column_of_group
from facepad.progress import track
from facepad.runtime import Model, Result
from facepad.runtime.decision import undetermined
from facepad.runtime.evidence import Sighting, pool
from facepad.threads import map_on_threads

FRAMES_AT_ONCE = 8


@dataclass(frozen=True)
class Scored:
    frames: Scores
    """A row for each picture and for each sampled frame of a video."""
    videos: Scores | None
    """A row for each video, pooled as `Model.check` pools it."""
    embeddings: np.ndarray | None
    """For the rows of `frames`; NaN where there is no score."""
    origins: list[tuple[CroppedSample, int]]

    def thumbnail(self, row: int) -> np.ndarray | None:
        """The first view of a row's face, in RGB."""
        item, position = self.origins[row]
        if position not in item.cut_positions:
            return None
        view = item.pixels(position)[0]
        return view if view.shape[-1] == 3 and len(item.sizes or ()) == 1 else as_picture(view[..., 0])


def score_samples(
    model: Model, cropped: Sequence[CroppedSample], *, embeddings: bool = False, jobs: int = -1
) -> Scored:
    """Score on `jobs` threads, which suits a model loaded with `threads=1`. An unreadable sample is a non-response."""
    wanted = ("score", "attack_scores", "embedding") if embeddings else ("score", "attack_scores")
    outputs = [name for name in wanted if name in model.outputs]
    judged = map_on_threads(lambda item: _judge(model, item, outputs), cropped, jobs)
    frames: list[tuple[Sample, Result, str]] = []
    videos: list[tuple[Sample, Result, str]] = []
    origins: list[tuple[CroppedSample, int]] = []
    vectors: dict[int, np.ndarray] = {}
    for item, (results, embedded) in zip(cropped, track(judged, "Scoring", len(cropped)), strict=True):
        vectors |= {len(frames) + position: vector for position, vector in embedded.items()}
        numbers = [str(frame.index) if item.is_video else "" for frame in item.frames] or [""]
        frames += [(item.sample, result, number) for result, number in zip(results, numbers, strict=True)]
        origins += [(item, position) for position in range(len(results))]
        if item.is_video:
            sightings = [Sighting(result, frame.step) for result, frame in zip(results, item.frames, strict=False)]
            videos.append((item.sample, pool(model.card, sightings), ""))
    matrix = None
    if vectors:
        matrix = np.full((len(frames), len(next(iter(vectors.values())))), np.nan, np.float32)
        matrix[list(vectors)] = list(vectors.values())
    families = model.card.attack_families
    return Scored(_as_scores(frames, families), _as_scores(videos, families) if videos else None, matrix, origins)


def _judge(model: Model, item: CroppedSample, outputs: list[str]) -> tuple[list[Result], dict[int, np.ndarray]]:
    if not item.frames:
        return [undetermined(model.card, Reason.UNREADABLE if item.error else Reason.TOO_FEW_FRAMES)], {}
    results = {place: undetermined(model.card, frame.reason) for place, frame in enumerate(item.frames) if frame.reason}
    usable = [position for position in range(len(item.frames)) if position not in results]
    embeddings: dict[int, np.ndarray] = {}
    for start in range(0, len(usable), FRAMES_AT_ONCE):
        positions = usable[start : start + FRAMES_AT_ONCE]
        values = model.infer(np.stack([item.pixels(position) for position in positions]), outputs)
        close = [item.frames[position].close for position in positions]
        results.update(zip(positions, model.verdicts(values, [None] * len(positions), close), strict=True))
        embeddings.update(zip(positions, values.get("embedding", ()), strict=False))
    return [results[position] for position in range(len(item.frames))], embeddings


def _as_scores(rows: Sequence[tuple[Sample, Result, str]], families: Sequence[str]) -> Scores:
    samples, results, frames = zip(*rows, strict=True) if rows else ((), (), ())
    columns = {"frame": frames, "reason": [result.reason or "" for result in results]}
    if families:
        columns["predicted_type"] = [result.attack_type or "" for result in results]
    branches = {name: np.array([result.attack_scores.get(name, np.nan) for result in results]) for name in families}
    return as_scores(samples, [result.score for result in results], columns, branches)


def as_scores(
    samples: Sequence[Sample],
    scores: Sequence[float | None],
    more_columns: Mapping[str, Sequence[str]],
    branch_scores: dict[str, np.ndarray] | None = None,
) -> Scores:
    """A row for each score, with the label, path, subject and groups of its sample."""
    groups = {name: sample.headings.get(name, name) for sample in samples for name in sample.groups}
    columns = {
        **{column_of_group(name): [sample.groups.get(name, "") for sample in samples] for name in groups},
        "path": [sample.name for sample in samples],
        "frame": more_columns["frame"],
        "subject": [sample.subject for sample in samples],
        **more_columns,
    }
    return Scores(
        np.array(scores, dtype=float),
        np.array([sample.bona_fide for sample in samples], dtype=bool),
        np.array([sample.attack_type for sample in samples], dtype=object),
        {name: np.array(values, dtype=object) for name, values in columns.items()},
        branch_scores or {},
        {column_of_group(name): heading for name, heading in groups.items()},
    )
