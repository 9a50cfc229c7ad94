"""The Scope page: filters, incomplete cases and segments."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QAbstractButton, QCheckBox

from engine.audit.filtering import FilterResult, Population, apply_scope
from engine.audit.scope import ActivityFilter, EndpointFilter, Filter, PeriodFilter, Scope, ValueFilter
from engine.formatting import format_count
from engine.log.event_log import EventLog
from gui.dialogs.base import open_dialog
from gui.dialogs.detection_settings import list_segment_options
from gui.dialogs.filter_editors import EDITORS, FilterEditor, describe_filter_result
from gui.pages.base import Page
from gui.pages.period_panel import PeriodPanel
from gui.session import Session
from gui.widgets.entry_list import EntryList, ListEntry
from gui.widgets.formatting import format_percent
from gui.widgets.inputs import ComboBox, make_button, make_tool_button
from gui.widgets.layouts import GAP, ScrollArea, make_column, make_container, make_row
from gui.widgets.panels import Card, make_page_layout, make_separator
from gui.widgets.text import make_label

_FILTER_LABELS = {
    PeriodFilter: "&Period",
    ValueFilter: "Va&lue",
    ActivityFilter: "&Activities",
    EndpointFilter: "First and last &step",
}

_NO_FILTERS_TEXT = (
    "There are no filters, so the whole log is in scope. Each filter works on what those above leave."
)
_INCOMPLETE_TEXT = "These began before the extract starts, or were still running when it ends."
_SEGMENT_TEXT = (
    "Where kinds of case run differently, such as document types, compare each only with its own kind."
)


class ScopePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.plan_changed, session.reviews_changed)
        self._cached_results: tuple[Scope, tuple[FilterResult, ...]] | None = None
        self.add_buttons = {
            filter_class: make_button(text, partial(self.add_filter, filter_class), icon="add")
            for filter_class, text in _FILTER_LABELS.items()
        }
        self.filters = EntryList(self._make_row_buttons, _NO_FILTERS_TEXT)
        self.log_size, self.scope_detail, self.absent_reviews = (
            make_label("", "muted", True) for _ in range(3)
        )
        self.scope_size, self.incomplete = make_label(role="figure"), make_label(role="figure")
        self.list_incomplete = make_button("List them", self._list_incomplete, "quiet")
        self.spare, self.segment = QCheckBox("Do not flag steps outside the extract"), ComboBox("Segment by")
        change = session.set_detection
        self.spare.clicked.connect(lambda is_on: change("Change incomplete cases", spare_incomplete=is_on))
        self.segment.activated.connect(lambda: change("Change segments", segment=self.segment.current_value))

        header = make_row(make_label("Filters", "heading"), None, *self.add_buttons.values())
        footer = make_column(
            make_separator(), self.scope_size, self.scope_detail, self.absent_reviews, spacing=4
        )
        filter_card = Card(header, self.log_size, (ScrollArea(self.filters), 1), footer, spacing=GAP)
        count_row = make_row(self.incomplete, None, self.list_incomplete)
        explanation = make_label(_INCOMPLETE_TEXT, "muted", wrap=True)
        period = (make_separator(), make_label("The extract’s period", "muted"), PeriodPanel(session))
        incomplete_card = Card(count_row, explanation, self.spare, *period, title="Incomplete cases")
        segment_card = Card(make_label(_SEGMENT_TEXT, "muted", wrap=True), self.segment, title="Segments")
        side = make_container(incomplete_card, segment_card, None, spacing=GAP)
        side.setFixedWidth(350)
        detail = "Narrow the population. Detection and control tests use what is left."
        self.setLayout(make_page_layout("Scope", detail, make_row(filter_card, side, spacing=GAP)))

    def _make_row_buttons(self, index: int) -> dict[str, QAbstractButton]:
        return {
            "raise": make_tool_button("up", "Apply this filter earlier", partial(self.move_up, index)),
            "edit": make_tool_button("edit", "Change this filter", partial(self.edit_filter, index)),
            "remove": make_tool_button("remove", "Remove this filter", partial(self.remove_filter, index)),
        }

    def refresh_view(self) -> None:
        if (log := self.session.log) is None:
            return
        self.add_buttons[PeriodFilter].setEnabled(log.timestamps is not None)
        self.add_buttons[ValueFilter].setEnabled(bool(log.attributes))
        events = format_count(log.event_count, "event")
        self.log_size.setText(f"The log has {format_count(log.case_count)} and {events}.")
        self._show_filters(log, self._get_filter_results(log))
        self._show_detection(log)

    def add_filter(self, filter_class: type) -> FilterEditor:
        return self._open_editor(filter_class, len(self._plan_filters), None)

    def edit_filter(self, index: int) -> FilterEditor:
        return self._open_editor(type(self._plan_filters[index]), index, self._plan_filters[index])

    def remove_filter(self, index: int) -> None:
        self._replace_filters(index, index + 1, "Remove filter")

    def move_up(self, index: int) -> None:
        self._replace_filters(
            index - 1, index + 1, "Move filter", *self._plan_filters[index - 1 : index + 1][::-1]
        )

    @property
    def _plan_filters(self) -> tuple[Filter, ...]:
        return self.session.plan.scope.filters

    def release_log(self) -> None:
        self._cached_results = None

    def _open_editor(self, filter_class: type, index: int, old: Filter | None) -> FilterEditor:
        assert self.session.log is not None
        editor = EDITORS[filter_class](self, self.session.log, Scope(self._plan_filters[:index]), old)
        undo_text = "Change filter" if old else "Add filter"
        editor.saved.connect(partial(self._replace_filters, index, index + 1, undo_text))
        return open_dialog(editor)

    def _replace_filters(self, start: int, stop: int, text: str, *new: Filter) -> None:
        scope = Scope((*self._plan_filters[:start], *new, *self._plan_filters[stop:]))
        self.session.set_plan(replace(self.session.plan, scope=scope), text)

    def _get_filter_results(self, log: EventLog) -> tuple[FilterResult, ...] | None:
        """Return the results of the current scope, or start a job that computes them without detection."""
        audit, scope = self.session.audit, self.session.plan.scope
        if audit is not None and audit.plan.scope == scope:
            return audit.filter_results
        if self._cached_results is not None and self._cached_results[0] == scope:
            return self._cached_results[1]

        def cache_results(population: Population) -> None:
            self._cached_results = (scope, population.filter_results)
            self.invalidate_view()

        self.jobs.start_job("count", partial(apply_scope, log, scope), cache_results)
        return None

    def _show_filters(self, log: EventLog, results: tuple[FilterResult, ...] | None) -> None:
        pending = [ListEntry(item.description, "Counting…", "waiting") for item in self._plan_filters]
        self.filters.show_entries(pending if results is None else list(map(_make_entry, results)))
        for index, row in enumerate(self.filters.rows):
            row.buttons["raise"].setVisible(index > 0)
        if results is None:
            size, detail = "Counting…", ""
        elif any(result.error for result in results):
            size, detail = "The audit cannot run", "Change or remove the filter that is marked in red."
        else:
            case_count = log.case_count - sum(result.removed_case_count for result in results)
            events = format_count(
                log.event_count - sum(result.removed_event_count for result in results), "event"
            )
            size = f"{format_count(case_count)} in scope"
            detail = (
                f"{format_percent(case_count / max(log.case_count, 1))} of the log’s cases, with {events}."
            )
        self.scope_size.setText(size)
        self.scope_detail.setText(detail)

    def _show_detection(self, log: EventLog) -> None:
        options, reviews = self.session.plan.detection, self.session.reviews
        audit = None if self.session.is_stale else self.session.audit
        incomplete_count = int(audit.result.is_incomplete.sum()) if audit else 0
        count_text = format_count(incomplete_count) if audit else "…"
        self.incomplete.setText("No dates to tell by" if log.timestamps is None else count_text)
        self.list_incomplete.setEnabled(incomplete_count > 0)
        self.spare.setChecked(options.spare_incomplete)
        self.spare.setEnabled(log.timestamps is not None)
        self.segment.set_options(list_segment_options(log))
        self.segment.select_value(options.segment, f"Compare within each {options.segment}")
        self.absent_reviews.hide()
        if audit and len(reviews):
            count_absent = partial(reviews.count_absent_cases, audit.result.log)
            self.jobs.start_job("reviews", lambda _: count_absent(), self._show_absent_reviews)

    def _show_absent_reviews(self, count: int) -> None:
        self.absent_reviews.setText(
            f"Reviews are kept for {format_count(count)} outside this scope or this log."
        )
        self.absent_reviews.setVisible(count > 0)

    def _list_incomplete(self) -> None:
        if audit := self.session.audit:
            self.session.show_cases("Incomplete cases", np.flatnonzero(audit.result.is_incomplete))


def _make_entry(result: FilterResult) -> ListEntry:
    tone = "error" if result.error else "warning" if result.note else "neutral"
    return ListEntry(result.description, describe_filter_result(result), tone)
