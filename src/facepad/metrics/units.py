"""Which rows belong together: the frames of a video, and the captures of a subject."""

import numpy as np

from facepad.metrics.scores import Scores, number_values


def video_numbers(scores: Scores) -> np.ndarray:
    """int [N], from 0. Rows share a number when path, subject and label agree; a row without a path is alone."""
    if "path" not in scores.columns:
        return np.arange(len(scores))
    keys = zip(scores.columns["path"], scores.column("subject"), scores.attack_type, strict=True)
    return number_values([key if key[0] else row for row, key in enumerate(keys)]).astype(np.intp)


def pool_videos(scores: Scores, own: Scores | None = None) -> Scores | None:
    """One row for each video or still. None if each has one already.

    A video's score is the scorer's own, where `own` has a row with its path, and else the mean of its scored frames.
    """
    videos = video_numbers(scores)
    first_rows = np.unique(videos, return_index=True)[1]
    if len(first_rows) == len(scores) and not own:
        return None
    totals = np.bincount(videos, np.nan_to_num(scores.score))
    counts = np.bincount(videos, scores.responded)
    pooled = np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)
    if own:
        given = dict(zip(own.column("path"), own.score, strict=True))
        pooled = np.array(list(map(given.get, scores.column("path")[first_rows], pooled, strict=True)))
    columns = {name: values[first_rows] for name, values in scores.columns.items() if name in ("path", "subject")}
    return Scores(pooled, scores.bona_fide[first_rows], scores.attack_type[first_rows], columns)


def independent_units(scores: Scores) -> tuple[np.ndarray, str]:
    """A number for each row's subject, else its video, else itself; and a plural noun for what was numbered."""
    units = video_numbers(scores)
    subjects = scores.column("subject")
    named = subjects != ""
    kinds = ["subjects"] if named.any() else []
    if not named.all():
        kinds.append("videos" if np.bincount(units[~named]).max() > 1 else "samples")
    units[named] = len(scores) + number_values(subjects[named].tolist()).astype(np.intp)
    return units, " and ".join(kinds)
