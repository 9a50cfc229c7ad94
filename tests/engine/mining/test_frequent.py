from random import Random

import numpy as np
import pytest

import engine
from engine.mining.frequent import MAX_PARTIAL_SIZE, compute_variant_costs, mine_frequent
from tests.support.mining import generate_related_traces

VARIANTS = engine.EventLog.from_traces(["abc"] * 6 + ["acb"] * 3 + ["abx"]).variants


@pytest.mark.parametrize(
    ("coverage", "size", "covered"), [(0, 3, 0.6), (0.6, 3, 0.6), (0.61, 5, 0.9), (1, 8, 1), (None, 8, 1)]
)
def test_variants_are_merged_until_they_reach_the_coverage(coverage, size, covered):
    model, fraction = mine_frequent(VARIANTS, VARIANTS.counts, coverage)
    assert (model.size, fraction) == (size, covered)


def test_variants_without_cases_are_excluded():
    model, fraction = mine_frequent(VARIANTS, np.array([0, 3, 0]), None)
    assert (str(model), fraction) == ("a c b", 1)


def test_without_any_cases_each_variant_costs_its_length():
    model, fraction = mine_frequent(VARIANTS, np.zeros(3, np.int64), None)
    assert (model.size, fraction) == (0, 0)
    assert compute_variant_costs(model, VARIANTS).tolist() == [3, 3, 3]


def test_model_of_many_variants_is_limited_in_size():
    random = Random(0)
    variants = engine.EventLog.from_traces(random.sample("abcdefghijklmnop", 8) for _ in range(200)).variants
    model, fraction = mine_frequent(variants, variants.counts, None)
    assert 8 < model.size <= MAX_PARTIAL_SIZE
    assert 0 < fraction < 1


def test_batch_costs_equal_individual_costs():
    traces = generate_related_traces(Random(3), "abcdefg", 120)
    model = engine.mine([trace for trace in traces[:8] if "a" not in trace] + ["bcde"])
    variants = engine.EventLog.from_traces(traces).variants
    expected = [
        engine.inclusion_cost(model, variants.get_activity_names(variant)) for variant in range(len(variants))
    ]
    assert compute_variant_costs(model, variants).tolist() == expected
