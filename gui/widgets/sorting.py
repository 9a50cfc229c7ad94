"""Stable sorting with nulls last, in Arrow, which releases the GIL."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints

_SAMPLE_SIZE = 2_000
_PIVOT_RANK = 10


def to_sort_keys(values: Any) -> pa.Array:
    keys = pa.array(values, from_pandas=True)
    return keys.cast(keys.type.value_type) if pa.types.is_dictionary(keys.type) else keys


def compute_order(keys: pa.Array, descending: bool) -> Ints:
    order = pc.array_sort_indices(keys, order="descending" if descending else "ascending")
    return np.asarray(order).view(np.int64)


def compute_partial_order(keys: pa.Array, descending: bool) -> Ints:
    """Return, in linear time, an order whose first 0.5% or so equals that of ``compute_order``."""
    sample = keys.take(np.arange(0, len(keys), max(len(keys) // _SAMPLE_SIZE, 1))).drop_null()
    if len(sample) <= _PIVOT_RANK:
        return compute_order(keys, descending)
    pivot = sample[compute_order(sample, descending)[_PIVOT_RANK]]
    is_before = np.asarray((pc.greater if descending else pc.less)(keys, pivot).fill_null(False))
    is_tied = np.asarray(pc.equal(keys, pivot).fill_null(False))
    top = np.flatnonzero(is_before)
    top = top[compute_order(keys.take(top), descending)]
    return np.concatenate([top, np.flatnonzero(is_tied), np.flatnonzero(~(is_before | is_tied))])
