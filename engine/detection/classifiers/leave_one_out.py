"""Computes each candidate's inclusion cost in a model of all the other variants.

Mining a model for each of n candidates would take n² merges. The paper fixes no merge order, so the
candidates are split alternately into two partitions: one is merged, and that model is the base for every
candidate in the other, which is split again. That takes n log n merges. Partitions of up to
``MAX_PARTITION_SIZE`` candidates are not split, so a small log is always merged most frequent first.

A merge loses no trace, so a candidate that fits an intermediate model costs 0 and changes no later model.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.arrays import Ints, Mask
from engine.log.variants import Variants
from engine.mining.executor import MiningExecutor
from engine.mining.miner_kernel import Miner
from engine.mining.rewrite import Rewrite

MAX_PARTITION_SIZE = 32


class LeaveOneOut:
    """The first ``frequent_count`` variants are in every model; the candidates are among the rest."""

    def __init__(self, variants: Variants, repeatable: Mask, frequent_count: int) -> None:
        self._frequent_count = frequent_count
        self._max_depth = (max(len(variants) - frequent_count - 1, 0) // MAX_PARTITION_SIZE).bit_length()
        self._executor = MiningExecutor()
        self._miners = [
            Miner(None, repeatable, variants.codes, variants.offsets, self._executor.check_cancelled)
            for _ in range(2 if self._max_depth else 1)
        ]
        self._done = [0.0, 0.0]

    def find_rewrites(self, candidates: Ints, report: Callable[[float], None]) -> dict[int, Rewrite]:
        """Return the rewrite of each non-fitting candidate. ``report`` receives the fraction done."""
        self._done = [0.0, 0.0]
        tasks = [partial(self._run_worker, worker, candidates) for worker in range(len(self._miners))]
        results = self._executor.run_tasks(tasks, lambda: report(sum(self._done)))
        return {variant: rewrite for result in results for variant, rewrite in result.items()}

    def _run_worker(self, worker: int, candidates: Ints) -> dict[int, Rewrite]:
        miner = self._miners[worker]
        miner.roll_back(0)
        miner.merge_traces(np.arange(self._frequent_count, dtype=np.int64))
        if self._max_depth:
            return self._test_partition(worker, self._split_candidates(miner, candidates, 0, worker), 1)
        return self._test_partition(worker, candidates, 0)

    def _split_candidates(self, miner: Miner, candidates: Ints, depth: int, side: int) -> Ints:
        """Return the partition ``side`` of ``candidates``, and merge the other unless this one is empty."""
        is_inside = ((candidates - self._frequent_count) >> depth) & 1 == side
        if is_inside.any():
            miner.merge_traces(candidates[~is_inside])
        return candidates[is_inside]

    def _test_partition(self, worker: int, candidates: Ints, depth: int) -> dict[int, Rewrite]:
        miner = self._miners[worker]
        candidates = candidates[~miner.check_fit(candidates)]
        if depth >= self._max_depth or len(candidates) <= 1:
            rewrites = _test_in_order(miner, candidates)
            self._done[worker] += 0.5**depth
            return rewrites
        rewrites, version = {}, miner.version
        for side in range(2):
            partition = self._split_candidates(miner, candidates, depth, side)
            rewrites |= self._test_partition(worker, partition, depth + 1)
            miner.roll_back(version)
        return rewrites


def _test_in_order(miner: Miner, candidates: Ints) -> dict[int, Rewrite]:
    rewrites = {}
    for index, variant in enumerate(candidates.tolist()):
        candidate = candidates[index : index + 1]
        if index:
            miner.merge_traces(candidates[index - 1 : index])
        if miner.check_fit(candidate)[0]:
            continue
        version = miner.version
        miner.merge_traces(candidates[index + 1 :])
        # The model is empty if this is the only variant left.
        if not miner.check_fit(candidate)[0] and (tokens := miner.get_tokens()) is not None:
            rewrites[variant] = Rewrite.from_merge(miner, tokens, variant)
        miner.roll_back(version)
    return rewrites
