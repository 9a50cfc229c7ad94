"""Absence: an activity occurs at most a number of times."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from engine.arrays import Ints, Mask
from engine.formatting import format_count, quote_name
from engine.log.event_log import EventLog
from engine.mining.constraints.base import (
    NO_EVENT,
    Constraint,
    Evaluation,
    Occurrences,
    TraceRule,
    find_events,
)
from engine.mining.constraints.discovery import DiscoverySample
from engine.mining.constraints.sentences import cite_events, concatenate_texts


@dataclass(frozen=True)
class Absence(TraceRule, Constraint):
    max_count: int = 1
    template = "A may occur at most a number of times"

    @property
    def limit_value(self) -> int:
        return self.max_count

    def describe_rule(self) -> str:
        if not self.max_count:
            return f"{quote_name(self.first)} must not occur"
        limit = "once" if self.max_count == 1 else format_count(self.max_count, "time")
        return f"{quote_name(self.first)} may occur at most {limit}"

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return first.counts >= min(self.max_count, 1), first.counts <= self.max_count

    def evaluate_log(self, log: EventLog) -> Evaluation:
        activated, violating, occurrences, _ = self.check_cases(log)
        events = find_events(log, self.first)
        surplus_events = events[np.searchsorted(events, log.offsets[violating]) + self.max_count]
        no_events = np.full(len(violating), NO_EVENT)
        return Evaluation(activated, violating, surplus_events, no_events, occurrences.counts[violating])

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        if not self.max_count:
            return concatenate_texts(cite_events(log, self.first, first), " must not occur.")
        subject = f"{quote_name(self.first)} occurs "
        limit = f" times; the limit of {self.max_count:,} is passed at row "
        return concatenate_texts(subject, measured, limit, log.source_rows[first], ".")

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        yield from sample.rank_rules(map(cls, sample.activities))
