import numpy as np
import pandas as pd
import pytest

from gui.widgets.sorting import compute_order, compute_partial_order, to_sort_keys


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("kind", ["distinct", "ties", "flags", "text", "mostly blank"])
def test_partial_order_is_prefix_of_full_order(kind, descending):
    numbers = np.random.default_rng(0).random(50_000)
    values = {
        "distinct": numbers,
        "ties": (numbers * 3).astype(int),
        "flags": numbers < 0.001,
        "text": pd.array(numbers.astype(str), dtype="str"),
        "mostly blank": np.where(numbers < 0.02, numbers, np.nan),
    }
    keys = to_sort_keys(values[kind])
    partial_order = compute_partial_order(keys, descending)
    assert partial_order[:50].tolist() == compute_order(keys, descending)[:50].tolist()
    assert np.array_equal(np.sort(partial_order), np.arange(50_000))
