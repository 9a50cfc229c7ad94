"""Limits on the time from one activity to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, find_run_starts
from engine.formatting import SECONDS_PER_UNIT, format_delay, quote_name
from engine.log.event_log import EventLog
from engine.mining.constraints.base import (
    MIN_CONFIDENCE,
    NO_EVENT,
    Constraint,
    Evaluation,
    find_events,
    get_cases,
    mark_cases,
)
from engine.mining.constraints.discovery import DiscoverySample
from engine.mining.constraints.precedence import Precedence
from engine.mining.constraints.sentences import cite_events, concatenate_texts, format_durations

Unit = Literal["days", "hours", "minutes", "seconds"]

_ROUND_LIMITS: tuple[tuple[int, Unit], ...] = (
    (1, "hours"),
    (8, "hours"),
    *((days, "days") for days in (1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 120, 180, 365)),
)
_SUGGESTED_QUANTILE = 0.99


@dataclass(frozen=True)
class DelayConstraint(Constraint):
    second: str
    delay: float
    unit: Unit

    @property
    def limit_value(self) -> int:
        return round(self.delay * SECONDS_PER_UNIT[self.unit] * 1_000_000)

    @property
    def counts_calendar_days(self) -> bool:
        return self.unit == "days" and float(self.delay).is_integer()

    def _measure_waits(self, log: EventLog, starts: Ints, ends: Ints) -> Ints:
        """Return the microseconds from ``starts`` to ``ends``; for ``NO_EVENT``, to the extract's end."""
        timestamps, is_open = log.require_timestamps(), ends == NO_EVENT
        start_times = timestamps[starts]
        end_times = np.where(is_open, log.require_period().end, timestamps[ends])
        if self.counts_calendar_days:
            waits = end_times.astype("M8[D]") - start_times.astype("M8[D]")
        else:
            elapsed = log.get_instants(ends) - log.get_instants(starts)
            waits = np.where(is_open, end_times - start_times, elapsed)
        return waits.astype("m8[us]").view(np.int64)


class MaxDelay(DelayConstraint):
    template = "B must follow within a time of A"
    undecided_reason = "not yet due when the log ends"

    def describe_rule(self) -> str:
        limit = format_delay(self.delay, self.unit)
        return f"{quote_name(self.second)} must follow within {limit} of {quote_name(self.first)}"

    def evaluate_log(self, log: EventLog) -> Evaluation:
        starts = find_events(log, self.first)
        ends = _find_nearest(log, starts, find_events(log, self.second), is_later=True)
        waits = self._measure_waits(log, starts, ends)
        worst = _find_worst(log, starts, waits - self.limit_value)
        violating, is_pending = get_cases(log, starts[worst]), mark_cases(log, starts[ends == NO_EVENT])
        is_pending[violating] = False
        activated, undecided = mark_cases(log, starts), np.flatnonzero(is_pending)
        return Evaluation(activated, violating, starts[worst], ends[worst], waits[worst], undecided)

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        start, wait = cite_events(log, self.first, first), format_durations(measured)
        late = concatenate_texts(cite_events(log, self.second, second), " came ", wait, " after ", start)
        absent = f"No {quote_name(self.second)} followed "
        never = concatenate_texts(absent, start, " in the ", wait, " until the log ends")
        excess = format_durations(measured - self.limit_value)
        limit = f" over the limit of {format_delay(self.delay, self.unit)}."
        return concatenate_texts(pc.if_else(second == NO_EVENT, never, late), ": ", excess, limit)

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        log = sample.log
        for rule in Precedence.discover_candidates(sample) if log.timestamps is not None else ():
            is_satisfied, violating, first, second = rule.check_cases(log)
            is_satisfied[violating] = False
            if is_satisfied.sum() >= MIN_CONFIDENCE * first.is_present.sum():
                starts, ends = first.first[is_satisfied], second.first[is_satisfied]
                waits = log.get_instants(ends) - log.get_instants(starts)
                seconds = np.quantile(waits / np.timedelta64(1, "s"), _SUGGESTED_QUANTILE)
                for delay, unit in _ROUND_LIMITS:
                    if 0 < seconds <= delay * SECONDS_PER_UNIT[unit]:
                        yield cls(rule.first, rule.second, delay, unit)
                        break


class MinDelay(DelayConstraint):
    template = "B must not come sooner than a time after A"
    allows_equal_activities = True

    def describe_rule(self) -> str:
        limit = format_delay(self.delay, self.unit)
        return f"{quote_name(self.second)} must not come sooner than {limit} after {quote_name(self.first)}"

    def evaluate_log(self, log: EventLog) -> Evaluation:
        ends = find_events(log, self.second)
        starts = _find_nearest(log, ends, find_events(log, self.first), is_later=False)
        starts, ends = starts[starts != NO_EVENT], ends[starts != NO_EVENT]
        waits = self._measure_waits(log, starts, ends)
        worst = _find_worst(log, ends, self.limit_value - waits)
        violating = get_cases(log, ends[worst])
        return Evaluation(mark_cases(log, ends), violating, starts[worst], ends[worst], waits[worst])

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        direction = pc.if_else(measured < 0, " before ", " after ")
        tie = "on the same day as " if self.counts_calendar_days else "at the same time as "
        gap = pc.if_else(measured == 0, tie, concatenate_texts(format_durations(np.abs(measured)), direction))
        events = cite_events(log, self.second, second), " came ", gap, cite_events(log, self.first, first)
        limit = f" short of {format_delay(self.delay, self.unit)}."
        return concatenate_texts(*events, ": ", format_durations(self.limit_value - measured), limit)


def _find_nearest(log: EventLog, events: Ints, targets: Ints, is_later: bool) -> Ints:
    """Return for each event the nearest of ``targets`` that is strictly later, or earlier, in its case."""
    indices = np.searchsorted(targets, events, "right") if is_later else np.searchsorted(targets, events) - 1
    nearest = np.append(targets, NO_EVENT)[indices]
    return np.where(log.case_of_event[nearest] == log.case_of_event[events], nearest, NO_EVENT)


def _find_worst(log: EventLog, events: Ints, excess: Ints) -> Ints:
    """Return for each case with a positive ``excess`` the index in ``events`` of its first largest one."""
    indices = np.flatnonzero(excess > 0)
    starts = find_run_starts(log.case_of_event[events[indices]])
    largest = np.repeat(np.maximum.reduceat(excess[indices], starts), np.diff(starts, append=len(indices)))
    indices = indices[excess[indices] == largest]
    return indices[find_run_starts(log.case_of_event[events[indices]])]
