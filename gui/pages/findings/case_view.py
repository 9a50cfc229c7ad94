"""The view of one case: its reason, its alignment with the normal path, and its events."""

from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar

from gui.jobs import make_timer
from gui.pages.base import Page
from gui.pages.findings.case_columns import make_comparison_columns, make_event_columns
from gui.pages.findings.case_details import OUT_OF_SCOPE, CaseDetails, build_case_details
from gui.session import Session
from gui.widgets.formatting import format_case_name
from gui.widgets.layouts import ScrollArea, make_container, make_row, make_stack
from gui.widgets.panels import Banner, EmptyState
from gui.widgets.table_model import TableColumn
from gui.widgets.table_view import TableView
from gui.widgets.text import ElidedLabel, make_label

COMPARISON_TAB, EVENTS_TAB = 0, 1
_PLACEHOLDER_DELAY_MS = 250
_MAX_REASON_HEIGHT_FRACTION = 0.3


class _EventTable(TableView):
    """A table that stays scrolled to its first marked row until the user scrolls or selects."""

    def __init__(self, name: str) -> None:
        self._marked_row: int | None = None
        super().__init__(name)
        self.setSortingEnabled(False)
        self.verticalScrollBar().actionTriggered.connect(self._stop_auto_scroll)
        self.selection_edited.connect(self._stop_auto_scroll)

    def show_frame(self, frame: pd.DataFrame, columns: tuple[TableColumn, ...], marked: np.ndarray) -> None:
        self._marked_row = int(marked.argmax())
        self.select_id(None)
        self.frame_model.set_frame(frame, columns=columns)
        self.updateGeometries()

    def updateGeometries(self) -> None:
        super().updateGeometries()
        if self._marked_row is not None:
            visible_rows = self.viewport().height() // self.verticalHeader().defaultSectionSize()
            self.verticalScrollBar().setValue(self._marked_row - max(0, min(2, (visible_rows - 1) // 2)))

    def _stop_auto_scroll(self) -> None:
        self._marked_row = None


class CaseView(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.selection_changed)
        self.details: CaseDetails | None = None
        self.title, self._facts = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self.reason, self.breaches = Banner(tone="error"), Banner(tone="warning")
        self.status, self.zone = make_label(role="muted", wrap=True), ElidedLabel(role="caption")
        self.comparison, self.events = _EventTable("The case beside its normal path"), _EventTable("Events")
        self.tabs = QTabBar(usesScrollButtons=False, expanding=False)
        self.tabs.addTab("Comparison")
        self.tabs.addTab("Events")
        tables = make_stack(self.comparison, make_container(self.events, self.zone, spacing=4))
        self.tabs.currentChanged.connect(tables.setCurrentIndex)
        self.tabs.currentChanged.connect(self._remember_tab)
        self._preferred_tab = COMPARISON_TAB
        show_busy = partial(self._show_placeholder, "Opening the case…")
        self._placeholder_timer = make_timer(self, _PLACEHOLDER_DELAY_MS, show_busy)
        self._reason_panel = make_container(self.reason, self.breaches, self.status, spacing=4)
        self._scroll, self._empty = ScrollArea(self._reason_panel), EmptyState()
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        header = make_row(self.title, (self._facts, 1), self.tabs, spacing=10)
        self._stack = make_stack(self._empty, make_container(header, self._scroll, (tables, 1), spacing=4))
        self.setLayout(self._stack)

    def refresh_view(self) -> None:
        audit, case = self.session.audit, self.session.case
        if audit is None or case is None:
            self.jobs.cancel_jobs()
            self._show_placeholder(
                "No case is selected", "Select one to see why it is flagged, and its events."
            )
            return
        # The previous case stays briefly, to avoid flicker while the user steps through a list.
        self._placeholder_timer.start()
        self.jobs.start_job("case", lambda _: build_case_details(audit, case), self._show_details)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_reason_panel()

    def _show_placeholder(self, title: str, detail: str = "") -> None:
        self._placeholder_timer.stop()
        self.details = None
        self._empty.show_message(title, detail)
        self._stack.setCurrentIndex(0)

    def _show_details(self, details: CaseDetails) -> None:
        self._placeholder_timer.stop()
        self.details, comparison, events = None, details.comparison, details.events
        self.title.setText(format_case_name(details.name, "Case"))
        self._facts.setText(details.facts)
        self.reason.show_message(details.reason)
        self.breaches.show_message("\n".join(f"Control breach. {breach}" for breach in details.breaches))
        self.status.setText(details.status)
        self.status.setVisible(bool(details.status))
        has_times = "time" in events
        self.zone.setText(
            f"Times: {details.zone}" if has_times else "The log has no times, so file order applies."
        )
        self.zone.setVisible(bool(details.zone) or not has_times)
        self._stack.setCurrentIndex(1)
        self._fit_reason_panel()
        is_deviating = (comparison["kind"] != "").to_numpy()
        is_marked = (~events["kind"].isin(["", OUT_OF_SCOPE]) | (events["missing_side"] != "")).to_numpy()
        self.tabs.setTabEnabled(COMPARISON_TAB, bool(is_deviating.any()))
        self.tabs.setCurrentIndex(self._preferred_tab if is_deviating.any() else EVENTS_TAB)
        self.comparison.show_frame(comparison, make_comparison_columns(len(events)), is_deviating)
        self.events.show_frame(events, make_event_columns(details, self.fontMetrics()), is_marked)
        self.details = details

    def _remember_tab(self, tab: int) -> None:
        if self.details is not None:
            self._preferred_tab = tab

    def _fit_reason_panel(self) -> None:
        """Cap the height of the reasons, which then scroll, to leave space for the events."""
        required_height = self._reason_panel.heightForWidth(self.width())
        self._scroll.setFixedHeight(
            max(0, min(required_height, max(56, round(self.height() * _MAX_REASON_HEIGHT_FRACTION))))
        )
