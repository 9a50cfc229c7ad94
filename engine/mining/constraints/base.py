"""The interfaces of a rule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa

from engine.arrays import Codes, Ints, Mask, create_empty_indices
from engine.log.event_log import EventLog

if TYPE_CHECKING:
    from engine.mining.constraints.discovery import DiscoverySample

NO_EVENT = -1
MIN_CONFIDENCE = 0.95
"""A rule nearly always holds if this fraction of the cases that activate it satisfy it."""
_NEVER = np.iinfo(np.int64).max


class Occurrences(NamedTuple):
    """One activity in each of a sequence of traces. Positions are comparable between activities."""

    first: Ints
    """Larger than every position if the activity is absent."""
    last: Ints
    """-1 if the activity is absent."""
    counts: Ints

    @classmethod
    def from_positions(cls, positions: Ints, traces: Codes | Ints, trace_count: int) -> Self:
        """``positions`` are ascending, and ``traces`` has the trace of each."""
        first, last = np.full(trace_count, _NEVER), np.full(trace_count, -1)
        first[traces[::-1]], last[traces] = positions[::-1], positions
        return cls(first, last, np.bincount(traces, minlength=trace_count))

    @property
    def is_present(self) -> Mask:
        return self.counts > 0


class Support(NamedTuple):
    satisfied_count: int
    activated_count: int

    @property
    def violated_count(self) -> int:
        return self.activated_count - self.satisfied_count


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A constraint's result on a log. The events and ``measured`` are parallel to ``violating_cases``."""

    is_activated: Mask
    """The cases that activate the constraint."""
    violating_cases: Ints
    """The cases that violate it, ascending."""
    first_events: Ints
    """The event of the first activity that shows the violation, or ``NO_EVENT``."""
    second_events: Ints
    measured: Ints
    """The number of occurrences, or the microseconds, that is compared with the constraint's limit."""
    undecided: Ints = field(default_factory=create_empty_indices)
    """The cases with no violation so far that the log cannot clear."""


@dataclass(frozen=True)
class TraceRule(ABC):
    """A rule that depends only on the order of activities, so that it can be counted on variants."""

    first: str

    @property
    def activity_names(self) -> tuple[str, ...]:
        return (self.first,)

    @abstractmethod
    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        """Return which traces activate the rule, and which of those satisfy it."""

    def check_cases(self, log: EventLog) -> tuple[Mask, Ints, Occurrences, Occurrences]:
        """Return the activating cases, the violating ones, and the occurrences as event indices."""
        occurrences = [
            Occurrences.from_positions(events, log.case_of_event[events], log.case_count)
            for events in (find_events(log, name) for name in self.activity_names)
        ]
        activated, satisfied = self.check_traces(occurrences[0], occurrences[-1])
        return activated, np.flatnonzero(activated & ~satisfied), occurrences[0], occurrences[-1]


@dataclass(frozen=True)
class BinaryTraceRule(TraceRule):
    second: str

    @property
    def activity_names(self) -> tuple[str, ...]:
        return (self.first, self.second)


@dataclass(frozen=True)
class Constraint(ABC):
    """A rule that can be a control. Its fields are its parameters, named as in ``Control``."""

    first: str
    template: ClassVar[str]
    """The rule in terms of A and B, for the control editor."""
    undecided_reason: ClassVar[str] = "cut off by the extract"
    allows_equal_activities: ClassVar[bool] = False

    @property
    def limit_value(self) -> int:
        """What ``Outcome.measured`` is compared with."""
        return 0

    @abstractmethod
    def describe_rule(self) -> str: ...

    @abstractmethod
    def evaluate_log(self, log: EventLog) -> Evaluation:
        """Raise ``SettingsError`` if the log lacks a column or the times that the rule needs."""

    @abstractmethod
    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        """Return a sentence that cites source rows for each of these entries of an ``Evaluation``."""

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        """Yield the instances that nearly always hold in ``sample``, best first."""
        return iter(())

    def find_unobservable(self, log: EventLog, cases: Ints, left_mask: Mask, right_mask: Mask) -> Mask:
        """Return which violating ``cases`` might satisfy the rule with their events outside the extract.

        The masks mark those of ``cases`` that are left-censored and right-censored.
        """
        return np.zeros(len(cases), bool)


def find_events(log: EventLog, activity: str) -> Ints:
    return np.flatnonzero(log.activity_codes == log.activities.index(activity))


def get_cases(log: EventLog, events: Ints) -> Ints:
    return log.case_of_event[events].astype(np.int64)


def mark_cases(log: EventLog, events: Ints) -> Mask:
    return np.bincount(log.case_of_event[events], minlength=log.case_count) > 0
