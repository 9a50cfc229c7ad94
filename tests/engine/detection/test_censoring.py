from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.detection.censoring import pad_censored_cases
from engine.detection.detector_output import DetectorOutput
from engine.detection.methods import METHODS
from engine.progress import no_progress

HOUR = np.timedelta64(3600_000_000, "us")


def build_extract(changed=None):
    """A case starts every 5 hours and takes a step every 10; the extract cuts through both ends."""
    traces = [(changed or {}).get(case, "abcdef") for case in range(400)]
    hours = np.concatenate([5 * case + 10 * np.arange(len(trace)) for case, trace in enumerate(traces)])
    log = replace(
        engine.EventLog.from_traces(traces), timestamps=np.datetime64("2025-01-01", "us") + hours * HOUR
    )
    return log.keep_events((hours >= 50) & (hours <= 1995))


@pytest.mark.parametrize("method", METHODS)
def test_censored_cases_are_listed_and_not_flagged(method):
    cases = engine.detect(build_extract(), method=method).cases
    assert cases.incomplete.equals(cases.steps < 6)
    assert cases.incomplete.sum() == 20
    assert not cases.flagged.any()


def test_censored_cases_are_flagged_on_request():
    cases = engine.detect(build_extract(), spare_incomplete=False).cases
    assert cases.flagged[cases.steps == 5].all()
    assert not cases.incomplete.any()


def test_a_case_that_stops_long_before_the_end_is_flagged():
    cases = engine.detect(build_extract({200: "abcde"})).cases
    assert cases.case_id[cases.flagged].tolist() == ["201"]
    assert not cases.incomplete[cases.flagged].any()


def test_a_censored_case_is_flagged_for_its_observed_events():
    cases = engine.detect(build_extract({395: "acdef"})).cases
    [case] = cases[cases.flagged].itertuples()
    assert (case.case_id, case.incomplete, case.trace) == ("396", True, ("a", "c", "d"))
    assert case.reason.startswith("b is missing before c;")
    assert "Also" not in case.reason


def test_removing_the_padding_can_be_cancelled_between_cases():
    log, requested_cases = build_extract(), []

    def get_edits(case):
        requested_cases.append(case)
        return ()

    def cancel_after_first_case(done, stage):
        if requested_cases:
            raise engine.Cancelled

    padded = pad_censored_cases(log, log.extract_period, no_progress)
    output = DetectorOutput(np.zeros(log.case_count), np.zeros(log.case_count, bool), get_edits)
    with pytest.raises(engine.Cancelled):
        padded.remove_padding(output, cancel_after_first_case)
    assert len(requested_cases) == 1


def test_inserting_the_padding_can_be_cancelled_between_columns(monkeypatch):
    log, padded_columns, insert = build_extract(), [], np.insert
    period = log.extract_period

    def record_insert(values, *arguments):
        padded_columns.append(values)
        return insert(values, *arguments)

    def cancel_after_first_column(done, stage):
        if padded_columns:
            raise engine.Cancelled

    monkeypatch.setattr(np, "insert", record_insert)
    with pytest.raises(engine.Cancelled):
        pad_censored_cases(log, period, cancel_after_first_column)
    assert len(padded_columns) == 1
