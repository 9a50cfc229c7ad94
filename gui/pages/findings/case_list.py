"""The case list of the Findings page, with its search box and review status filter."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.arrays import Ints
from engine.audit.reviews import Status
from engine.audit.run import Audit
from engine.progress import Progress
from gui.jobs import JobRunner
from gui.pages.case_search import search_cases
from gui.pages.case_table import CaseTable
from gui.session import Session
from gui.widgets.inputs import ComboBox, make_button, make_search_box
from gui.widgets.layouts import GAP, make_column, make_row
from gui.widgets.panels import Card, make_separator
from gui.widgets.text import ElidedLabel


@dataclass(frozen=True)
class CaseListing:
    key: str
    title: str
    detail: str
    get_cases: Callable[[Audit], Ints]
    """Returns the cases in display order. It runs in a worker thread."""


class CaseListCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__(margin=1)
        self._session, self._jobs = session, JobRunner(self)
        self._listing: CaseListing | None = None
        self._audit: Audit | None = None
        """The audit that the case indices of ``_listing`` refer to."""
        self.title, self.detail = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self.search, self.table = make_search_box("Search"), CaseTable(session)
        self.search.setToolTip("Finds case ids, steps, people, reasons and notes in this list")
        self.search.setFixedWidth(140)
        self.status = ComboBox(
            "Review status", {"": "Any status", **{item.value: item.capitalize() for item in Status}}
        )
        tooltip = "Select every case in this list, to review them together"
        self.select_all = make_button("", self._select_all, "quiet", tooltip=tooltip)
        titles = make_column(self.title, self.detail, spacing=0)
        header = make_row((titles, 1), self.select_all, self.status, self.search, margin=(GAP, 6, 8, 6))
        self.body.addLayout(make_column(header, make_separator(), self.table, spacing=0))
        self.search.textChanged.connect(self._update_rows)
        self.status.currentIndexChanged.connect(self._update_rows)
        self.table.frame_model.modelReset.connect(self._sync_selection)

    def show_listing(self, listing: CaseListing | None) -> None:
        self._listing, self._audit = listing, self._session.audit
        self.title.setText(listing.title if listing else "")
        self.detail.setText(listing.detail if listing else "")
        self._update_rows()

    def clear_filters(self) -> None:
        self.search.clear()
        self.status.setCurrentIndex(0)

    def _update_rows(self) -> None:
        audit, reviews, listing = self._session.audit, self._session.reviews, self._listing
        query, status = self.search.text().strip(), self.status.current_value
        if audit is None or audit is not self._audit or listing is None:
            self._jobs.cancel_jobs()
            self.table.show_cases(None)
            return

        def filter_cases(progress: Progress) -> Ints:
            cases = listing.get_cases(audit)
            if status:
                cases = cases[reviews.get_statuses(audit.result.log, cases) == list(Status).index(status)]
            return search_cases(audit, reviews, cases, query, progress) if query else cases

        def show_cases(cases: Ints) -> None:
            if self._session.audit is audit:
                self.table.empty_text = "No case matches." if query or status else "There are no such cases."
                self.table.show_cases(audit, cases)
                self.table.scrollTo(self.table.currentIndex())

        self._jobs.start_job("list", filter_cases, show_cases)

    def _sync_selection(self) -> None:
        """Keep the current case of the session among the listed ones."""
        ids = self.table.frame_model.ids
        self.select_all.setText(f"Select all {len(ids):,}")
        self.select_all.setVisible(len(ids) > 1)
        if self.isVisible() and not self.table.select_id(self._session.case):
            self._session.select_case(int(ids[0]) if len(ids) else None)

    def _select_all(self) -> None:
        self.table.selectAll()
        self.table.setFocus()
