"""A table of cases with their cost, reason and review. Its selection is that of the session."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from engine.arrays import Ints
from engine.audit.run import Audit
from gui import theme
from gui.jobs import JobRunner
from gui.session import NO_CASES, Session
from gui.widgets.painting import PADDING, draw_tag, draw_text
from gui.widgets.table_model import RowData, RowSource, TableColumn
from gui.widgets.table_view import TableView

COST_TOOLTIP = "How many parts the model would need to gain for these steps to fit it"
_MIN_CASES_TO_RANK = 20_000
"""From this many cases, the reasons are ranked in the background before any sort."""
_STATUS_ROLES = {"finding": "flag", "explained": "good"}


def paint_flag(painter: QPainter, area: QRect, record: RowData) -> None:
    if record["flagged"]:
        theme.get_icon("flag", "flag").paint(painter, QRect(area.x(), area.center().y() - 7, 16, 16))


def _paint_reason(painter: QPainter, area: QRect, record: RowData) -> None:
    draw_text(painter, area, record["reason"], "text" if record["flagged"] else "muted")


def _paint_review(painter: QPainter, area: QRect, record: RowData) -> None:
    role = "warning" if record["changed"] else _STATUS_ROLES.get(record["status"])
    if role:
        draw_tag(painter, area, "Changed" if record["changed"] else record["review"], theme.get_color(role))
    elif record["flagged"]:
        draw_text(painter, area, "Open", "muted")


_COLUMNS = (
    TableColumn("flagged", "", 32, paint=paint_flag, tooltip="Flagged, or in breach of a control"),
    TableColumn("case_id", "Case", 104),
    TableColumn("score", "Score", 58, True, "{:,.1f}".format, tooltip="The higher, the more unusual"),
    TableColumn("cost", "Cost", 48, True, tooltip=COST_TOOLTIP),
    TableColumn("reason", "Reason", 0, paint=_paint_reason),
    TableColumn("review", "Review", 92, paint=_paint_review),
)


class CaseTable(TableView):
    def __init__(self, session: Session, hidden_keys: Sequence[str] = ()) -> None:
        super().__init__("Cases", [column for column in _COLUMNS if column.key not in hidden_keys])
        self._session, self._ranking_jobs = session, JobRunner(self)
        self._audit: Audit | None = None
        self.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.selection_edited.connect(self._publish_selection)
        session.selection_changed.connect(self._follow_selection)
        session.reviews_changed.connect(self.frame_model.reload_rows)
        session.audit_changed.connect(self._clear_if_log_changed)

    def show_cases(self, audit: Audit | None, cases: Ints = NO_CASES) -> None:
        if audit is not None and (self._audit is None or self._audit.result.log is not audit.result.log):
            self._fit_id_column(audit.result.log.case_ids)
        self._audit = audit
        self._ranking_jobs.cancel_jobs()
        if audit is None:
            self.frame_model.clear_rows()
            return
        source = RowSource(partial(self._build_rows, audit), partial(_get_sort_values, self._session, audit))
        self.frame_model.set_source(source, cases)
        if len(cases) >= _MIN_CASES_TO_RANK:
            self._ranking_jobs.start_job("rank", audit.rank_explanations, lambda _: None)

    def _fit_id_column(self, case_ids: pd.Index) -> None:
        """Size the column to a sample of ``case_ids``, which often differ only in their last characters."""
        sample = case_ids[:: len(case_ids) // 100 + 1]
        width = max((self.fontMetrics().horizontalAdvance(case_id[:40]) for case_id in sample), default=0)
        self.setColumnWidth(1, min(max(width + 3 * PADDING, 72), 240))

    def _clear_if_log_changed(self) -> None:
        """Case indices are only valid for the log in scope that they were listed from."""
        current = self._session.audit
        if self._audit is not None and (current is None or current.result.log is not self._audit.result.log):
            self.empty = ""
            self.show_cases(None)

    def _build_rows(self, audit: Audit, cases: Ints) -> pd.DataFrame:
        result, keys = audit.result, ("flagged", "case_id", "score", "cost")
        reviews = self._session.reviews.build_table(result.log, cases)
        unflagged = np.where(
            result.is_incomplete[cases], "Cut off by the extract’s start or end", "Not flagged"
        )
        review = reviews["status"].str.capitalize()
        return pd.DataFrame({key: _get_sort_values(self._session, audit, key, cases) for key in keys}).assign(
            reason=np.where(audit.is_finding[cases], audit.explain_cases(cases), unflagged),
            status=reviews["status"].array,
            changed=reviews["changed"].array,
            review=review.mask(reviews["changed"], review + ", but its events have changed since").array,
        )

    def _publish_selection(self) -> None:
        self._session.select_case(self.get_current_id(), self.get_selected_ids())

    def _follow_selection(self) -> None:
        if not np.array_equal(self.get_selected_ids(), self._session.selection):
            self.select_id(self._session.case)

    def _restore_view(self) -> None:
        """After a reset, narrow the selection of the session to the rows that are shown selected."""
        super()._restore_view()
        if self.isVisible() and len(self._session.selection) > 1 and len(self.frame_model.ids):
            self._publish_selection()


def _get_sort_values(session: Session, audit: Audit, key: str, cases: Ints) -> Any:
    result = audit.result
    if key == "case_id":
        return result.log.case_ids.take(cases)
    if key == "review":
        return session.reviews.get_statuses(result.log, cases)
    if key == "reason":
        if len(cases) >= _MIN_CASES_TO_RANK:
            return audit.rank_explanations()[cases]
        return audit.explain_cases(cases).where(audit.is_finding[cases])
    return {"flagged": audit.is_finding, "score": result.scores, "cost": result.inclusion_costs}[key][cases]
