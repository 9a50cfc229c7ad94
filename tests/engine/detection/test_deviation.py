import gc
import weakref
from copy import replace
from dataclasses import dataclass

import numpy as np
import pytest

import engine
from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.run import run_audit
from engine.detection.detector_output import DetectorOutput, TraceEdit
from engine.detection.deviation import DeviationKey, DeviationKind
from engine.detection.explanations.statement import Statement
from engine.detection.methods import METHODS, Method
from engine.mining.constraints.rules import Rule
from tests.support.audit import build_purchase_cases, write_csv

ORDER = DeviationKind.ORDER


@pytest.fixture
def detect_edits(monkeypatch):
    """Detect with a method that flags the given traces, each with the given edits, after 500 normal cases."""

    def detect_edits(*edited_traces):
        def run_method(log, options, progress, on_partial):
            flagged = np.arange(log.case_count) >= 500
            return DetectorOutput(flagged * 1.0, flagged, lambda case: edited_traces[case - 500][1:])

        monkeypatch.setattr(engine, "run_method", run_method, raising=False)
        monkeypatch.setitem(METHODS, "sampling", Method("engine:run_method", (), ""))
        traces = ["abcdef"] * 500 + [trace for trace, *_ in edited_traces]
        return engine.detect(engine.EventLog.from_traces(traces), "sampling")

    return detect_edits


def test_one_activity_moved_by_different_distances_is_one_pattern(detect_edits):
    result = detect_edits(
        ("aebcdf", TraceEdit(ORDER, 1, 2, target=5)), ("abecdf", TraceEdit(ORDER, 2, 3, target=5))
    )
    [pattern] = result.patterns
    assert (pattern.title, len(pattern.cases)) == ("e comes before d, out of order", 2)
    assert str(pattern.key) == '["out of order", "early", ["e"]]'


def test_two_keys_with_one_claim_get_distinct_titles(detect_edits):
    result = detect_edits(
        ("adbcef", TraceEdit(ORDER, 1, 2, target=4)), ("abdecf", TraceEdit(ORDER, 4, 5, target=2))
    )
    assert [pattern.title for pattern in result.patterns] == [
        "d comes too early, out of order",
        "c comes too late, out of order",
    ]


def test_a_case_has_a_row_for_each_deviation_and_is_in_the_pattern_of_its_first(detect_edits):
    result = detect_edits(
        ("acdeff", TraceEdit(DeviationKind.MISSING, 1, 1, (1,)), TraceEdit(DeviationKind.REPEATED, 5, 6))
    )
    columns = ["case_id", "kind", "pattern", "flagged", "first_row", "last_row", "count", "total"]
    assert result.deviations[columns].to_numpy().tolist() == [
        ["501", "missing", "b is missing before c", True, 3001, 3002, 500, 501],
        ["501", "repeated", "f is repeated", True, 3006, 3006, 500, 501],
    ]
    assert ". Also: ".join(result.deviations.reason) == result.cases.reason[500]
    assert [pattern.kind for pattern in result.patterns] == ["missing"]


def test_a_scorer_can_supply_its_own_key_and_wording(detect_edits):
    @dataclass(frozen=True)
    class SlowStatement(Statement):
        def format_topic(self):
            return f"{self.key.activities[0]} is slow"

        format_claim = format_topic

        def format_evidence(self):
            return f"{self.format_frequency('take')} as long"

    statement = SlowStatement(DeviationKey(DeviationKind.VALUE, "wait", ("c",)), 1, 501)
    result = detect_edits(("abcdef", TraceEdit(DeviationKind.VALUE, 2, 3, statement=statement)))
    assert list(result.deviations.reason) == ["c is slow; only 1 of 501 cases takes as long"]


@pytest.mark.parametrize("method", METHODS)
def test_keys_are_equal_across_extracts_with_other_activity_codes(method):
    traces = ["bcdef"] * 300 + ["bcxyzdef"]
    results = [
        engine.detect(engine.EventLog.from_traces(each), method)
        for each in (traces, ["abcdef"] * 200 + traces)
    ]
    assert list(results[0].deviations.key) == list(results[1].deviations.key) != []


def test_controls_and_flags_share_one_table(tmp_path):
    log = engine.read_log(write_csv(tmp_path / "log.csv", build_purchase_cases()))
    control = Control(Rule.WITHIN, "Order", "Approve", delay=30)
    audit = run_audit(log, Plan(detection=engine.DetectOptions(attributes=()), controls=(control,)))
    assert audit.deviations[["case_id", "kind", "amount"]].to_numpy().tolist() == [
        ["PO-50", "control breach", 5000],
        ["PO-50", "missing", 5000],
    ]
    assert list(audit.deviations.key) == [str(pattern.key) for pattern in audit.patterns]
    assert list(audit.result.deviations)[:7] == [
        "case_id",
        "kind",
        "pattern",
        "score",
        "flagged",
        "amount",
        "reason",
    ]
    assert (
        control.deviation_key
        == Control(Rule.WITHIN, "Order", "Approve", max_count=7, delay=30.0).deviation_key
    )
    assert control.deviation_key != replace(control, delay=31).deviation_key


@pytest.mark.parametrize("method", METHODS)
def test_a_log_is_freed_without_the_garbage_collector(tmp_path, method):
    assert not gc.isenabled()
    log = engine.read_log(
        write_csv(tmp_path / "log.csv", build_purchase_cases({"open": [("Order", 2377.5)]}))
    )
    plan = Plan(detection=engine.DetectOptions(method), controls=(Control(Rule.CONTAINS, "Approve"),))
    audit = run_audit(log, plan)
    assert len(audit.deviations) and len(audit.result.cases)
    references = [weakref.ref(value) for value in (log, log.variants, audit.result.case_scores)]
    del log, audit
    assert [reference() for reference in references] == [None] * 3


def test_writing_the_reason_of_one_case_reports_progress_for_each_edit():
    normal, stages = [f"a{index}" for index in range(30)], []
    unusual = [name for index, activity in enumerate(normal) for name in (f"x{index}", activity)]
    log = engine.EventLog.from_traces([normal] * 20 + [unusual])
    result = engine.detect(log, "threshold", progress=lambda done, stage: stages.append(stage))
    assert stages.count("Writing the reasons") >= len(result.deviations) > 1
