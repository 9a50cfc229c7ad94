"""The state that all pages share: the log, the plan, its audit, the reviews and the selection."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.arrays import Ints
from engine.audit.plan import Plan
from engine.audit.reviews import Reviews
from engine.audit.run import Audit, run_audit
from engine.errors import TraceAuditError
from engine.log.event_log import EventLog
from engine.progress import Progress
from gui import theme
from gui.jobs import JobRunner, make_timer, post_callback, report_error
from gui.memory import release_memory
from gui.widgets.text import escape_mnemonics

type Days = tuple[date, date]

AUDIT_JOB, READ_JOB = "audit", "read"
_RELEASE_DELAY_MS = 500
NO_CASES: Ints = np.empty(0, np.int64)


class _ReplaceCommand(QUndoCommand):
    """Replaces one immutable value with another."""

    def __init__(
        self, text: str, setter: Callable[[Any], None], old: Any, new: Any, merge: bool = False
    ) -> None:
        super().__init__(escape_mnemonics(text))
        self._set_value, self._old, self.new, self._merge = setter, old, new, merge

    def redo(self) -> None:
        self._set_value(self.new)

    def undo(self) -> None:
        self._set_value(self._old)

    def id(self) -> int:
        return 1 if self._merge else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _ReplaceCommand) or other.text() != self.text():
            return False
        self.new = other.new
        return True


class Session(QObject):
    """``audit`` is the latest result. While ``is_stale``, it belongs to an earlier plan."""

    loaded = Signal()
    """Emitted by ``load_log`` but not by ``replace_log``."""
    log_changed = Signal()
    plan_changed = Signal()
    audit_changed = Signal()
    reviews_changed = Signal()
    selection_changed = Signal()
    cases_requested = Signal(str, object)
    run_changed = Signal()
    """The audit's job started, finished, failed or was stopped."""
    commit_requested = Signal()
    """Editors must record any text that is being typed."""
    marking_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.log: EventLog | None = None
        self.plan = Plan()
        self.audit: Audit | None = None
        self.reviews = Reviews()
        self.case: int | None = None
        self.selection = NO_CASES
        self.error_message = ""
        self._previous_audit: Audit | None = None
        self.undo_stack = QUndoStack(self)
        self.jobs = JobRunner(self)
        """Jobs on the open log. Replacing the log cancels them."""
        self.file_jobs = JobRunner(self)
        """Jobs that outlive the open log: opening another file, exporting and verifying."""
        self.is_marking = False
        """Whether review marks are queued that ``reviews`` does not contain yet."""
        self.jobs.cancelled.connect(self.run_changed)
        self.audit_changed.connect(make_timer(self, _RELEASE_DELAY_MS, release_memory).start)

    @property
    def is_running(self) -> bool:
        return self.jobs.is_running(AUDIT_JOB)

    @property
    def is_stale(self) -> bool:
        return self.audit is not None and self.audit.plan != self.plan

    @property
    def is_plan_undoable(self) -> bool:
        last = self.undo_stack.command(self.undo_stack.index() - 1)
        return isinstance(last, _ReplaceCommand) and isinstance(last.new, Plan)

    def close_log(self) -> None:
        self.file_jobs.cancel_jobs()
        self.load_log(None)

    def load_log(
        self, log: EventLog | None, plan: Plan | None = None, reviews: Reviews | None = None
    ) -> None:
        """Replace the log, the plan and the reviews, and clear the undo stack."""
        self._detach_log()
        self.plan = Plan() if plan is None else plan
        self.reviews = Reviews() if reviews is None else reviews
        self.undo_stack.clear()
        self.replace_log(log)
        self.plan_changed.emit()
        self.reviews_changed.emit()
        self.loaded.emit()

    def set_marking(self, is_marking: bool) -> None:
        self.is_marking = is_marking
        self.marking_changed.emit()

    def _detach_log(self) -> None:
        self.commit_requested.emit()
        self.jobs.cancel_jobs()

    def replace_log(self, log: EventLog | None) -> None:
        """Switch to a re-read log or a newer extract, keeping the plan and the reviews."""
        self._detach_log()
        self.log, self.audit, self._previous_audit, self.error_message = log, None, None, ""
        self.case, self.selection = None, NO_CASES
        theme.set_activities(log.activities if log else ())
        self.start_audit()
        for signal in (self.log_changed, self.audit_changed, self.selection_changed):
            signal.emit()

    def set_plan(self, plan: Plan, text: str, merge: bool = False) -> None:
        """With ``merge``, consecutive changes with the same ``text`` form one undo step."""
        if plan != self.plan:
            self.undo_stack.push(_ReplaceCommand(text, self._apply_plan, self.plan, plan, merge))

    def set_detection(self, text: str, merge: bool = False, **changes: Any) -> None:
        """Apply ``changes`` to the ``DetectOptions`` of the plan."""
        self.set_plan(replace(self.plan, detection=replace(self.plan.detection, **changes)), text, merge)

    def set_period(self, days: Days | None) -> None:
        """Set the first and last day of the extract, or estimate them if ``days`` is ``None``."""
        if self.log and (source := self.log.source) and days != source.options.period:
            setter = partial(self._apply_period, source.sha256)
            self.undo_stack.push(
                _ReplaceCommand("Change the extract’s period", setter, source.options.period, days)
            )

    def set_reviews(self, reviews: Reviews, text: str) -> None:
        if reviews is not self.reviews:
            self.undo_stack.push(_ReplaceCommand(text, self._apply_reviews, self.reviews, reviews))

    def select_case(self, case: int | None, selection: Ints | None = None) -> None:
        """Make ``case`` current. ``selection`` is what a review applies to, by default ``case`` alone."""
        self.case = None if case is None else int(case)
        single_case = NO_CASES if case is None else np.array([case], np.int64)
        self.selection = single_case if selection is None else selection
        self.selection_changed.emit()

    def show_cases(self, label: str, cases: Ints) -> None:
        """Open the case list on ``cases``, which index ``audit.result.log``."""
        self.cases_requested.emit(label, cases)

    def start_audit(self) -> None:
        """Run the plan on the log, reusing the unchanged stages of the previous audit."""
        log, plan, previous = self.log, self.plan, self._previous_audit
        if log is None:
            return

        def compute_audit(progress: Progress) -> Audit:
            def post_partial(audit: Audit) -> None:
                post_callback(partial(self._apply_audit, _precompute_details(audit, progress)))

            return _precompute_details(run_audit(log, plan, progress, post_partial, previous), progress)

        self.error_message = ""
        self.jobs.start_job(AUDIT_JOB, compute_audit, self._on_audit_finished, self._on_audit_failed)
        self.run_changed.emit()

    def _apply_plan(self, plan: Plan) -> None:
        only_controls_changed = self.is_running and replace(self.plan, controls=plan.controls) == plan
        self.plan = plan
        # If only the controls changed, the running audit finishes first so that its detection is reused.
        if not only_controls_changed:
            self.start_audit()
        self.plan_changed.emit()

    def _apply_period(self, sha256: str, days: Days | None) -> None:
        # Undo must not carry a period over to a newer extract.
        if self.log and self.log.source and self.log.source.sha256 == sha256:
            self.replace_log(self.log.with_period(days))

    def _apply_reviews(self, reviews: Reviews) -> None:
        self.reviews = reviews
        self.reviews_changed.emit()

    def _apply_audit(self, audit: Audit | None) -> None:
        is_same_log = self.audit and audit and self.audit.result.log is audit.result.log
        self.audit, self._previous_audit = audit, audit or self._previous_audit
        if not is_same_log:
            self.case, self.selection = None, NO_CASES
        self.audit_changed.emit()
        if not is_same_log:
            self.selection_changed.emit()
        self.run_changed.emit()

    def _on_audit_finished(self, audit: Audit) -> None:
        if audit.plan == self.plan:
            self._apply_audit(audit)
        else:
            self._previous_audit = audit
            self.start_audit()

    def _on_audit_failed(self, error: Exception) -> None:
        if isinstance(error, TraceAuditError):
            self.error_message = error.full_message
        else:
            self.error_message = "The run could not be finished."
            report_error(error)
        self._apply_audit(None)


def _precompute_details(audit: Audit, progress: Progress) -> Audit:
    """Evaluate the lazy parts of ``audit`` in the worker thread, so that no page blocks on them."""
    audit.result.compute_details(progress)
    _ = audit.patterns, audit.is_finding
    return audit
