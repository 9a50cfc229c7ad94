"""The sample of a log on which constraints are discovered."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from engine.log.event_log import EventLog
from engine.mining.constraints.base import MIN_CONFIDENCE, Support, TraceRule
from engine.mining.variant_index import VariantIndex

MIN_CASE_COUNT = 20
_MAX_EVENTS = 300_000
_MAX_ACTIVITIES = 40


class DiscoverySample:
    """Evenly spaced cases, and their most frequent activities."""

    def __init__(self, log: EventLog) -> None:
        stride = -(-log.event_count // _MAX_EVENTS)
        self.log = log.keep_cases(np.arange(log.case_count) % stride == 0)
        self.index = VariantIndex(self.log.variants)
        counts = np.bincount(self.log.activity_codes)
        codes = np.argsort(-counts, kind="stable")[: min(_MAX_ACTIVITIES, np.count_nonzero(counts))]
        self.activities = [log.activities[code] for code in codes]

    @cached_property
    def mean_positions(self) -> dict[str, float]:
        """The mean position of each activity's first occurrence in its case."""
        positions = {}
        for name in self.activities:
            occurrences = self.index.get_occurrences(name)
            weights = self.log.variants.counts * occurrences.is_present
            in_trace = occurrences.first - self.index.boundaries[:-1]
            positions[name] = float(np.average(in_trace, weights=weights))
        return positions

    def rank_rules[T: TraceRule](self, rules: Iterable[T], min_confidence: float = MIN_CONFIDENCE) -> list[T]:
        return rank_candidates({rule: self.index.get_support(rule) for rule in rules}, min_confidence)


def rank_candidates[T](supports: dict[T, Support], min_confidence: float = MIN_CONFIDENCE) -> list[T]:
    """Return the candidates that hold well enough: those with violations first, then the most activated."""
    ranks = {
        candidate: (not support.violated_count, -support.activated_count)
        for candidate, support in supports.items()
        if support.activated_count >= MIN_CASE_COUNT
        and support.violated_count <= (1 - min_confidence) * support.activated_count
    }
    return sorted(ranks, key=ranks.__getitem__)
