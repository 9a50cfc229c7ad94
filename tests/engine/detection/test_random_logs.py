from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest

import engine
from engine.detection.methods import METHODS
from tests.support.audit import build_log, draw_cases


def detect_random_log(method, seed):
    """Detect on a subset of a log with one-event cases, blanks, tied times and censored cases."""
    random, log = Random(seed), build_log(draw_cases(seed))
    log = log.keep_events(np.array([random.random() < 0.9 for _ in range(log.event_count)]))
    segment, cutoff = random.choice([None, "amount"]), random.choice([-30, -2, 0])
    return engine.detect(log, method, segment=segment, cutoff=cutoff, attributes=("who",), cost_limit=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_each_flagged_case_has_a_reason_a_pattern_and_an_alignment(method, seed):
    result = detect_random_log(method, seed)
    cases, flagged = result.cases, np.flatnonzero(result.flagged).tolist()
    assert (cases.reason != "").equals(cases.flagged)
    assert sorted(case for pattern in result.patterns for case in pattern.cases) == flagged
    assert set(result.deviations.case_id) == set(cases.case_id[flagged])
    assert result.variants.flagged_cases.sum() == len(flagged)
    for case in flagged:
        assert tuple(move.actual for move in result.compare(case) if move.actual) == cases.trace[case]


@pytest.mark.parametrize("method", METHODS)
def test_threads_that_read_one_result_get_the_same_tables(method):
    expected = detect_random_log(method, 0).with_cutoff(-30).cases
    result = detect_random_log(method, 0).with_cutoff(-30)
    with ThreadPoolExecutor(4) as pool:
        tables = pool.map(result.build_case_table, [np.arange(len(expected))] * 4)
    assert all(table.equals(expected) for table in tables)
