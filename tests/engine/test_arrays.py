import numpy as np
import pytest

from engine import arrays


@pytest.mark.parametrize("runs", [0, 3, 7, 8, 21])
def test_repeating_in_pieces_gives_what_numpy_gives(runs, monkeypatch):
    monkeypatch.setattr(arrays, "_REPEAT_BATCH_SIZE", 7)
    values, lengths = np.random.default_rng(runs).integers(0, 4, (2, runs))
    assert arrays.repeat_values(values, lengths).tolist() == np.repeat(values, lengths).tolist()
