"""Evaluation of a control on the cases in scope."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints, Mask, create_empty_indices
from engine.audit.conditions import describe_missing_activities
from engine.audit.controls import Control
from engine.audit.filtering import get_unfiltered
from engine.detection.deviation import Deviations, PatternText
from engine.errors import SettingsError
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.mining.constraints.base import NO_EVENT, Evaluation


@dataclass(frozen=True, eq=False)
class ControlResult:
    """Cases are indices into ``log``, the log in scope."""

    control: Control
    log: EventLog
    tested_count: int = 0
    """The cases that passed or are in breach."""
    breaches: Ints = field(default_factory=create_empty_indices)
    """Ordered by how far they exceed the limit, descending."""
    undecided: Ints = field(default_factory=create_empty_indices)
    error: str = ""
    """Why no case was tested. The control has then not passed."""
    note: str = ""
    """Values that the condition names and the log lacks."""
    evaluation: Evaluation | None = None
    """On the unfiltered log."""

    @property
    def description(self) -> str:
        return self.control.description

    @cached_property
    def in_breach(self) -> Mask:
        return np.bincount(self.breaches, minlength=self.log.case_count) > 0

    @property
    def summary(self) -> str:
        tested, breach_count = f"{format_count(self.tested_count)} tested", len(self.breaches)
        result = f"In breach: {breach_count:,} of {tested}." if breach_count else f"No breach in {tested}."
        reason = self.control.rule.constraint_type.undecided_reason
        undecided = f"{format_count(len(self.undecided))} undecided: {reason}." if len(self.undecided) else ""
        sentences = (f"Not tested. {self.error}" if self.error else result, undecided, self.note)
        return " ".join(filter(None, sentences))

    def get_violations(self, cases: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the two events in the unfiltered log and the measured value, for ``cases`` in breach."""
        if self.evaluation is None:
            return (create_empty_indices(),) * 3
        indices = np.searchsorted(self.evaluation.violating_cases, get_unfiltered(self.log, cases)[1])
        return (
            self.evaluation.first_events[indices],
            self.evaluation.second_events[indices],
            self.evaluation.measured[indices],
        )

    def explain_breaches(self, cases: Ints) -> pa.Array:
        """Return a sentence for each of ``cases``, which must be in breach."""
        if not len(cases):
            return pa.array([], pa.string())
        log, _ = get_unfiltered(self.log, cases)
        return self.control.build_constraint().explain_violations(log, *self.get_violations(cases))

    def build_deviations(self, case_scores: Floats) -> Deviations:
        first, second, measured = self.get_violations(self.breaches)
        events, count = np.column_stack([first, second]), len(self.breaches)
        source_rows = get_unfiltered(self.log, self.breaches)[0].source_rows
        return Deviations(
            keys=(self.control.deviation_key,),
            key_indices=np.zeros(count, np.int64),
            cases=self.breaches,
            source_rows=np.where(events == NO_EVENT, 0, source_rows[events]),
            scores=case_scores[self.breaches],
            evidence=np.column_stack([measured, np.full(count, self.control.build_constraint().limit_value)]),
            is_primary=np.ones(count, bool),
            explain_rows=lambda rows: self.explain_breaches(self.breaches[rows]),
            describe_pattern=lambda rows: PatternText(self.description, self.description, self.summary),
        )


class Censoring(NamedTuple):
    """The cases whose first events, and those whose last events, lie outside the extract."""

    is_left_censored: Mask
    is_right_censored: Mask


def check_control(
    log: EventLog,
    control: Control,
    censoring: Censoring | None = None,
    cached_evaluation: Evaluation | None = None,
) -> ControlResult:
    """Test the cases of ``log`` with all their events, including those that the scope hides.

    With ``censoring``, a case is undecided if the event that it lacks may lie outside the extract.
    ``cached_evaluation`` is this control's outcome on the same log under another scope.
    """
    unfiltered, origins = get_unfiltered(log, np.arange(log.case_count))
    try:
        evaluation = cached_evaluation or _evaluate_control(unfiltered, control)
    except SettingsError as error:
        return ControlResult(control, log, error=error.message)
    constraint, is_activated = control.build_constraint(), evaluation.is_activated[origins]
    is_violated, is_undecided = (
        is_activated & (np.bincount(cases, minlength=unfiltered.case_count)[origins] > 0)
        for cases in (evaluation.violating_cases, evaluation.undecided)
    )
    if censoring is not None and len(cases := np.flatnonzero(np.logical_or(*censoring) & is_violated)):
        left, right = censoring.is_left_censored[cases], censoring.is_right_censored[cases]
        is_undecided[cases] = constraint.find_unobservable(unfiltered, origins[cases], left, right)
    breaches = np.flatnonzero(is_violated & ~is_undecided)
    measured = evaluation.measured[np.searchsorted(evaluation.violating_cases, origins[breaches])]
    breaches = breaches[np.argsort(-np.abs(measured - constraint.limit_value), kind="stable")]
    tested_count = int(is_activated.sum() - is_undecided.sum())
    cause = "can be judged" if is_activated.any() else "comes under it"
    message = "" if tested_count else f"No case in scope {cause}."
    note = control.condition.describe_missing_values(unfiltered) if control.condition else ""
    undecided = np.flatnonzero(is_undecided)
    return ControlResult(control, log, tested_count, breaches, undecided, message, note, evaluation)


def _evaluate_control(log: EventLog, control: Control) -> Evaluation:
    if message := describe_missing_activities(log, control.activity_names):
        raise SettingsError(message)
    evaluation = control.build_constraint().evaluate_log(log)
    if control.condition is None:
        return evaluation
    return replace(evaluation, is_activated=evaluation.is_activated & control.condition.match_cases(log))
