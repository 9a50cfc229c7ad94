"""Long traces and deep models."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

import engine
from engine.mining.tokens import JOIN, NEXT, OR
from tests.support.mining import create_empty_model, merge_traces

TRACE_LENGTH = 10_000


def test_long_cases_that_differ_a_little_cost_little():
    trace = Random(0).choices("abcdefgh", k=TRACE_LENGTH)
    changed = [*trace[:5000], "x", *trace[5001:]]
    model = engine.mine([trace])
    assert model.size == TRACE_LENGTH
    assert engine.inclusion_cost(model, changed) == 3
    assert model.merge(changed).fits(trace)


def test_unrelated_long_cases_both_fit():
    traces = [Random(seed).choices("abcdefgh", k=TRACE_LENGTH) for seed in range(2)]
    model = engine.mine(traces)
    assert all(model.fits(trace) for trace in traces)


def test_long_case_iterates_a_loop():
    model = merge_traces(["axyb"], create_empty_model("abxy", repeatable="xy"))
    inclusion = model.inclusion("a" + "xy" * (TRACE_LENGTH // 2) + "b")
    assert inclusion.cost == 2
    assert len(inclusion.path) > TRACE_LENGTH


def test_blocks_nested_deeper_than_pythons_stack():
    depth = 3000
    tokens = np.array([OR, 0] * depth + [NEXT, JOIN] * depth, np.int32)
    model = replace(create_empty_model("ab"), tokens=tokens)
    assert model.fits("a" * depth)
    assert not model.fits("a" * (depth + 1))
    assert model.inclusion("aab").cost == 3


def test_many_parallel_activities_all_fit():
    random = Random(0)
    activities = [f"step {number}" for number in range(40)]
    traces = [random.sample(activities, len(activities)) for _ in range(8)]
    model = engine.mine(traces)
    assert all(model.fits(trace) for trace in traces)


def test_cancelling_stops_the_miner_in_the_middle_of_a_trace():
    reports = []

    def cancel_later(done, stage):
        reports.append(done)
        if len(reports) == 2:
            raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        engine.mine([Random(seed).choices("abcdefgh", k=TRACE_LENGTH) for seed in range(2)], cancel_later)
