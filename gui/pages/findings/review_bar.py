"""The bar that sets the review status and the note of the selected cases."""

import getpass
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QComboBox, QLineEdit, QPushButton, QWidget

from engine.arrays import Ints
from engine.audit.reviews import Reviews, ReviewSummary, Status
from engine.formatting import format_count
from engine.log.event_log import EventLog
from gui.dialogs.messages import ask_choice
from gui.jobs import JobRunner, report_error
from gui.pages.base import Page
from gui.session import Session
from gui.settings import get_settings
from gui.widgets.inputs import make_button, with_name
from gui.widgets.layouts import make_column, make_row
from gui.widgets.panels import Banner
from gui.widgets.text import ElidedLabel

_KEYS = {Status.FINDING: "F", Status.EXPLAINED: "E", Status.OPEN: "O"}
_ONE_LINE_WIDTH = 720
_MAX_SYNC_CELLS = 50_000
"""Up to this many cells are processed on the GUI thread, which takes a few milliseconds."""


@dataclass(frozen=True, eq=False)
class _MarkTarget:
    log: EventLog
    cases: Ints

    def estimate_cell_count(self, reviews: Reviews) -> float:
        cells_per_case = (2 + len(self.log.attributes)) * self.log.event_count / self.log.case_count
        return len(self.cases) * cells_per_case + len(reviews)


@dataclass(frozen=True)
class _PendingMark:
    target: _MarkTarget
    status: Status | None
    note: str | None
    reviewer: str
    time: datetime
    is_confirmed: bool = False

    @property
    def undo_text(self) -> str:
        cases = format_count(len(self.target.cases))
        return f"Mark {cases} as {self.status}" if self.status else f"Note on {cases}"


class ReviewBar(Page):
    """Unless a text field has the focus, F, E and O set the status and N focuses the note."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.selection_changed, session.reviews_changed)
        self._target: _MarkTarget | None = None
        self._queue: deque[_PendingMark] = deque()
        self._marking_jobs = JobRunner(self)
        """Not cancelled when the log is re-read: marks refer to case ids and stay valid."""
        self._previous_focus: QWidget | None = None
        self.subject, self.state = ElidedLabel(role="strong"), ElidedLabel(role="caption")
        self.warning = Banner(tone="warning")
        self.buttons: dict[Status, QPushButton] = {}
        for status, key in _KEYS.items():
            mark, tooltip = partial(self.mark_selection, status), f"Mark as {status} ({key})"
            self.buttons[status] = make_button(status.capitalize(), mark, tooltip=tooltip)
            self.buttons[status].setCheckable(True)
            QShortcut(QKeySequence(key), self, partial(self._mark_by_key, status), autoRepeat=False)
        QShortcut(QKeySequence("N"), self, self._start_note)
        self.note = with_name(QLineEdit(), "Note")
        self.note.returnPressed.connect(self._leave_note)
        self.reviewer = with_name(QLineEdit(_get_last_reviewer(), placeholderText="Reviewer"), "Reviewer")
        self.reviewer.setToolTip("Your name, which is recorded with each review")
        self.reviewer.setFixedWidth(110)
        self.reviewer.textEdited.connect(lambda name: get_settings().setValue("reviewer", name))
        status_row = make_row(
            (make_column(self.subject, self.state, spacing=0), 1), *self.buttons.values(), spacing=6
        )
        note_row = make_row(self.note, self.reviewer, spacing=6)
        self._field_layout = make_column((status_row, 6), (note_row, 5), spacing=6)
        self.setLayout(make_column(self.warning, self._field_layout, spacing=6))
        for signal in (self.note.editingFinished, session.selection_changed, session.commit_requested):
            signal.connect(self._commit_note)
        session.loaded.connect(self._clear_queue)

    def refresh_view(self) -> None:
        target, reviews = self._get_target(), self.session.reviews
        if target is None or self._target is None or target.cases is not self._target.cases:
            self._show_summary(ReviewSummary({}, "", None, 0))
        self._target = target
        for widget in (*self.buttons.values(), self.note):
            widget.setEnabled(target is not None)
        if target is None:
            self.jobs.cancel_jobs()
            self.subject.setText("Review")
            self.state.setText("Select a case or a pattern.")
            return
        log, cases = target.log, target.cases
        self.subject.setText(f"All {len(cases):,} cases" if len(cases) > 1 else log.case_ids[cases[0]])
        summarize = partial(reviews.summarize_cases, log, cases)
        _run_task(self.jobs, target.estimate_cell_count(reviews), summarize, self._show_summary)

    def resizeEvent(self, event: QResizeEvent) -> None:
        directions = QBoxLayout.Direction
        is_wide = self.width() >= _ONE_LINE_WIDTH
        self._field_layout.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)

    def mark_selection(self, status: Status) -> None:
        """Set ``status`` on the selection, together with the note if one has been typed."""
        if target := self._get_target():
            self._enqueue_mark(target, status)

    def _mark_by_key(self, status: Status) -> None:
        # In a combo box, a letter selects an item.
        if not isinstance(self.window().focusWidget(), QComboBox):
            self.mark_selection(status)

    def _get_target(self) -> _MarkTarget | None:
        audit, cases = self.session.audit, self.session.selection
        return _MarkTarget(audit.result.log, cases) if audit is not None and len(cases) else None

    def _commit_note(self) -> None:
        """Apply a typed note to the cases that it was typed for, even if the selection has changed."""
        if self.note.isModified() and self._target is not None:
            self._enqueue_mark(self._target, None)

    def _enqueue_mark(self, target: _MarkTarget, status: Status | None) -> None:
        note, reviewer = (
            self.note.text().strip() if self.note.isModified() else None,
            self.reviewer.text().strip(),
        )
        self.note.setModified(False)
        self._queue.append(_PendingMark(target, status, note, reviewer, datetime.now().astimezone()))
        if len(self._queue) == 1:
            self._apply_next_mark()

    def _apply_next_mark(self) -> None:
        """Apply the first queued mark. Marks are applied in order, each to the result of the previous one."""
        self.session.set_marking(bool(self._queue))
        if not self._queue:
            return
        mark, before = self._queue[0], self.session.reviews

        def compute_result() -> Reviews | Ints:
            log, cases = mark.target.log, mark.target.cases
            if not mark.is_confirmed and mark.status and mark.status != Status.OPEN:
                unconflicted = before.select_open_or_matching(log, cases, mark.status)
                if 0 < len(unconflicted) < len(cases):
                    return unconflicted
            return before.mark_cases(log, cases, mark.status, mark.note, mark.reviewer, mark.time)

        def on_result(outcome: Reviews | Ints) -> None:
            if self.session.reviews is not before:
                # An undo intervened, so the mark is applied again to the current reviews.
                self._apply_next_mark()
            elif isinstance(outcome, Reviews):
                self.session.set_reviews(outcome, mark.undo_text)
                self._dequeue_mark()
            else:
                self._confirm_overwrite(mark, outcome)

        def on_error(error: Exception) -> None:
            report_error(error)
            self._dequeue_mark()

        _run_task(
            self._marking_jobs, mark.target.estimate_cell_count(before), compute_result, on_result, on_error
        )

    def _dequeue_mark(self) -> None:
        self._queue.popleft()
        self.invalidate_view()
        self._apply_next_mark()

    def _confirm_overwrite(self, mark: _PendingMark, unconflicted: Ints) -> None:
        """Ask before overwriting a different status, since a case can be in several patterns."""

        def apply_to(cases: Ints) -> None:
            self._queue[0] = replace(mark, target=replace(mark.target, cases=cases), is_confirmed=True)
            self._apply_next_mark()

        cases = mark.target.cases
        text = (
            f"Of these {len(cases):,} cases, {len(cases) - len(unconflicted):,} had been judged differently."
        )
        choices = {
            "Mark only the rest": partial(apply_to, unconflicted),
            "Mark all": partial(apply_to, cases),
        }
        ask_choice(self, f"Mark them all as {mark.status}?", text, choices, self._dequeue_mark)

    def _clear_queue(self) -> None:
        self._marking_jobs.cancel_jobs()
        self._queue.clear()
        self.session.set_marking(False)
        self._target = None
        self.note.setText("")

    def _show_summary(self, summary: ReviewSummary) -> None:
        for status, button in self.buttons.items():
            button.setChecked(list(summary.status_counts) == [status])
        if not self.note.isModified() and not self._queue:
            self.note.setText(summary.note or "")
            self.note.setCursorPosition(0)
        hint = "The notes differ. A new one replaces them all." if summary.note is None else "Note (N)"
        self.note.setPlaceholderText(hint)
        self.state.setText(_format_summary(summary))
        count, is_single = summary.changed_count, sum(summary.status_counts.values()) == 1
        subject = "This case" if is_single else f"{count:,} of these cases"
        text = f"{subject} {'has' if count == 1 else 'have'} changed since the review. Mark again to confirm."
        self.warning.show_message(text if count else "")

    def _start_note(self) -> None:
        self._previous_focus = self.window().focusWidget()
        self.note.setFocus()
        self.note.end(False)

    def _leave_note(self) -> None:
        previous_focus, self._previous_focus = self._previous_focus, None
        if previous_focus is not None:
            previous_focus.setFocus()
        else:
            self.note.clearFocus()


def _run_task[T](
    jobs: JobRunner,
    cell_count: float,
    task: Callable[[], T],
    on_result: Callable[[T], None],
    on_error: Callable[[Exception], None] = report_error,
) -> None:
    """Run ``task`` synchronously if ``cell_count`` is small, and otherwise as the only job of ``jobs``."""
    jobs.cancel_jobs()
    if cell_count > _MAX_SYNC_CELLS:
        jobs.start_job("review", lambda _: task(), on_result, on_error)
        return
    try:
        result = task()
    except Exception as error:
        on_error(error)
    else:
        on_result(result)


def _format_summary(summary: ReviewSummary) -> str:
    counts = summary.status_counts
    if review := summary.shared:
        return ", ".join(filter(None, (review.reviewer, review.marked_at[:16])))
    if list(counts) == [Status.OPEN]:
        return "Keys: F, E, O"
    return ", ".join(f"{counts[status]:,} {status}" for status in _KEYS if status in counts)


def _get_last_reviewer() -> str:
    name = str(get_settings().value("reviewer", ""))
    with suppress(OSError, KeyError, ImportError):
        return name or getpass.getuser()
    return name
