"""Discounts the reorderings that concurrency explains.

Concurrent activities have more interleavings than a log can contain. An unseen interleaving is no deviation
if each pair of its activities occurs in that order often enough.
"""

import numpy as np

from engine.arrays import Codes, Floats, Ints, compute_offsets, concatenate_ranges
from engine.detection.scorers.control_flow.edit_operations import EditOperation
from engine.detection.scorers.control_flow.order_kernel import count_orders
from engine.detection.scorers.control_flow.repair_search import Repairs
from engine.detection.scorers.views import get_views
from engine.log.variants import Variants

MAX_ACTIVITIES = 1000
INTERLEAVING_WEIGHT = 0.1
"""P(unseen interleaving) / P(usual interleaving), divided by the support of its rarest pair."""


class ConcurrencyModel:
    def __init__(self, variants: Variants) -> None:
        self._variants = variants
        rank = np.argsort(np.argsort(-np.bincount(variants.codes), kind="stable"))
        self._rows = np.where(rank < MAX_ACTIVITIES, rank, -1).astype(np.int32)[variants.codes]
        size = min(len(rank), MAX_ACTIVITIES)
        self._order_counts, scratch = np.zeros((size, size)), np.zeros(size, np.int32)
        count_orders(*get_views(self._rows, variants.offsets, variants.counts, self._order_counts, scratch))

    def compute_discounts(self, repairs: Repairs, noise_level: float) -> Floats:
        """Return a factor on each variant's evidence. Support up to ``noise_level`` is due to deviations."""
        moved = np.flatnonzero(np.isin(repairs.operation, (EditOperation.MOVE, EditOperation.SWAP)))
        start, split = repairs.start[moved], repairs.split[moved]
        support = self._compute_min_support(moved, start, split, repairs.stop[moved])
        swap = repairs.operation[moved] == EditOperation.SWAP
        inner_support = self._compute_min_support(moved[swap], start[swap], start[swap] + 1, split[swap])
        support[swap] = np.minimum(support[swap], inner_support)
        discounts = np.ones(len(repairs.operation))
        gains = np.exp(np.minimum(repairs.gains[moved], 200))
        discounts[moved] = 1 / (1 + INTERLEAVING_WEIGHT * np.maximum(support - noise_level, 0) * gains)
        return discounts

    def _compute_min_support(self, variants: Ints, start: Codes, split: Codes, stop: Codes) -> Floats:
        """Return the least fraction of other cases with an event of start:split before one of split:stop."""
        width = (stop - split).astype(np.int64)
        pairs = (split - start) * width
        left, right = np.divmod(concatenate_ranges(np.zeros_like(pairs), pairs), np.repeat(width, pairs))
        offsets = self._variants.offsets[variants]
        first = self._rows[np.repeat(offsets + start, pairs) + left]
        second = self._rows[np.repeat(offsets + split, pairs) + right]
        forward = self._order_counts[first, second] - np.repeat(self._variants.counts[variants], pairs)
        total = forward + self._order_counts[second, first] + 1
        support = np.divide(forward, total, out=np.zeros(len(first)), where=(first >= 0) & (second >= 0))
        return np.minimum.reduceat(support, compute_offsets(pairs)[:-1])
