"""Sampling: a variant is flagged if it does not fit a model mined from a random sample of the cases."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints, Mask, compute_offsets
from engine.detection.classifiers.output import build_output
from engine.detection.detector_output import DetectorOutput, OnPartial
from engine.detection.options import DetectOptions
from engine.log.event_log import EventLog
from engine.log.variants import Variants
from engine.mining.executor import MiningExecutor
from engine.mining.miner_kernel import Miner
from engine.mining.model import find_repeatable_activities, order_by_frequency
from engine.mining.rewrite import Rewrite
from engine.progress import Progress, scale_progress

MAX_DRAWS = 5
"""The first draw decides the flags, as in the paper. All of them vote on the score."""
MAX_EXTRA_WORK = 300_000_000
"""The ``Miner.work`` allowed for the draws after the first. Logs with many variants get fewer draws."""


class Sample(NamedTuple):
    shuffled: Ints
    """The variant of each case of the log, in random order."""
    start: int
    size: int
    """The sample is ``size`` cases of ``shuffled`` from ``start``, wrapping around."""
    test_variants: Ints
    """The variants to test against the sample's model. Each has a case outside the sample."""

    def count_variants(self, variant_count: int) -> Ints:
        cases = self.shuffled.take(np.arange(self.start, self.start + self.size), mode="wrap")
        return np.bincount(cases, minlength=variant_count)


class SampleResult(NamedTuple):
    non_fitting: Ints
    rewrites: dict[int, Rewrite]
    work: int
    """``Miner.work``, which unlike elapsed time is deterministic."""


def run_sampling(
    log: EventLog, options: DetectOptions, progress: Progress, on_partial: OnPartial = None
) -> DetectorOutput:
    """Figure 4. The score is the fraction of draws whose model the variant does not fit."""
    variants = log.variants
    repeatable = find_repeatable_activities(variants, variants.counts)
    random = np.random.default_rng(options.seed)

    def run_draw(with_rewrites: bool, stage: Progress) -> list[SampleResult]:
        samples = []
        for sample in draw_samples(variants, options.sample_share, random):
            stage(0, "Drawing samples")
            samples.append(sample)
        return _evaluate_samples(variants, repeatable, samples, with_rewrites, stage)

    first_draw = run_draw(True, scale_progress(progress, 0, 0.6))
    extra_draws = min(MAX_DRAWS - 1, MAX_EXTRA_WORK // max(sum(result.work for result in first_draw), 1))
    results = list(first_draw)
    for start, stop in pairwise(np.linspace(0.6, 1, extra_draws + 1).tolist()):
        results += run_draw(False, scale_progress(progress, start, stop))
    votes = np.zeros(len(variants))
    for result in results:
        votes[result.non_fitting] += 1
    rewrites = {variant: rewrite for result in first_draw for variant, rewrite in result.rewrites.items()}
    return build_output(variants, repeatable, rewrites, rewrites, votes / (1 + extra_draws))


def _evaluate_samples(
    variants: Variants, repeatable: Mask, samples: list[Sample], with_rewrites: bool, progress: Progress
) -> list[SampleResult]:
    """Mine each sample, and test its ``test_variants`` against the model."""
    executor = MiningExecutor()
    progress_getters: list[Callable[[], float]] = [lambda: 0] * len(samples)

    def evaluate_sample(index: int) -> SampleResult:
        sample = samples[index]
        counts = sample.count_variants(len(variants))
        # A variant that is in the sample is merged, so it fits.
        absent = sample.test_variants[counts[sample.test_variants] == 0]
        order = order_by_frequency(counts) if len(absent) else absent
        miner = Miner(None, repeatable, variants.codes, variants.offsets, executor.check_cancelled)
        progress_getters[index] = lambda: miner.done_count / max(len(order), 1) / 2
        miner.merge_traces(order)
        progress_getters[index] = lambda: 0.5
        non_fitting, work = absent[~miner.check_fit(absent)], miner.work
        model = miner.copy_tokens()
        rewrites: dict[int, Rewrite] = {}
        progress_getters[index] = lambda: 0.5 + len(rewrites) / max(len(non_fitting), 1) / 2
        for variant in non_fitting.tolist() if with_rewrites else ():
            rewrites[variant] = Rewrite.from_merge(miner, model, variant)
        progress_getters[index] = lambda: 1
        return SampleResult(non_fitting, rewrites, work)

    def report_progress() -> None:
        done = sum(get_done() for get_done in progress_getters)
        progress(done / max(len(samples), 1), "Mining samples of the cases")

    tasks = [partial(evaluate_sample, index) for index in range(len(samples))]
    return executor.run_tasks(tasks, report_progress)


def draw_samples(variants: Variants, fraction: float, random: np.random.Generator) -> Iterator[Sample]:
    """Yield few samples, such that each variant has a random one that excludes one of its cases.

    The shuffled cases are split into blocks, and a variant's sample is the complement of its first case's
    block. So a ``fraction`` of 0.5 takes two samples. A log of one case yields none.
    """
    total = len(variants.variant_of_case)
    if total < 2:
        return
    size = ceil(fraction * (total - 1))
    block_size = total - size
    # Cases are taken variant by variant, so the order of the rows in the file does not matter.
    positions = random.permutation(total)
    shuffled = np.empty(total, np.int64)
    shuffled[positions] = np.repeat(np.arange(len(variants)), variants.counts)
    blocks = positions[compute_offsets(variants.counts)[:-1]] // block_size
    for index in np.unique(blocks).tolist():
        yield Sample(shuffled, (index + 1) * block_size, size, np.flatnonzero(blocks == index))
