import numpy as np
import pytest

from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.scorers import combined
from engine.detection.scorers.protocol import ScorerOutput
from tests.support.deviation import score_log


def test_odds_of_all_scorers_are_added_and_edits_are_ranked(monkeypatch):
    a, b = (TraceEdit(DeviationKind.VALUE, 0, 1, attribute=name) for name in "ab")
    first = ScorerOutput(np.array([2, 5, 0.4, 0.1]), lambda case: (a,), ("a",))
    second = ScorerOutput(np.array([3, 0.5, 0.8, 0]), lambda case: (b,), ("a", "b"))
    monkeypatch.setattr(combined, "SCORERS", (lambda *_: first, lambda *_: second))
    output = score_log(["x"] * 4)
    assert np.exp(output.scores) == pytest.approx([5, 5.5, 1.2, 0.1])
    assert output.flagged.tolist() == [True, True, True, False]
    assert list(map(output.get_edits, range(4))) == [(b, a), (a,), (b,), (a,)]
    assert output.attributes == ("a", "b")
