"""The evidence for a deviation in the order of activities.

For each kind, the simplest rule is sought that this case violates and most others satisfy. Where there is
none, as inside a loop, the evidence is the least probable n-gram that the deviation creates.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKey, DeviationKind
from engine.detection.explanations.control_flow_text import (
    CO_OCCURRENCE,
    EARLY,
    LATE,
    POSITION,
    ControlFlowStatement,
)
from engine.detection.explanations.statement import estimate_probability
from engine.log.variants import Trace
from engine.mining.constraints.absence import Absence
from engine.mining.constraints.base import TraceRule
from engine.mining.constraints.precedence import Precedence
from engine.mining.constraints.relations import NotCoExistence, RelativeOrder, Response
from engine.mining.variant_index import BOUNDARY, VariantIndex

_STRONG_VIOLATION_RATE = 0.02
"""A rule with at most this rate of violations is not compared with the n-gram."""
_MAX_VIOLATION_RATE = 0.25
"""Behaviour that is more frequent than this is no evidence."""
_SIMPLICITY_FACTOR = 2
"""Evidence on nearer or fewer activities is preferred unless it is this many times as frequent."""
_MAX_DISTANCE = 12
"""The number of events on each side of an edit that rules are tried on."""
_MAX_NGRAM_LENGTH = 4

type _Names = tuple[str, ...]


class _NGram(NamedTuple):
    codes: Trace
    case_count: int
    prefix_case_count: int

    @property
    def conditional_probability(self) -> float:
        return estimate_probability(self.case_count, self.prefix_case_count)


class EvidenceSearch:
    """The search for one edit in one variant."""

    def __init__(self, index: VariantIndex, variant: int, edit: TraceEdit) -> None:
        self._index, self._variant, self._edit = index, variant, edit
        self._codes = index.get_trace(variant)
        self._names = names = index.variants.activities
        self._trace = [names[code] for code in self._codes]
        self._expected = tuple(dict.fromkeys(names[code] for code in edit.activities))
        self._block = tuple(dict.fromkeys(self._trace[edit.start : edit.stop])) or self._expected
        self._subjects = self._block[:_MAX_DISTANCE]
        self._before = self._trace[: edit.start][::-1][:_MAX_DISTANCE]
        self._after = self._trace[edit.stop :][:_MAX_DISTANCE]

    def build_statement(self) -> ControlFlowStatement:
        match self._edit.kind:
            case DeviationKind.MISSING:
                precedence = self._select_rule(self._iter_precedences())
                rule = precedence or self._select_rule(self._iter_responses())
                return self._create_statement(rule, self._block)
            case DeviationKind.ORDER:
                return self._explain_order()
            case DeviationKind.REPEATED:
                return self._explain_repeat()
        return self._explain_unexpected()

    def _iter_precedences(self) -> Iterator[TraceRule]:
        for position, other in enumerate(self._after, self._edit.stop):
            earlier = set(self._trace[:position])
            for name in self._subjects:
                if name != other and earlier.isdisjoint((name, other)):
                    yield Precedence(name, other)

    def _iter_responses(self) -> Iterator[TraceRule]:
        for distance, other in enumerate(self._before):
            later = set(self._trace[self._edit.start - distance :])
            for name in self._subjects:
                if name != other and later.isdisjoint((name, other)):
                    yield Response(other, name)

    def _explain_order(self) -> ControlFlowStatement:
        edit, trace = self._edit, self._trace
        is_early = edit.target > edit.start
        passed = trace[edit.stop : edit.target][::-1] if is_early else trace[edit.target : edit.start]
        pairs = [
            (name, other) if is_early else (other, name)
            for other in passed[:_MAX_DISTANCE]
            for name in self._subjects
            if name != other
        ]
        inverted = (pair for pair in pairs if trace.index(pair[0]) < trace.index(pair[1]))
        rule = self._select_rule(RelativeOrder(later, earlier) for earlier, later in inverted)
        ngram = () if rule else self._get_ngram_names()
        inversion = rule.activity_names[::-1] if rule else next((p for p in pairs if p == ngram[-2:]), ())
        if inversion:
            # Of two swapped neighbours, either could be called the one that moved.
            is_early = is_early or len(passed) == 1
            moved = inversion[0 if is_early else 1]
        else:
            moved = next((name for name in ngram if name and name in self._block), self._block[0])
        return self._create_statement(rule, (moved,), EARLY if is_early else LATE, inversion)

    def _explain_repeat(self) -> ControlFlowStatement:
        counts = {name: self._trace.count(name) for name in self._subjects}
        rule = self._select_rule(Absence(name, count - 1) for name, count in counts.items() if count > 1)
        if rule:
            usual_counts = self._index.get_occurrences(rule.first).counts
            rule = Absence(rule.first, int(usual_counts[usual_counts < counts[rule.first]].max()))
        return self._create_statement(rule, self._block)

    def _explain_unexpected(self) -> ControlFlowStatement:
        rules: list[TraceRule] = [Absence(name, 0) for name in self._subjects]
        neighbours = self._before + self._after
        rules += [NotCoExistence(other, name) for other in neighbours for name in self._subjects]
        # An activity that many more cases have at another position is unexpected for its position alone.
        total = self._index.case_count
        max_violations = _SIMPLICITY_FACTOR * self._rarest_ngram.case_count if self._rarest_ngram else total
        rule = self._select_rule(rule for rule in rules if self._count_violations(rule) <= max_violations)
        case_count = min(self._count_violations(Absence(name, 0)) for name in self._block)
        if case_count <= _STRONG_VIOLATION_RATE * total + 1:
            return self._create_statement(rule, self._block)
        if isinstance(rule, NotCoExistence) and not self._expected:
            return self._create_statement(rule, (*self._block, rule.first), CO_OCCURRENCE)
        return self._create_statement(rule, self._block, POSITION)

    def _create_statement(
        self, rule: TraceRule | None, activities: _Names, subtype: str = "", inversion: _Names = ()
    ) -> ControlFlowStatement:
        is_unexpected = self._edit.kind is DeviationKind.UNEXPECTED
        if rule:
            support = self._index.get_support(rule)
            count = support.violated_count if is_unexpected else support.satisfied_count
            counts = count, support.activated_count
        elif self._rarest_ngram:
            counts = self._rarest_ngram.case_count, self._rarest_ngram.prefix_case_count
        else:
            counts = int(self._index.variants.counts[self._variant]), self._index.case_count
        return ControlFlowStatement(
            DeviationKey(self._edit.kind, subtype, activities),
            *counts,
            basis=rule or self._get_ngram_names() or None,
            previous=self._before[0] if self._before else None,
            replaced=self._expected if is_unexpected else (),
            inversion=inversion,
        )

    def _select_rule(self, rules: Iterable[TraceRule]) -> TraceRule | None:
        """Return the first rule that is nearly as strong as any other evidence."""
        rates = {}
        for rule in rules:
            support = self._index.get_support(rule)
            rate = estimate_probability(support.violated_count, support.activated_count)
            if rate <= _MAX_VIOLATION_RATE:
                rates[rule] = rate
        if not rates:
            return None
        min_rate = min(rates.values())
        rule = next(rule for rule, rate in rates.items() if rate <= min_rate * _SIMPLICITY_FACTOR)
        ngram = self._rarest_ngram if min_rate > _STRONG_VIOLATION_RATE else None
        if ngram and self._count_violations(rule) > _SIMPLICITY_FACTOR * ngram.case_count:
            return None
        return rule

    def _count_violations(self, rule: TraceRule) -> int:
        return self._index.get_support(rule).violated_count

    def _get_ngram_names(self) -> tuple[str | None, ...]:
        codes = self._rarest_ngram.codes if self._rarest_ngram else ()
        return tuple(None if code == BOUNDARY else self._names[code] for code in codes)

    @cached_property
    def _rarest_ngram(self) -> _NGram | None:
        """The least probable short n-gram that contains an edited event and that the repair removes."""
        edit, is_missing = self._edit, self._edit.kind is DeviationKind.MISSING
        padded, breaks = (BOUNDARY, *self._codes, BOUNDARY), find_breaks(edit)
        candidates = dict.fromkeys(
            padded[start : start + length]
            for length in range(2, _MAX_NGRAM_LENGTH + 1)
            for index in breaks[:_MAX_NGRAM_LENGTH] + breaks[-_MAX_NGRAM_LENGTH:]
            for start in range(max(index + 2 - length, 0), min(index, len(padded) - length) + 1)
            if is_missing or edit.start + 1 - length < start <= edit.stop
        )
        count_cases = self._index.count_ngram_cases
        # That few cases continue with an activity is no evidence that it is missing.
        ngrams = [
            _NGram(codes, count_cases(codes), count_cases(codes[:-1]))
            for codes in candidates
            if not (is_missing and codes[-1] in edit.activities)
        ]
        return min(
            (ngram for ngram in ngrams if ngram.conditional_probability <= _MAX_VIOLATION_RATE),
            key=lambda ngram: ngram.conditional_probability * _SIMPLICITY_FACTOR ** (2 * len(ngram.codes)),
            default=None,
        )


def find_breaks(edit: TraceEdit) -> list[int]:
    """Return the positions, ascending, whose event has another predecessor once ``edit`` is applied."""
    if edit.kind is not DeviationKind.ORDER:
        return list(range(edit.start, edit.stop + 1))
    return [] if edit.start <= edit.target <= edit.stop else sorted((edit.start, edit.stop, edit.target))
