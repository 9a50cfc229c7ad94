"""Statements for the edits that any method found, and their rendering as reasons."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from engine.caching import cached_method
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKey, DeviationKind, PatternText
from engine.detection.explanations.attributes import ValueEvidence
from engine.detection.explanations.control_flow import EvidenceSearch
from engine.detection.explanations.control_flow_text import PATH, ControlFlowStatement
from engine.detection.explanations.statement import Statement
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.mining.variant_index import VariantIndex
from engine.progress import Progress, no_progress

STAGE = "Writing the reasons"
_MAX_STATEMENTS = 3
"""A reason renders this many of a case's statements, and counts the rest."""


class StatementBuilder:
    def __init__(self, log: EventLog, attributes: tuple[str, ...], segment: tuple[str, ...] = ()) -> None:
        self._log, self._segment = log, segment
        self._values = ValueEvidence(log, attributes)

    def build_statements(
        self, case: int, edits: Sequence[TraceEdit], progress: Progress = no_progress
    ) -> list[Statement]:
        """Return a statement for each edit or, without edits, one on the trace as a whole."""
        log, variant = self._log, int(self._log.variants.variant_of_case[case])
        statements: list[Statement] = []
        for index, edit in enumerate(edits):
            progress(index / len(edits), STAGE)
            if edit.statement:
                statements.append(edit.statement)
            elif edit.kind is DeviationKind.VALUE:
                event = int(log.offsets[case]) + edit.start
                statements.append(self._values.build_statement(event, edit.attribute))
            else:
                statements.append(self._explain_edit(variant, edit))
        if not edits:
            key = DeviationKey(DeviationKind.UNEXPECTED, PATH)
            statements.append(ControlFlowStatement(key, int(log.variants.counts[variant]), log.case_count))
        if self._segment:
            return [replace(each, key=replace(each.key, segment=self._segment)) for each in statements]
        return statements

    @cached_property
    def _variant_index(self) -> VariantIndex:
        return VariantIndex(self._log.variants)

    @cached_method
    def _explain_edit(self, variant: int, edit: TraceEdit) -> Statement:
        return EvidenceSearch(self._variant_index, variant, edit).build_statement()


def format_reason(statements: Sequence[Statement]) -> str:
    text = ". Also: ".join(dict.fromkeys(statement.text for statement in statements[:_MAX_STATEMENTS]))
    remainder = len(statements) - _MAX_STATEMENTS
    return f"{text}. And {format_count(remainder, 'more difference')}" if remainder > 0 else text


def summarize_statements(statements: Sequence[Statement]) -> PatternText:
    """Describe ``statements`` that share a key. The evidence is their most frequent one."""
    evidence_counts: Counter[str] = Counter()
    claims = set()
    for statement, count in Counter(statements).items():
        evidence_counts[statement.format_evidence()] += count
        claims.add(statement.format_claim())
    evidence, count = evidence_counts.most_common(1)[0]
    if count < len(statements):
        evidence += f" (the evidence for {count:,} of these {len(statements):,})"
    topic, segment = statements[0].format_topic(), statements[0].format_segment()
    return PatternText((claims.pop() if len(claims) == 1 else topic) + segment, topic + segment, evidence)
