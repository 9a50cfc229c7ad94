"""Segregation of duties: two activities are performed by different people."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Codes, Ints, find_run_starts
from engine.errors import SettingsError
from engine.formatting import quote_name
from engine.log.event_log import EventLog
from engine.log.schema import AttributeColumn
from engine.mining.constraints.base import Constraint, Evaluation, Support, find_events, get_cases, mark_cases
from engine.mining.constraints.discovery import DiscoverySample, rank_candidates
from engine.mining.constraints.sentences import cite_events, concatenate_texts

_BLANK_NAMES = ("", "-", "none", "null", "unknown", "n/a", "#n/a")


@dataclass(frozen=True)
class Segregation(Constraint):
    second: str
    person: str | None = None
    template = "A and B must be done by different people (segregation of duties)"
    undecided_reason = "a person is blank"
    allows_equal_activities = True

    def describe_rule(self) -> str:
        first, second = quote_name(self.first), quote_name(self.second)
        subject = f"Repeats of {first}" if first == second else f"{first} and {second}"
        return f"{subject} must be done by different people{f' ({self.person})' if self.person else ''}"

    def evaluate_log(self, log: EventLog) -> Evaluation:
        people = _encode_people(_get_person_column(log, self.person))
        return self._find_conflicts(log, find_events(log, self.first), find_events(log, self.second), people)

    def _find_conflicts(self, log: EventLog, firsts: Ints, seconds: Ints, all_people: Codes) -> Evaluation:
        if is_repeat := self.first == self.second:
            events = firsts
            activated = np.bincount(log.case_of_event[events], minlength=log.case_count) > 1
        else:
            events = np.sort(np.concatenate([firsts, seconds]), kind="stable")
            activated = mark_cases(log, firsts) & mark_cases(log, seconds)
        events = events[activated[log.case_of_event[events]]]
        people = all_people[events]
        has_blank = mark_cases(log, events[people < 0])
        events, people = events[people >= 0], people[people >= 0]
        # Sorted by case and person, one person's events in a case are adjacent.
        keys = get_cases(log, events) * (people.max(initial=0) + 1) + people
        order = np.argsort(keys, kind="stable")
        events, keys = events[order], keys[order]
        is_other_duty = is_repeat | (np.diff(log.activity_codes[events]) != 0)
        conflicts = np.flatnonzero((np.diff(keys) == 0) & is_other_duty)
        conflicts = conflicts[find_run_starts(log.case_of_event[events[conflicts]])]
        earlier, later = events[conflicts], events[conflicts + 1]
        is_in_order = log.activity_codes[earlier] == log.activities.index(self.first)
        first, second = np.where(is_in_order, earlier, later), np.where(is_in_order, later, earlier)
        violating = get_cases(log, first)
        has_blank[violating] = False
        undecided = np.flatnonzero(has_blank)
        return Evaluation(activated, violating, first, second, np.zeros_like(violating), undecided)

    def explain_violations(self, log: EventLog, first: Ints, second: Ints, measured: Ints) -> pa.Array:
        column = _get_person_column(log, self.person)
        people = pa.array(column.categories.take(column.codes[first]))
        events = cite_events(log, self.first, first), " and ", cite_events(log, self.second, second)
        return concatenate_texts(people, " did both ", *events, ".")

    @classmethod
    def discover_candidates(cls, sample: DiscoverySample) -> Iterator[Self]:
        log = sample.log
        if not log.read_options.person:
            return
        people = _encode_people(_get_person_column(log, None))
        names = sorted(sample.activities, key=sample.mean_positions.__getitem__)
        events = {name: find_events(log, name) for name in names}
        supports = {}
        for first, second in combinations(events, 2):
            outcome = cls(first, second)._find_conflicts(log, events[first], events[second], people)
            tested_count = int(outcome.is_activated.sum()) - len(outcome.undecided)
            supports[cls(first, second)] = Support(tested_count - len(outcome.violating_cases), tested_count)
        yield from rank_candidates(supports)


def _get_person_column(log: EventLog, name: str | None) -> AttributeColumn:
    if not (name := name or log.read_options.person):
        raise SettingsError("No column is marked as the person. Choose one for this control.")
    return log.require_column(name)


def _encode_people(column: AttributeColumn) -> Codes:
    """Return a code for each event's person, or -1 for a blank. Letter case and spacing are ignored."""
    names = column.categories.str.replace("[\\s\u00a0]+", " ", regex=True).str.strip().str.lower()
    return np.append(np.where(names.isin(_BLANK_NAMES), -1, pd.factorize(names)[0]), -1).astype(np.int32)[
        column.codes
    ]
