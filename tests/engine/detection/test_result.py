from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.detection.methods import METHODS
from engine.log.schema import AttributeColumn

TRACES = ["abcde"] * 300 + ["acbde"] * 200 + ["abxyzde", "edcba"]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_flags_the_odd_cases_and_gives_reasons(method):
    result = engine.detect(engine.EventLog.from_traces(TRACES), method=method)
    cases = result.cases
    assert cases.case_id[cases.flagged].tolist() == ["501", "502"]
    assert (cases.reason != "").equals(cases.flagged)
    assert cases.cost[cases.flagged].min() > 2
    assert cases.trace[0] == tuple("abcde")
    assert sorted(case for pattern in result.patterns for case in pattern.cases) == [500, 501]
    assert result.model.fits("acbde") and not result.model.fits("edcba")
    assert result.variants.flagged.tolist() == [False, False, True, True]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("traces", [[], ["abc"], ["abc"] * 30, ["a"]])
def test_a_log_with_nothing_to_compare_flags_nothing(method, traces):
    result = engine.detect(engine.EventLog.from_traces(traces), method=method)
    assert result.cases.flagged.tolist() == [False] * len(traces)
    assert result.patterns == ()
    assert result.variants.cases.sum() == len(traces)


def test_cases_with_one_deviation_form_one_pattern():
    traces = ["abcde"] * 900 + ["abcdf"] * 900 + ["acde", "acdf", "acde", "abcdee"]
    first, second = engine.detect(engine.EventLog.from_traces(traces)).patterns
    assert (first.title, sorted(first.cases)) == ("b is missing before c", [1800, 1801, 1802])
    assert first.evidence == "1,801 of 1,804 cases with c have it first"
    assert second.title == "e is repeated"


def test_the_cutoff_moves_flags_and_costs_follow_the_model():
    result = engine.detect(engine.EventLog.from_traces(TRACES))
    strict = result.with_cutoff(result.scores.max())
    assert not strict.flagged.any() and strict.patterns == () and strict.inclusion_costs.max() == 0
    assert result.inclusion_costs.tolist() == [engine.inclusion_cost(result.model, trace) for trace in TRACES]


def test_segments_are_judged_apart():
    log = engine.EventLog.from_traces(["abc"] * 200 + ["axc"] * 200 + ["abc"])
    kinds = AttributeColumn.from_values("type", np.repeat(["goods"] * 200 + ["services"] * 201, 3))
    log = replace(log, attributes={"type": kinds})
    assert not engine.detect(log, attributes=()).flagged.any()
    result = engine.detect(log, attributes=(), segment="type")
    assert np.flatnonzero(result.flagged).tolist() == [400]
    assert "(type: services); only 1 of 201 cases" in result.get_reason(400)


@pytest.mark.parametrize("settings", [{"method": "guess"}, {"segment": "nope"}, {"attributes": ("nope",)}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(engine.SettingsError, match=r"guess|nope"):
        engine.detect(engine.EventLog.from_traces(["ab"]), **settings)


def test_the_cutoff_does_not_affect_a_method_without_one():
    result = engine.detect(engine.EventLog.from_traces(TRACES), "threshold")
    scores = [[pattern.score for pattern in each.patterns] for each in (result, result.with_cutoff(-5))]
    assert scores[0] == scores[1] != []
