"""The evidence for an unusual person or value, and its wording."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.caching import cached_method
from engine.detection.deviation import DeviationKey, DeviationKind
from engine.detection.explanations.statement import Statement, estimate_probability
from engine.log.event_log import EventLog

_RARE_FRACTION = 0.005
"""A value with at most this fraction of an activity's events needs no context."""
_NEIGHBOUR_NAMES = {-1: "previous step's ", 0: "", 1: "next step's "}
_PERSON = "person"


class _Context(NamedTuple):
    """The value of ``attribute``, ``shift`` events along in the same case."""

    attribute: str
    shift: int


@dataclass(frozen=True)
class ValueStatement(Statement):
    value: str
    context: _Context | None = None
    context_value: str = ""

    def format_topic(self) -> str:
        if self.key.subtype == _PERSON:
            return f"{self.key.activities[0]} is done by an unusual person"
        return f"{self.key.activities[0]} has an unusual {self.key.column}"

    def format_claim(self) -> str:
        return f"{self.format_topic()}: {self.value}"

    def format_evidence(self) -> str:
        verb, complement = ("are", "done by") if self.key.subtype == _PERSON else ("have", "the value")
        condition = ""
        if self.context:
            neighbour = _NEIGHBOUR_NAMES[self.context.shift]
            condition = f"where the {neighbour}{self.context.attribute} is {self.context_value}"
        frequency = self.format_frequency(verb, condition, f"{self.key.activities[0]} step")
        return f"{frequency} {complement} {self.value}"


class ValueEvidence:
    def __init__(self, log: EventLog, scored_attributes: tuple[str, ...]) -> None:
        self._log, self._scored_attributes = log, scored_attributes

    def build_statement(self, event: int, attribute: str) -> ValueStatement:
        """Count the value among its activity's events, narrowed to the context in which it is rarest."""
        log, column = self._log, self._log.attributes[attribute]
        activity, code = int(log.activity_codes[event]), int(column.codes[event])
        subtype = _PERSON if attribute == log.read_options.person else ""
        key = DeviationKey(DeviationKind.VALUE, subtype, (log.activities[activity],), attribute)
        count = int(self._count_values(activity, _Context(attribute, 0))[code + 1])
        value = column.get_text(event) or "(blank)"
        statement = ValueStatement(key, count, len(self._find_events(activity)), value)
        if estimate_probability(count, statement.total) <= _RARE_FRACTION:
            return statement
        contexts = [_Context(attribute, -1), _Context(attribute, 1)]
        contexts += [_Context(other, 0) for other in self._scored_attributes if other != attribute]
        candidates = [statement]
        for context in contexts:
            if (context_code := int(self._get_codes(np.array([event]), context)[0])) >= 0:
                count = self._count_contexts(activity, attribute, code, context)[context_code]
                total = int(self._count_values(activity, context)[context_code + 1])
                text = log.attributes[context.attribute].get_text(event + context.shift)
                candidates.append(ValueStatement(key, count, total, value, context, text))
        return min(candidates, key=lambda candidate: estimate_probability(candidate.count, candidate.total))

    @cached_method
    def _find_events(self, activity: int) -> Ints:
        return np.flatnonzero(self._log.activity_codes == activity)

    def _get_codes(self, events: Ints, context: _Context) -> Ints:
        """Return the context's code for each event; -1 where it is blank or outside the case."""
        log, neighbours = self._log, events + context.shift
        codes = log.attributes[context.attribute].codes.take(neighbours, mode="clip").astype(np.int64)
        if not context.shift:
            return codes
        cases = log.case_of_event[events]
        return np.where((neighbours >= log.offsets[cases]) & (neighbours < log.offsets[cases + 1]), codes, -1)

    @cached_method
    def _count_values(self, activity: int, context: _Context) -> Ints:
        return np.bincount(self._get_codes(self._find_events(activity), context) + 1)

    @cached_method
    def _count_contexts(self, activity: int, attribute: str, code: int, context: _Context) -> dict[int, int]:
        events = self._find_events(activity)
        events = events[self._log.attributes[attribute].codes[events] == code]
        codes, counts = np.unique_counts(self._get_codes(events, context))
        return dict(zip(codes.tolist(), counts.tolist(), strict=True))
