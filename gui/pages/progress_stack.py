"""The placeholder that a page shows until an audit is available."""

from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from gui.pages.base import Page
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_container, make_row
from gui.widgets.panels import EmptyState, ProgressBar


class ProgressStack(QStackedLayout):
    """The layout of ``page``: its ``content`` if there is an audit, and otherwise the progress of the run."""

    def __init__(self, page: Page, content: QLayout, focus_widget: QWidget) -> None:
        super().__init__(page)
        self._page, page.focus_widget = page, focus_widget
        self.addWidget(_RunProgress(page.session))
        self.addWidget(make_container(content))

    def update_current(self) -> None:
        if (has_audit := self._page.session.audit is not None) != self.currentIndex():
            self.setCurrentIndex(has_audit)
            if self._page.isVisible():
                self._page.take_focus()


class _RunProgress(EmptyState):
    def __init__(self, session: Session) -> None:
        self._bar = ProgressBar(320)
        stop_row = make_row(None, make_button("Stop", session.jobs.cancel_jobs), None)
        self._progress = make_container(self._bar, stop_row, spacing=16, margin=12)
        super().__init__("search", self._progress)
        self._session = session
        session.run_changed.connect(self._update_state)
        session.jobs.progressed.connect(self._show_progress)
        self._update_state()

    def _update_state(self) -> None:
        self._progress.setVisible(self._session.is_running)
        self._bar.setValue(0)
        if self._session.is_running:
            self.show_message("Looking for unusual cases")
        else:
            self.show_message("There are no findings to show", "The line above says why.")

    def _show_progress(self, fraction: float, stage: str) -> None:
        if self._session.is_running and self.isVisible():
            self._bar.show_fraction(fraction)
            self.detail.setText(stage)
