"""Mines a model of a log's frequent variants, and computes each variant's inclusion cost in it."""

from functools import partial

import numpy as np

from engine.arrays import Ints
from engine.log.variants import Variants
from engine.mining.executor import WORKER_COUNT, MiningExecutor
from engine.mining.miner_kernel import Miner
from engine.mining.model import Model, mine_variants, order_by_frequency
from engine.progress import Progress, no_progress

MAX_COMPLETE_SIZE = 100
MAX_PARTIAL_SIZE = 60
"""The vertex limits for a model of all variants, and for a model of only the most frequent ones."""


def mine_frequent(
    variants: Variants, counts: Ints, coverage: float | None, progress: Progress = no_progress
) -> tuple[Model, float]:
    """Return a model of the most frequent variants, and the fraction of the cases that they cover.

    ``counts`` has each variant's number of cases. Variants are merged until they reach ``coverage`` or, if
    that is ``None``, up to the vertex limits. The most frequent variant is always merged.
    """
    order = order_by_frequency(counts)
    coverages = np.cumsum(counts[order]) / max(int(counts.sum()), 1)
    if coverage is None:
        model, merged_count = mine_variants(variants, counts, order, progress, MAX_COMPLETE_SIZE)
        if merged_count < len(order):
            model, merged_count = mine_variants(variants, counts, order, progress, MAX_PARTIAL_SIZE)
    else:
        order = order[: np.searchsorted(coverages, coverage) + 1]
        model, merged_count = mine_variants(variants, counts, order, progress)
    return model, float(coverages[merged_count - 1]) if merged_count else 0.0


def compute_variant_costs(model: Model, variants: Variants, progress: Progress = no_progress) -> Ints:
    """Return each variant's inclusion cost in ``model``."""
    model, recoded = model.encode_activities(variants.activities)
    codes = recoded[variants.codes]
    executor = MiningExecutor()
    miners = [
        Miner(model.tokens, model.repeatable, codes, variants.offsets, executor.check_cancelled)
        for _ in range(WORKER_COUNT)
    ]
    partitions = [np.arange(first, len(variants), WORKER_COUNT) for first in range(WORKER_COUNT)]

    def report_progress() -> None:
        done_count = sum(miner.done_count for miner in miners)
        progress(done_count / max(len(variants), 1), "Working out inclusion costs")

    tasks = [partial(miner.compute_costs, indices) for miner, indices in zip(miners, partitions, strict=True)]
    costs = np.zeros(len(variants), np.int64)
    costs[np.concatenate(partitions)] = np.concatenate(executor.run_tasks(tasks, report_progress))
    return costs
