"""Array types, and helpers for events stored as consecutive runs, one run a case."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Times = NDArray[np.datetime64]

_REPEAT_BATCH_SIZE = 50_000


def compute_offsets(lengths: NDArray[np.integer]) -> Ints:
    """Return each run's start index, followed by the total length."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def repeat_values[Scalar: np.generic](
    values: NDArray[Scalar], lengths: NDArray[np.integer]
) -> NDArray[Scalar]:
    """Call ``np.repeat`` in batches: it holds the GIL, which would freeze the window."""
    if len(values) <= _REPEAT_BATCH_SIZE:
        return np.repeat(values, lengths)
    offsets = compute_offsets(lengths)
    result = np.empty(offsets[-1], values.dtype)
    for start in range(0, len(values), _REPEAT_BATCH_SIZE):
        stop = min(start + _REPEAT_BATCH_SIZE, len(values))
        result[offsets[start] : offsets[stop]] = np.repeat(values[start:stop], lengths[start:stop])
    return result


def concatenate_ranges(starts: Ints, lengths: NDArray[np.integer]) -> Ints:
    """Return ``range(start, start + length)`` for each pair, concatenated."""
    offsets = compute_offsets(lengths)
    return repeat_values(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def find_run_starts(sorted_values: NDArray[np.integer]) -> Ints:
    """Return the index of the first of each run of equal, non-negative values."""
    return np.flatnonzero(np.diff(sorted_values, prepend=-1))


def create_empty_indices() -> Ints:
    return np.empty(0, np.int64)
