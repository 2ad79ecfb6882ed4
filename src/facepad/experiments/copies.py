"""Keeping what a model has learnt from out of its test, as `facepad evaluate` does."""

from collections.abc import Callable
from dataclasses import replace

from facepad.data import Sample, Split
from facepad.data.splits import identity_of
from facepad.errors import InputError
from facepad.phrases import counted


def without_copies(fold: Split, digest_of: Callable[[Sample], str]) -> Split:
    """A copy under another name escapes the split, and shows that its subject is no stranger either."""
    learnt = set(map(digest_of, fold.train + fold.dev))
    met = {identity_of(sample) for sample in fold.eval if digest_of(sample) in learnt}
    unseen = [sample for sample in fold.eval if identity_of(sample) not in met]
    if not unseen:
        raise InputError(
            f"Fold {fold.name}: no sample is left for eval, since each one or its subject has a copy in train or dev. "
            "`facepad data inspect` lists the copies."
        )
    if left_out := len(fold.eval) - len(unseen):
        note = f"Eval leaves out {counted(left_out, 'sample')} whose file or subject has a copy in train or dev."
        return replace(fold, eval=unseen).noting(note)
    return fold
