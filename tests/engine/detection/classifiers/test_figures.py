"""The classifiers against direct transcriptions of the paper's figures, which mine every model afresh."""

from collections import Counter
from math import ceil
from random import Random

import numpy as np
import pytest

import engine
from benchmarks.assessment_logs import generate_assessment_logs
from engine.detection.classifiers import leave_one_out
from engine.detection.classifiers.by_cost import run_iterative, run_threshold
from engine.detection.classifiers.sampling import MAX_DRAWS, draw_samples, run_sampling
from engine.mining.model import Model, find_repeatable_activities
from engine.progress import no_progress
from tests.support.mining import generate_related_traces, merge_traces


def generate_log(seed):
    traces = generate_related_traces(Random(seed), "abcdefg", 22, length=6)
    return engine.EventLog.from_traces(traces + traces[:3] * 4)


LOGS = [engine.EventLog.from_traces(log.traces) for log in generate_assessment_logs(2)]
LOGS += map(generate_log, range(6))


class ReferenceClassifiers:
    """The figures' lists T, F and C, and their miner. The paper leaves the merge order open."""

    def __init__(self, log, frequent_share=0.1):
        variants = log.variants
        self.empty_model = Model(variants.activities, find_repeatable_activities(variants, variants.counts))
        self.T = [variants.get_activity_names(variant) for variant in range(len(variants))]
        self.L = [self.T[variant] for variant in variants.variant_of_case]
        self.F = [t for t in self.T if self.L.count(t) / len(self.L) >= frequent_share]
        self.C = [t for t in self.T if t not in self.F]

    def compute_cost(self, t, C):
        """Return the inclusion cost of t in a model mined from C ∪ F − {t}."""
        others = sorted((u for u in C if u != t), key=lambda u: self.find_split_depth(t, u))
        return engine.inclusion_cost(merge_traces(self.F + others, self.empty_model), t)

    def find_split_depth(self, t, u):
        i, j, size, depth = self.C.index(t), self.C.index(u), len(self.C), 0
        while size > leave_one_out.MAX_PARTITION_SIZE and i % 2 == j % 2:
            i, j, size, depth = i // 2, j // 2, ceil(size / 2), depth + 1
        return depth

    def run_figure_4(self, get_sample):
        A = []
        for t in self.T:
            S = Counter(get_sample(t))
            M = merge_traces(sorted(S, key=lambda u: (-S[u], self.T.index(u))), self.empty_model)
            if not M.fits(t):
                A.append(t)
        return A

    def run_figure_5(self, limit):
        def select_costliest(C):
            return max(reversed(C), key=lambda t: self.compute_cost(t, C), default=None)

        A, C = {}, list(self.C)
        h = select_costliest(C)
        while h is not None and self.compute_cost(h, C) > limit:
            A[h] = self.compute_cost(h, C)
            C.remove(h)
            h = select_costliest(C)
        return A

    def run_figure_6(self, alpha):
        A = {}
        for t in self.C:
            c = self.compute_cost(t, self.C)
            if c > alpha:
                A[t] = c
        return A

    def get_flagged_costs(self, output):
        return {self.L[case]: output.costs[case] for case in np.flatnonzero(output.flagged)}


@pytest.fixture(params=[32, 3], ids=["in order", "partitioned"])
def partition_size(request, monkeypatch):
    monkeypatch.setattr(leave_one_out, "MAX_PARTITION_SIZE", request.param)


@pytest.mark.usefixtures("partition_size")
@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize(("limit", "fraction"), [(2, 0.1), (0, 0.5)])
def test_threshold_is_figure_6(log, limit, fraction):
    reference = ReferenceClassifiers(log, fraction)
    output = run_threshold(log, engine.DetectOptions(cost_limit=limit, frequent_share=fraction), no_progress)
    assert reference.get_flagged_costs(output) == reference.run_figure_6(limit)


@pytest.mark.usefixtures("partition_size")
@pytest.mark.parametrize("log", LOGS[:-3])
def test_iterative_is_figure_5(log):
    reference, output = ReferenceClassifiers(log), run_iterative(log, engine.DetectOptions(), no_progress)
    assert reference.get_flagged_costs(output) == reference.run_figure_5(2)


@pytest.mark.parametrize("log", LOGS[::2])
@pytest.mark.parametrize("fraction", [0.2, 0.5, 1])
def test_sampling_is_figure_4_and_scores_by_votes(log, fraction):
    reference, random = ReferenceClassifiers(log), np.random.default_rng(5)
    draws = []
    for _ in range(MAX_DRAWS):
        samples = {}
        for sample in draw_samples(log.variants, fraction, random):
            counts = sample.count_variants(len(reference.T))
            cases = [t for t, count in zip(reference.T, counts, strict=True) for _ in range(count)]
            samples |= {reference.T[variant]: cases for variant in sample.test_variants}
        for t, S in samples.items():
            assert len(S) == ceil(fraction * (len(reference.L) - 1))
            assert Counter(S) <= Counter(reference.L) - Counter([t])
        draws.append(reference.run_figure_4(samples.get))
    output = run_sampling(log, engine.DetectOptions(seed=5, sample_share=fraction), no_progress)
    assert set(reference.get_flagged_costs(output)) == set(draws[0])
    assert output.scores.tolist() == [sum(t in A for A in draws) / MAX_DRAWS for t in reference.L]


def test_other_case_of_a_variant_is_sampled_at_the_sample_rate():
    variants = engine.EventLog.from_traces(["ab"] * 19 + ["ba"] * 2).variants
    random = np.random.default_rng(0)
    samples = (sample for _ in range(1000) for sample in draw_samples(variants, 0.3, random))
    counts = [sample.count_variants(2)[1] for sample in samples if 1 in sample.test_variants]
    assert np.mean(counts) == pytest.approx(0.3, abs=0.04)
