"""The Overview page: totals, and charts whose bars lead to their cases."""

from functools import partial

import numpy as np
import pandas as pd

from engine.audit.overview import (
    Breakdown,
    Totals,
    compute_totals,
    group_by_attribute,
    group_by_kind,
    group_by_period,
)
from engine.audit.run import Audit
from engine.formatting import format_count
from engine.log.amounts import AMOUNT_RULE, format_amount
from engine.progress import Progress
from gui.pages.base import Page
from gui.session import Session
from gui.widgets.charts import BarChart, Chart, ColumnChart
from gui.widgets.formatting import format_duration, format_percent
from gui.widgets.inputs import ComboBox, make_button
from gui.widgets.layouts import GAP, ScrollArea, make_column, make_container, make_row, make_stack
from gui.widgets.panels import Card, EmptyState, make_page_layout
from gui.widgets.table_model import TableColumn
from gui.widgets.table_view import TableView
from gui.widgets.text import ElidedLabel, make_label

_AMOUNT_COLUMNS = (
    TableColumn("currency", "Currency", 90, format_value=lambda currency: currency or "Not stated"),
    TableColumn("at_stake", "At stake", 0, True),
    TableColumn("in_scope", "In scope", 0, True),
)


class MetricTile(Card):
    def __init__(self, name: str) -> None:
        self.name, self.figure = make_label(name, "muted"), make_label(role="figure")
        self.note = ElidedLabel(role="caption")
        super().__init__(self.name, self.figure, self.note, margin=GAP, spacing=0)

    def show_value(self, figure: str, note: str) -> None:
        self.figure.setText(figure)
        self.note.setText(note)


class OverviewPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._audit: Audit | None = None
        """The audit that is displayed."""
        names = ("Cases", "Events", "Variants", "Period", "Flagged", "Amount at stake")
        self.tiles = {name: MetricTile(name) for name in names}
        self.tiles["Variants"].setToolTip("A variant is one sequence of steps, shared by any number of cases")
        self.over_time, self.by_kind = ColumnChart("Cases over time"), BarChart("Cases by kind")
        self.by_value, self.attribute = BarChart("Cases by attribute"), ComboBox("Column to count by")
        for chart in (self.over_time, self.by_kind, self.by_value):
            chart.bar_activated.connect(partial(self._list_bar, chart))
        self.attribute.setMinimumContentsLength(18)
        self.attribute.activated.connect(self._count_values)
        self.amount_rule = make_label(role="caption", wrap=True)
        self._list_button = make_button("List them", self._list_all, "quiet")
        self._time_title, kind_title = make_label("", "heading"), make_label("By kind", "heading")
        self._time_note, self._value_note = ElidedLabel(role="caption"), ElidedLabel(role="caption")
        kind_title.setMinimumHeight(self.attribute.sizeHint().height())
        kind_area, value_area = ScrollArea(self.by_kind), ScrollArea(self.by_value)
        kind_area.setFocusProxy(self.by_kind)
        value_area.setFocusProxy(self.by_value)
        time_header = make_row(self._time_title, (self._time_note, 1), self._list_button, spacing=GAP)
        value_header = make_row(make_label("By", "heading"), self.attribute, (self._value_note, 1))
        time_card = Card(time_header, (self.over_time, 1), margin=GAP, spacing=0)
        kind_card, value_card = (
            Card(kind_title, kind_area, margin=GAP),
            Card(value_header, value_area, margin=GAP),
        )
        tiles = make_column(make_row(*self.tiles.values(), spacing=GAP), self.amount_rule, spacing=4)
        self.amounts = TableView("Amounts by currency", _AMOUNT_COLUMNS)
        self._amount_card = Card(self.amounts, title="Amounts by currency", margin=GAP)
        lower_row = make_row((kind_card, 4), (value_card, 6), (self._amount_card, 6), spacing=GAP)
        self._empty = EmptyState("overview")
        self._stack = make_stack(
            self._empty, make_container(tiles, (time_card, 4), (lower_row, 5), spacing=GAP)
        )
        detail = "The cases in scope. Click a bar to list its cases"
        self.setLayout(make_page_layout("Overview", detail, self._stack))

    def refresh_view(self) -> None:
        audit = self.session.audit
        self.jobs.cancel_jobs()
        if audit is None or self._audit is None or audit.result.log is not self._audit.result.log:
            self._audit = None
            self._empty.show_message("Adding up…" if audit else "The figures appear once the log is analysed")
            self._stack.setCurrentIndex(0)
        if audit is None:
            return

        def compute_results(progress: Progress) -> tuple[Totals, Breakdown | None, Breakdown]:
            return compute_totals(audit, progress), group_by_period(audit), group_by_kind(audit)

        self.jobs.start_job("totals", compute_results, lambda results: self._show_results(audit, *results))

    def _show_results(
        self, audit: Audit, totals: Totals, periods: Breakdown | None, kinds: Breakdown
    ) -> None:
        self._audit, log = audit, audit.result.log
        self._show_totals(audit, totals)
        self._show_amounts(totals)
        self._time_title.setText(f"{self._get_subject()} over time")
        self._time_note.setText(f"By the {periods.dimension} in which each case began" if periods else "")
        self._list_button.setEnabled(totals.finding_count > 0)
        self.over_time.show_breakdown(periods, "The log has no times.")
        self.by_kind.show_breakdown(kinds, "No case is flagged.")
        candidates = (self.attribute.current_value, log.read_options.person, *audit.result.scored_attributes)
        self.attribute.set_options(list(log.attributes))
        self.attribute.setCurrentText(
            next((name for name in candidates if name and name in log.attributes), "")
        )
        self.attribute.setEnabled(bool(log.attributes))
        self._count_values()
        self._stack.setCurrentIndex(1)

    def _show_totals(self, audit: Audit, totals: Totals) -> None:
        tiles, case_count = self.tiles, totals.case_count
        note = f"of {audit.log.case_count:,} read" if case_count < audit.log.case_count else "the whole log"
        note += f", {totals.incomplete_count:,} incomplete" if totals.incomplete_count else ""
        tiles["Cases"].show_value(f"{case_count:,}", note)
        tiles["Events"].show_value(f"{totals.event_count:,}", format_count(totals.activity_count, "activity"))
        top_percent = format_percent(audit.result.log.variants.counts.max(initial=0) / max(case_count, 1))
        tiles["Variants"].show_value(f"{totals.variant_count:,}", f"the commonest is {top_percent}")
        first, last = totals.first_timestamp, totals.last_timestamp
        tiles["Period"].setVisible(first is not None)
        if first is not None and last is not None:
            span = last - first
            length = (
                format_count(span.days, "day") if span.days > 1 else format_duration(span.total_seconds())
            )
            tiles["Period"].show_value(length, f"{first.date()} to {last.date()}")
        note = f"{format_percent(totals.flagged_count / max(case_count, 1))} of cases"
        note += f" · {totals.breach_count:,} in breach" if audit.controls else ""
        tiles["Flagged"].name.setText("Flagged so far (partial)" if audit.result.is_partial else "Flagged")
        tiles["Flagged"].show_value(f"{totals.flagged_count:,}", note)

    def _show_amounts(self, totals: Totals) -> None:
        tile, amounts = self.tiles["Amount at stake"], totals.at_stake
        tile.setVisible(bool(amounts))
        self._amount_card.setVisible(len(amounts) > 1)
        frame = pd.DataFrame({"at_stake": amounts, "in_scope": totals.in_scope})
        self.amounts.frame_model.set_frame(frame.reset_index(names="currency"))
        if len(amounts) == 1:
            [(currency, at_stake)], [in_scope] = amounts.items(), totals.in_scope.values()
            percent = format_percent(at_stake / in_scope if in_scope else 0)
            tile.show_value(format_amount(at_stake, currency), f"{percent} of {in_scope:,.2f}")
        else:
            tile.show_value(format_count(len(amounts), "currency"), "listed below")
        note = totals.amount_error and f"The amount at stake cannot be given. {totals.amount_error}"
        if amounts:
            note = f"At stake is the value of the {self._get_subject().lower()}, not a loss. {AMOUNT_RULE}"
            if totals.missing_amount_count:
                note += f" No amount is given in {totals.missing_amount_count:,} of them."
        self.amount_rule.setText(note)
        self.amount_rule.setVisible(bool(note))

    def _get_subject(self) -> str:
        return "Cases flagged or in breach" if self._audit and self._audit.controls else "Flagged cases"

    def _count_values(self) -> None:
        self._value_note.setText("")
        if self._audit is None or not self.attribute.count():
            self.by_value.show_breakdown(None, "The log has no other columns to count by.")
        else:
            self.by_value.show_breakdown(None, "Counting…")
            task = partial(group_by_attribute, self._audit, self.attribute.current_value)
            self.jobs.start_job("values", task, self._show_values)

    def _show_values(self, values: Breakdown) -> None:
        prefix = f"The top {len(values.labels):,} of {values.group_count:,}. "
        is_truncated = values.group_count > len(values.labels)
        self._value_note.setText(f"{prefix * is_truncated}A case counts under each of its values")
        self.by_value.show_breakdown(values, "No case is flagged.")

    def _list_bar(self, chart: Chart, bar: int) -> None:
        if (breakdown := chart.breakdown) is None:
            return
        name = breakdown.labels[bar]
        if chart is self.over_time:
            name = f"began in the week of {name}" if breakdown.dimension == "week" else f"began {name}"
        elif chart is self.by_value:
            name = f"{breakdown.dimension} is {name}"
        self.session.show_cases(f"{self._get_subject()}: {name}", breakdown.get_cases(bar))

    def _list_all(self) -> None:
        if self._audit is not None:
            self.session.show_cases(self._get_subject(), np.flatnonzero(self._audit.is_finding))
