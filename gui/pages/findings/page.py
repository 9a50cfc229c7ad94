"""The Findings page: ranked patterns, their cases, and the selected case with its review."""

from collections.abc import Hashable
from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.arrays import Ints, Mask
from engine.audit.run import Audit
from engine.detection.methods import METHODS
from engine.formatting import format_count
from engine.log.event_log import EventLog
from gui.dialogs.base import open_dialog
from gui.dialogs.detection_settings import DetectionDialog, describe_options
from gui.pages.base import Page
from gui.pages.case_search import sort_by_score
from gui.pages.findings.case_list import CaseListCard, CaseListing
from gui.pages.findings.case_view import CaseView
from gui.pages.findings.pattern_list import PatternList, capitalize_evidence, compute_reviewed_mask
from gui.pages.findings.review_bar import ReviewBar
from gui.pages.findings.sensitivity import SensitivityPanel
from gui.pages.model import ModelView
from gui.pages.progress_stack import ProgressStack
from gui.session import Session
from gui.settings import get_settings
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, make_column, make_container, make_row, make_splitter
from gui.widgets.panels import Banner, Card, make_page_layout, make_separator
from gui.widgets.text import ElidedLabel, make_label

_LISTINGS = {
    "findings": CaseListing(
        "findings",
        "All findings",
        "Flagged, or in breach of a control. Most unusual first.",
        lambda audit: sort_by_score(audit, np.flatnonzero(audit.is_finding)),
    ),
    "incomplete": CaseListing(
        "incomplete",
        "Incomplete cases",
        "Cut off by the extract’s start or end, and not flagged for the steps outside it.",
        lambda audit: np.flatnonzero(audit.result.is_incomplete),
    ),
    "all": CaseListing(
        "all",
        "All cases",
        "Every case in scope, flagged or not, in the order of the file.",
        lambda audit: np.arange(audit.result.log.case_count),
    ),
}


class FindingsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._key: Hashable = None
        """The selected listing: a key of ``_LISTINGS`` or of a pattern."""
        self._subset: tuple[EventLog, CaseListing] | None = None
        self.summary, self._untested_banner = ElidedLabel(role="muted"), Banner(tone="warning")
        self.list_buttons = {
            key: make_button(listing.title, partial(self._select_listing, key), "tab")
            for key, listing in _LISTINGS.items()
        }
        model_button = make_button("Model", None, "tab", "model", "Show the model beside the case")
        buttons = (*self.list_buttons.values(), model_button)
        for button in buttons:
            button.setCheckable(True)
        self.cases, case_card, self._model_card = CaseListCard(session), Card(margin=GAP), Card(margin=8)
        self.cases.setMinimumHeight(130)
        case_card.setMinimumHeight(260)
        self._model_card.hide()
        case_panes = make_splitter("findings-cases", (self.cases, 250), (case_card, 400), is_vertical=True)
        panes = make_splitter("findings", (self._make_side_panel(), 370), (case_panes, 830))
        outer_panes = make_splitter("findings-model", (panes, 850), (self._model_card, 350))
        body = make_column(self._untested_banner, (outer_panes, 1), spacing=GAP)
        layout = make_page_layout("Findings", self.summary, body, *buttons)
        self._stack = ProgressStack(self, layout, self.cases.table)
        # Added last, because Qt repolishes a widget whenever one of its ancestors is reparented.
        case_card.body.addLayout(make_column((CaseView(session), 1), make_separator(), ReviewBar(session)))
        model_button.toggled.connect(self._show_model)
        model_button.setChecked(get_settings().value("layout/model-shown") == "shown")
        session.reviews_changed.connect(self._count_reviews)
        session.log_changed.connect(self._reset_listing)

    def show_subset(self, title: str, cases: Ints) -> None:
        """List only ``cases`` until the user selects another listing."""
        if self.session.audit is not None:
            get_cases = partial(sort_by_score, cases=np.asarray(cases, np.int64))
            detail = "Most unusual first. Pick a pattern or a list to go back."
            self._subset = (self.session.audit.result.log, CaseListing("", title, detail, get_cases))
            self.cases.clear_filters()
            self.invalidate_view()

    def refresh_view(self) -> None:
        audit = self.session.audit
        self._stack.update_current()
        if audit is None:
            self.patterns.show_patterns(())
            self.cases.show_listing(None)
            return
        if self._subset and self._subset[0] is not audit.result.log:
            self._subset = None
        options, incomplete = audit.result.options, np.count_nonzero(audit.result.is_incomplete)
        self.summary.setText(_format_summary(audit))
        self.list_buttons["incomplete"].setText(f"Incomplete ({incomplete:,})")
        self.list_buttons["incomplete"].setVisible(bool(incomplete))
        untested = sum(bool(control.error) for control in audit.controls)
        self._untested_banner.show_message(
            f"{format_count(untested, 'control')} could not be tested. See Controls." * bool(untested)
        )
        has_cutoff = "cutoff" in METHODS[options.method].settings
        self.sensitivity.setVisible(has_cutoff)
        self._method.setVisible(not has_cutoff)
        self._method_line.setText(describe_options(options))
        self.method_note.setText(METHODS[options.method].description)
        if self.patterns.patterns is not audit.patterns:
            self.patterns.show_patterns(audit.patterns)
        self.patterns.empty_text = "No case is flagged" + (" so far." if audit.result.is_partial else ".")
        self._show_list()
        self._count_reviews()

    def showEvent(self, event: QShowEvent) -> None:
        """If a finding was selected on another page, list it under its pattern."""
        audit, case = self.session.audit, self.session.case
        if not event.spontaneous() and audit is not None:
            if case is not None and audit.is_finding[case] and case not in self.cases.table.frame_model.ids:
                self._key = next(item.key for item in audit.patterns if case in item.cases)
                self.cases.clear_filters()
            self.invalidate_view()
        super().showEvent(event)

    def _make_side_panel(self) -> QWidget:
        self.patterns, self.reviewed = PatternList(), make_label(role="muted")
        self.patterns.selection_edited.connect(self._on_pattern_selected)
        header = make_row(make_label("Patterns", "strong"), None, self.reviewed, margin=GAP)
        pattern_card = Card(header, make_separator(), self.patterns, margin=1, spacing=0)
        self._method_line, self.method_note = make_label("", "strong", True), make_label("", "muted", True)
        change_button = make_button(
            "Change…", lambda: open_dialog(DetectionDialog(self.session, self)), "inline"
        )
        self._method = make_container(
            make_row((self._method_line, 1), change_button), self.method_note, spacing=4
        )
        self.sensitivity = SensitivityPanel(self.session)
        side = make_container(
            (pattern_card, 1), Card(self.sensitivity, self._method, margin=GAP), spacing=GAP
        )
        side.setMinimumWidth(280)
        return side

    def _reset_listing(self) -> None:
        self._key = self._subset = None
        self.cases.clear_filters()

    def _on_pattern_selected(self) -> None:
        if (index := self.patterns.get_current_id()) is not None:
            self._select_listing(self.patterns.patterns[index].key)

    def _select_listing(self, key: Hashable) -> None:
        self._key, self._subset = key, None
        self._show_list()

    def _show_list(self) -> None:
        patterns, index = self.patterns.patterns, None
        if self._subset:
            listing = self._subset[1]
        elif self._key in _LISTINGS or not patterns:
            listing = _LISTINGS.get(str(self._key), _LISTINGS["all"])
        else:
            index = next((index for index, pattern in enumerate(patterns) if pattern.key == self._key), 0)
            pattern = patterns[index]
            listing = CaseListing(
                "", pattern.title, capitalize_evidence(pattern.evidence), lambda _: pattern.cases
            )
        self.patterns.select_id(index)
        for key, button in self.list_buttons.items():
            button.setChecked(key == listing.key)
        self.cases.show_listing(listing)

    def _count_reviews(self) -> None:
        audit, reviews = self.session.audit, self.session.reviews
        if audit is None or audit.patterns is not self.patterns.patterns:
            return

        def show_counts(is_reviewed: Mask) -> None:
            if audit is self.session.audit:
                total, count = int(audit.is_finding.sum()), int(is_reviewed.sum())
                self.reviewed.setText(f"{count:,} of {format_count(total)} reviewed" if total else "")
                self.patterns.show_reviewed(is_reviewed)

        self.jobs.start_job("count", lambda _: compute_reviewed_mask(audit, reviews), show_counts)

    def _show_model(self, is_shown: bool) -> None:
        get_settings().setValue("layout/model-shown", "shown" if is_shown else "hidden")
        if self._model_card.body.count() == 0:
            self._model_card.body.addWidget(ModelView(self.session))
        self._model_card.setVisible(is_shown)


def _format_summary(audit: Audit) -> str:
    result = audit.result
    flagged, total = np.count_nonzero(result.flagged), result.log.case_count
    fraction = flagged / max(total, 1)
    decimals = 1 if fraction >= 0.001 or not flagged else 3
    text = f"{flagged:,} of {format_count(total)} flagged ({fraction:.{decimals}%})"
    if breaches := np.count_nonzero(audit.in_breach):
        text += f", {breaches:,} in breach of a control"
    if audit.patterns:
        text += f", in {format_count(len(audit.patterns), 'pattern')}"
    return f"Partial: {text}" if result.is_partial else text
