from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.accuracy import compute_best_f1
from engine import EventLog
from engine.detection.detector_output import repair_trace
from engine.detection.scorers.control_flow.edit_operations import EditOperation
from engine.detection.scorers.control_flow.edits import EditFinder

OPERATIONS = [EditOperation[name] for name in ("SKIP", "INSERT", "REPLACE", "MOVE", "SWAP")]


class RandomSearcher:
    """A fake searcher that returns random repairs and records the last trace it received."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.remaining = self.random.randint(1, 5)

    def find_best_repair(self, activities, thorough):
        self.trace = trace = list(activities)
        self.remaining -= 1
        if self.remaining < 0 or len(trace) < 3:
            return None
        start, split, stop = sorted(self.random.sample(range(len(trace) + 1), 3))
        operation = self.random.choice(OPERATIONS)
        inserts = operation in (EditOperation.SKIP, EditOperation.REPLACE)
        inserted = self.random.choices(range(6), k=2) if inserts else []
        return 9, 9, operation, start, start if operation is EditOperation.SKIP else stop, split, inserted


@pytest.mark.parametrize("batch", range(3))
def test_edits_reproduce_the_repaired_trace(batch):
    variants = EventLog.from_traces(["abcdefabcdef"]).variants
    for seed in range(500 * batch, 500 * batch + 500):
        searcher = RandomSearcher(seed)
        models = SimpleNamespace(folds=[0], create_searcher=lambda *_, searcher=searcher: searcher)
        edits = EditFinder(variants, models).get_edits(0, True)
        path = repair_trace(tuple(variants.codes[: variants.offsets[1]].tolist()), edits)
        assert [activity for activity, _ in path] == searcher.trace, seed


def test_best_threshold_cannot_split_a_tie():
    assert compute_best_f1(np.array([3.0, 1, 1, 0]), np.arange(4) < 2) == pytest.approx(0.8)
