"""Existence: every case contains an activity."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from engine.arrays import Ints, Mask
from engine.formatting import quote_name
from engine.log.event_log import EventLog
from engine.mining.constraints.base import (
    MIN_CONFIDENCE,
    NO_EVENT,
    Constraint,
    Evaluation,
    Occurrences,
    TraceRule,
)
from engine.mining.constraints.discovery import DiscoverySample
from engine.mining.constraints.relations import may_lie_outside


class Existence(TraceRule, Constraint):
    template = "Every case must contain A"

    def describe_rule(self) -> str:
        return f"Every case must contain {quote_name(self.first)}"

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return np.ones(len(first.counts), bool), first.is_present

    def evaluate_log(self, log: EventLog) -> Evaluation:
        activated, violating, _, _ = self.check_cases(log)
        no_events = np.full(len(violating), NO_EVENT)
        return Evaluation(activated, violating, no_events, no_events, np.zeros_like(violating))

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        return pa.repeat(f"The case has no {quote_name(self.first)}.", len(first))

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        # Looser than the final test, which leaves incomplete cases undecided.
        yield from sample.rank_rules(map(cls, sample.activities), MIN_CONFIDENCE - 0.05)

    def find_unobservable(self, log: EventLog, cases: Ints, left_mask: Mask, right_mask: Mask) -> Mask:
        may_precede, may_follow = may_lie_outside(log, self.first, cases)
        return (left_mask & may_precede) | (right_mask & may_follow)
