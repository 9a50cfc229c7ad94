"""The Traces page: a row for each variant, with its cases and its path through the model."""

from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import QCheckBox

from engine.arrays import Ints
from engine.detection.result import Result
from engine.formatting import format_count
from engine.progress import Progress
from gui.pages.base import Page
from gui.pages.case_search import search_variants, sort_by_score
from gui.pages.case_table import COST_TOOLTIP, CaseTable, paint_flag
from gui.pages.model import ModelView
from gui.pages.progress_stack import ProgressStack
from gui.session import Session
from gui.widgets.inputs import make_button, make_search_box
from gui.widgets.layouts import GAP, make_row, make_splitter
from gui.widgets.painting import draw_text
from gui.widgets.panels import Card, make_page_layout, make_separator
from gui.widgets.table_model import RowData, RowSource, TableColumn
from gui.widgets.table_view import TableView
from gui.widgets.text import ElidedLabel
from gui.widgets.trace_chips import draw_chips


def _paint_flagged(painter: QPainter, area: QRect, record: RowData) -> None:
    """Paint the flagged case count, which is below the total if attributes cause the flags."""
    paint_flag(painter, area, record)
    if record["flagged"]:
        is_all_flagged = record["flagged_cases"] == record["cases"]
        text = "All" if is_all_flagged and record["cases"] > 1 else f"{record['flagged_cases']:,}"
        draw_text(painter, area.adjusted(22, 0, 0, 0), text, "flag")


def _paint_trace(painter: QPainter, area: QRect, record: RowData) -> None:
    draw_chips(painter, area, record["trace"])


_COLUMNS = (
    TableColumn("flagged_cases", "Flagged", 72, paint=_paint_flagged, tooltip="The number of flagged cases"),
    TableColumn("cost", "Cost", 50, True, tooltip=COST_TOOLTIP),
    TableColumn("cases", "Cases", 74, True),
    TableColumn(
        "share", "Share", 66, True, lambda fraction: f"{fraction:.1%}" if fraction >= 0.0005 else "<0.1%"
    ),
    TableColumn("steps", "Steps", 56, True),
    TableColumn("trace", "Trace", 0, paint=_paint_trace),
)


def _make_row_source(result: Result) -> RowSource:
    frame, variants = result.variants, result.log.variants

    def build_rows(ids: Ints) -> pd.DataFrame:
        return frame.iloc[ids].assign(
            trace=pd.Series(map(variants.get_activity_names, ids.tolist()), ids, object)
        )

    def get_sort_values(key: str, ids: Ints) -> object:
        if key != "trace":
            return frame[key].to_numpy()[ids]
        # Activity codes are in name order, and big-endian bytes compare like the codes.
        code_bytes, offsets = variants.codes.astype(">u4").tobytes(), (4 * variants.offsets).tolist()
        return [code_bytes[offsets[variant] : offsets[variant + 1]] for variant in ids.tolist()]

    return RowSource(build_rows, get_sort_values)


class TracesPage(Page):
    def __init__(self, session: Session) -> None:
        self.flagged_only, self.search = (
            QCheckBox("Flagged only"),
            make_search_box("Search steps or case ids"),
        )
        super().__init__(session, self.search.textChanged, self.flagged_only.toggled)
        self._result: Result | None = None
        self.summary, self._cases_title = ElidedLabel(role="muted"), ElidedLabel(role="strong")
        self.search.setFixedWidth(240)
        self.table = TableView("Traces", _COLUMNS, "No trace matches.")
        self.table.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().ascent() + 12)
        self.cases = CaseTable(session, hidden_keys=("score", "cost"))
        self.review_button = make_button("Review these cases", self._request_review, "inline")
        header = make_row((self._cases_title, 1), self.review_button, margin=GAP)
        cases_card = Card(header, make_separator(), self.cases, margin=1, spacing=0)
        model_card = Card(ModelView(session, is_horizontal=True), margin=4)
        lower = make_splitter("traces-below", (cases_card, 480), (model_card, 720))
        panes = make_splitter("traces", (Card(self.table, margin=4), 330), (lower, 330), is_vertical=True)
        layout = make_page_layout("Traces", self.summary, panes, self.flagged_only, self.search)
        self._stack = ProgressStack(self, layout, self.table)
        self.table.selection_edited.connect(self._list_cases)
        self.table.frame_model.modelReset.connect(self._sync_selection)
        self.cases.doubleClicked.connect(self._request_review)
        session.log_changed.connect(self.search.clear)

    def refresh_view(self) -> None:
        audit = self.session.audit
        self._stack.update_current()
        if audit is None or (self._result is not None and self._result.log is not audit.result.log):
            self._result = None
            self.table.frame_model.clear_rows()
        if audit is None:
            return
        result, query, flagged_only = audit.result, self.search.text().strip(), self.flagged_only.isChecked()

        def filter_variants(progress: Progress) -> Ints:
            is_listed = result.variants["flagged"].to_numpy() | (not flagged_only)
            return np.flatnonzero(is_listed & search_variants(result.log, query) if query else is_listed)

        self.jobs.start_job("list traces", filter_variants, partial(self._show_variants, result))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._sync_selection()

    def _get_current_result(self) -> Result | None:
        """Return the listed result, if its case indices are still valid in the session."""
        audit, result = self.session.audit, self._result
        return result if audit and result and audit.result.log is result.log else None

    def _show_variants(self, result: Result, ids: Ints) -> None:
        self._result = result
        total, flagged = len(result.variants), int(result.variants["flagged"].sum())
        count_prefix = f"{len(ids):,} of " * (len(ids) < total)
        text = f"{count_prefix}{format_count(total, 'variant')}, {flagged:,} with flagged cases"
        self.summary.setText(f"Partial: {text}" if result.is_partial else text)
        self.table.frame_model.set_source(_make_row_source(result), ids)

    def _sync_selection(self) -> None:
        """Select the variant of the current case, or else the first row."""
        result, case, ids = self._get_current_result(), self.session.case, self.table.frame_model.ids
        if self.isVisible():
            variant = (
                None if result is None or case is None else int(result.log.variants.variant_of_case[case])
            )
            if not self.table.select_id(variant) and len(ids):
                self.table.select_id(int(ids[0]))
            self._list_cases()

    def _list_cases(self) -> None:
        session, result, variant = self.session, self._get_current_result(), self.table.get_current_id()
        self.review_button.setVisible(variant is not None)
        if (audit := session.audit) is None or result is None or variant is None:
            self.jobs.cancel_jobs("cases")
            self._cases_title.setText("Cases")
            self.cases.show_cases(None)
            return
        variants = result.log.variants
        self._cases_title.setText(f"{format_count(int(variants.counts[variant]))} with this trace")
        if session.case is None or variants.variant_of_case[session.case] != variant:
            session.select_case(int(result.variants["example"].iloc[variant]))

        def find_cases(progress: Progress) -> Ints:
            return sort_by_score(audit, np.flatnonzero(variants.variant_of_case == variant))

        def show_cases(cases: Ints) -> None:
            if session.audit is audit:
                self.cases.show_cases(audit, cases)
                self.cases.select_id(session.case)

        self.jobs.start_job("cases", find_cases, show_cases)

    def _request_review(self) -> None:
        self.session.show_cases("Cases with one trace", self.cases.frame_model.ids)
