"""One editor dialog for each class of filter."""

from functools import partial
from typing import Any

import pandas as pd
from PySide6.QtWidgets import QWidget

from engine.audit.filtering import FilterResult, apply_scope
from engine.audit.scope import (
    ActivityFilter,
    EndpointFilter,
    Filter,
    PeriodFilter,
    Scope,
    Timing,
    ValueFilter,
)
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.log.statistics import count_cases_by_activity, count_cases_by_endpoint, get_date_range
from engine.progress import Progress
from gui.dialogs.condition_editor import ConditionEditor
from gui.dialogs.editor import EditorDialog, PreviewTask
from gui.widgets.checklist import Checklist
from gui.widgets.inputs import ComboBox, DateEdit
from gui.widgets.layouts import GAP, make_column, make_row
from gui.widgets.text import make_label


def describe_filter_result(filter_result: FilterResult) -> str:
    events = format_count(filter_result.removed_event_count, "event")
    removed = f"Removes {format_count(filter_result.removed_case_count)} and {events}."
    return filter_result.error or f"{removed} {filter_result.note}".strip()


class FilterEditor(EditorDialog):
    title = ""
    min_width = 640

    def __init__(self, parent: QWidget, log: EventLog, preceding: Scope, old: Filter | None) -> None:
        """``preceding`` holds the filters that apply before this one. ``old`` is the one to edit, if any."""
        super().__init__(parent, self.title, old is None, self.min_width)
        self._log, self._preceding = log, preceding
        self.create_fields(old)

    def create_fields(self, old: Any) -> None:
        raise NotImplementedError

    def make_preview_task(self, value: Filter) -> PreviewTask:
        log, scope = self._log, Scope((*self._preceding.filters, value))

        def describe_effect(progress: Progress) -> tuple[str, str]:
            population = apply_scope(log, scope, progress)
            result = population.filter_results[-1]
            if result.error:
                return result.error, "error"
            text = f"{describe_filter_result(result)} That leaves {format_count(population.log.case_count)}."
            return text, "warning" if result.note else "info"

        return describe_effect


class PeriodEditor(FilterEditor):
    title = "Filter by period"

    def create_fields(self, old: PeriodFilter | None) -> None:
        period, source = old or PeriodFilter(*get_date_range(self._log)), self._log.source
        self.timing = ComboBox("Cases that", {timing: timing.value for timing in Timing})
        self.timing.setMinimumContentsLength(14)
        self.timing.select_value(period.timing)
        self.first, self.last = DateEdit("From", period.first_day), DateEdit("To", period.last_day)
        days = (make_label("from"), self.first, make_label("to"), self.last)
        zone = f" Time zone: {source.zone_description}." if source and source.zone_description else ""
        hint = make_label(f"Both days count in full, and cases are kept whole.{zone}", "muted", wrap=True)
        fields = make_column(make_row(make_label("Keep cases that"), self.timing, *days, None), hint, None)
        self.set_fields(
            fields, self.timing.currentIndexChanged, self.first.dateChanged, self.last.dateChanged
        )

    def build_value(self) -> PeriodFilter:
        return PeriodFilter(self.first.get_day(), self.last.get_day(), self.timing.current_value)


class ValueEditor(FilterEditor):
    title = "Filter by value"

    def create_fields(self, old: ValueFilter | None) -> None:
        self.condition = ConditionEditor(self._log, old.condition if old else None)
        hint = "“Is” keeps a case if any of its events has the value; “is not”, if none has."
        fields = make_column(make_label("Keep cases where"), (self.condition, 1), make_label(hint, "muted"))
        self.set_fields(fields, self.condition.changed)

    def build_value(self) -> ValueFilter:
        return ValueFilter(self.condition.build_condition())


class ActivityEditor(FilterEditor):
    title = "Filter by activity"

    def create_fields(self, old: ActivityFilter | None) -> None:
        modes = {False: "Leave out the ticked activities", True: "Keep only the ticked activities"}
        self.keep, self.activities = ComboBox("Keep or leave out", modes), Checklist("activities")
        self.keep.select_value(bool(old and old.keep))
        self.activities.load_names(partial(count_cases_by_activity, self._log), old.activities if old else ())
        hint = make_label("This takes steps out of cases. Control tests still see every step.", "muted")
        fields = make_column(self.keep, self.activities, hint)
        self.set_fields(fields, self.keep.currentIndexChanged, self.activities.changed)

    def build_value(self) -> ActivityFilter:
        return ActivityFilter(self.activities.checked_names, self.keep.current_value)


class EndpointEditor(FilterEditor):
    title = "Filter by first and last step"

    min_width = 760

    def create_fields(self, old: EndpointFilter | None) -> None:
        def count_cases(is_last: bool) -> pd.Series[int]:
            return count_cases_by_endpoint(apply_scope(self._log, self._preceding).log, is_last)

        self.first, self.last = Checklist("first steps"), Checklist("last steps")
        self.first.load_names(partial(count_cases, False), old.first if old else ())
        self.last.load_names(partial(count_cases, True), old.last if old else ())
        first_column = make_column(make_label("Keep cases that start with"), self.first)
        lists = make_row(first_column, make_column(make_label("and end with"), self.last), spacing=GAP)
        hint = make_label("A list with no ticks allows any step.", "muted")
        self.set_fields(make_column(lists, hint), self.first.changed, self.last.changed)

    def build_value(self) -> EndpointFilter:
        return EndpointFilter(self.first.checked_names, self.last.checked_names)


EDITORS: dict[type, type[FilterEditor]] = {
    PeriodFilter: PeriodEditor,
    ValueFilter: ValueEditor,
    ActivityFilter: ActivityEditor,
    EndpointFilter: EndpointEditor,
}
