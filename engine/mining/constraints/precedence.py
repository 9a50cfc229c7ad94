"""Precedence: one activity occurs before the first occurrence of another."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, Mask
from engine.formatting import quote_name
from engine.log.event_log import EventLog
from engine.mining.constraints.base import NO_EVENT, BinaryTraceRule, Constraint, Evaluation, Occurrences
from engine.mining.constraints.discovery import DiscoverySample
from engine.mining.constraints.relations import may_lie_outside
from engine.mining.constraints.sentences import cite_events, concatenate_texts


class Precedence(BinaryTraceRule, Constraint):
    template = "A must come before B"

    def describe_rule(self) -> str:
        return f"{quote_name(self.first)} must come before {quote_name(self.second)}"

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return second.is_present, first.first < second.first

    def evaluate_log(self, log: EventLog) -> Evaluation:
        activated, violating, first, second = self.check_cases(log)
        late_events = np.where(first.is_present, first.first, NO_EVENT)[violating]
        return Evaluation(
            activated, violating, late_events, second.first[violating], np.zeros_like(violating)
        )

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        is_tied = log.timestamps is not None and log.get_instants(first) == log.get_instants(second)
        ending = pc.if_else(is_tied, ", going by row order: their times are equal.", ".")
        late = concatenate_texts(" came before ", cite_events(log, self.first, first), ending)
        cause = pc.if_else(first == NO_EVENT, f" was done with no {quote_name(self.first)}.", late)
        return concatenate_texts(cite_events(log, self.second, second), cause)

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        """Pair each activity with its nearest predecessor only; the other pairs follow by transitivity."""
        rules = []
        for second in sample.activities:
            if holding := sample.rank_rules(cls(first, second) for first in sample.activities):
                rules.append(max(holding, key=lambda rule: sample.mean_positions[rule.first]))
        yield from sample.rank_rules(rules)

    def find_unobservable(self, log: EventLog, cases: Ints, left_mask: Mask, right_mask: Mask) -> Mask:
        may_precede, _ = may_lie_outside(log, self.first, cases)
        return left_mask & may_precede
