"""The scope: a stack of filters, each applied to what the previous ones left."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
from msgspec import Struct

from engine.arrays import Mask, repeat_values
from engine.audit.conditions import Condition, describe_missing_activities
from engine.errors import validate_setting
from engine.formatting import format_list
from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod


class Timing(StrEnum):
    STARTED = "started"
    ENDED = "ended"
    CONTAINED = "started and ended"
    ACTIVE = "had a step"


class PeriodFilter(Struct, frozen=True, tag_field="kind", tag="period"):
    """Keeps whole cases, so that none appears truncated. Both days are included."""

    first_day: date
    last_day: date
    timing: Timing = Timing.STARTED

    def __post_init__(self) -> None:
        validate_setting("last_day", self.first_day <= self.last_day, "The period ends before it starts.")

    @property
    def description(self) -> str:
        return f"Cases that {self.timing} from {self.first_day} to {self.last_day}"

    def match_events(self, log: EventLog) -> Mask:
        timestamps, period = log.require_timestamps(), ExtractPeriod.from_days(self.first_day, self.last_day)
        if self.timing is Timing.ACTIVE:
            return repeat_values(log.find_cases_with(period.contains_times(timestamps)), log.case_lengths)
        matches = np.ones(log.case_count, bool)
        for extreme, ignored_by in ((np.minimum, Timing.ENDED), (np.maximum, Timing.STARTED)):
            if self.timing is not ignored_by:
                matches &= period.contains_times(extreme.reduceat(timestamps, log.offsets[:-1]))
        return repeat_values(matches, log.case_lengths)

    def describe_missing(self, log: EventLog) -> str:
        return ""


class ValueFilter(Struct, frozen=True, tag_field="kind", tag="value"):
    condition: Condition

    @property
    def description(self) -> str:
        return f"Cases where {self.condition.description}"

    def match_events(self, log: EventLog) -> Mask:
        return repeat_values(self.condition.match_cases(log), log.case_lengths)

    def describe_missing(self, log: EventLog) -> str:
        return self.condition.describe_missing_values(log)


class ActivityFilter(Struct, frozen=True, tag_field="kind", tag="activities"):
    """Keeps or removes the events of some activities. A case left with none is dropped."""

    activities: tuple[str, ...]
    keep: bool = True

    def __post_init__(self) -> None:
        validate_setting("activities", bool(self.activities), "Choose at least one activity.")

    @property
    def description(self) -> str:
        return f"{'Only the' if self.keep else 'All but the'} steps {format_list(self.activities, 'and')}"

    def match_events(self, log: EventLog) -> Mask:
        return (_match_activities(log, self.activities) == self.keep)[log.activity_codes]

    def describe_missing(self, log: EventLog) -> str:
        return describe_missing_activities(log, self.activities)


class EndpointFilter(Struct, frozen=True, tag_field="kind", tag="endpoints"):
    """Keeps cases by their first and last activity. An empty tuple allows any."""

    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        validate_setting("first", bool(self.first or self.last), "Choose a first step, a last step or both.")

    @property
    def description(self) -> str:
        ends = (("start", self.first), ("end", self.last))
        phrases = (f"{verb} with {format_list(names)}" for verb, names in ends if names)
        return f"Cases that {' and '.join(phrases)}"

    def match_events(self, log: EventLog) -> Mask:
        matches = np.ones(log.case_count, bool)
        for names, events in ((self.first, log.offsets[:-1]), (self.last, log.offsets[1:] - 1)):
            if names:
                matches &= _match_activities(log, names)[log.activity_codes[events]]
        return repeat_values(matches, log.case_lengths)

    def describe_missing(self, log: EventLog) -> str:
        return describe_missing_activities(log, self.first + self.last)


Filter = PeriodFilter | ValueFilter | ActivityFilter | EndpointFilter


@dataclass(frozen=True)
class Scope:
    filters: tuple[Filter, ...] = ()


def _match_activities(log: EventLog, names: tuple[str, ...]) -> Mask:
    selected = set(names)
    return np.array([name in selected for name in log.activities], bool)
