"""The content of the window while a log is open: the pages with their bars and notices."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMainWindow, QStackedWidget, QWidget

from engine.arrays import Ints
from engine.formatting import format_count
from gui.commands.exports import ExportCommands
from gui.commands.projects import ProjectCommands
from gui.dialogs.base import close_log_dialogs
from gui.jobs import Callback
from gui.pages.base import Page
from gui.pages.controls import ControlsPage
from gui.pages.data import DataPage
from gui.pages.findings.page import FindingsPage
from gui.pages.model import ModelPage
from gui.pages.overview import OverviewPage
from gui.pages.scope import ScopePage
from gui.pages.traces import TracesPage
from gui.session import Session
from gui.shell.method_bar import MethodBar
from gui.shell.navigation_bar import NavigationBar
from gui.shell.notices import ExportNotice, RunNotice
from gui.widgets.inputs import make_button
from gui.widgets.layouts import MARGIN, make_column, make_row
from gui.widgets.panels import Card
from gui.widgets.text import ElidedLabel
from resources import SAMPLE_LOG

PAGES: dict[str, tuple[str, Callable[[Session], Page]]] = {
    "Findings": ("flag", FindingsPage),
    "Traces": ("traces", TracesPage),
    "Model": ("model", ModelPage),
    "Overview": ("overview", OverviewPage),
    "Scope": ("scope", ScopePage),
    "Controls": ("controls", ControlsPage),
    "Data": ("data", DataPage),
}
SAMPLE_NAME = "Sample purchases (made up)"


class Workspace(QWidget):
    changed = Signal()
    """The log, the audit or the project's state changed."""
    notified = Signal(str)
    """A message for the status bar."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        session = self.session = Session(self)
        self.projects, self.exports = ProjectCommands(session, window), ExportCommands(session, window)
        self.method_bar, self.run_notice = MethodBar(session), RunNotice(session)
        self.navigation_bar = NavigationBar({name: icon for name, (icon, _) in PAGES.items()}, self.show_page)
        self.export_button = make_button("Export findings…", self.exports.ask_and_export, "primary", "export")
        self._name, self._size = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self._pages: dict[str, Page] = {}
        self._stack, export_notice = QStackedWidget(), ExportNotice(session)
        # Below the minimum of some pages, so that a notice never grows the window beyond a small screen.
        self._stack.setMinimumHeight(440)
        save_button = make_button("Save project", self.projects.save_project, icon="save")
        titles = make_column(self._name, self._size, spacing=0)
        top_row = make_row((titles, 1), self.method_bar, save_button, self.export_button)
        top_bar = Card(top_row, margin=(MARGIN, 6, MARGIN, 7))
        top_bar.setProperty("role", "bar")
        content = make_column(top_bar, self.run_notice, export_notice, (self._stack, 1), spacing=0)
        self.setLayout(make_row(self.navigation_bar, content, spacing=0))
        for signal in (session.audit_changed, self.projects.changed):
            signal.connect(self._update_state)
        session.cases_requested.connect(self._show_cases)
        session.loaded.connect(partial(self.show_page, "Findings"))
        session.log_changed.connect(self._on_log_changed)
        self.exports.exported.connect(export_notice.show_export)
        self.projects.notified.connect(self.notified)

    def get_page(self, name: str) -> Page:
        """Return the page ``name``, building it on first use."""
        if name not in self._pages:
            self._pages[name] = PAGES[name][1](self.session)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def show_page(self, name: str) -> None:
        self._stack.setCurrentWidget(self.get_page(name))
        self.get_page(name).take_focus()
        self.navigation_bar.check_page(name)

    def start_up(self, path: Path | None) -> None:
        self.projects.offer_recovery(lambda: self.projects.open_file(path) if path else None)

    def close_log(self, on_closed: Callback = lambda: None) -> None:
        """Return to the start screen, unless the user keeps unsaved work or an unfinished export open."""

        def close_now() -> None:
            self.exports.discard_queued()
            self.projects.close_project()
            on_closed()

        self.exports.confirm_close(partial(self.projects.confirm_close, close_now))

    def focus_search(self) -> None:
        """Focus the search box of the current page, or else that of the Findings page."""
        if not any(page.isVisible() and page.findChild(QLineEdit, "search") for page in self._pages.values()):
            self.show_page("Findings")
        for box in filter(QWidget.isVisible, self._stack.findChildren(QLineEdit, "search")):
            box.setFocus()
            box.selectAll()

    def get_title(self) -> str:
        log = self.session.log
        if self.projects.path:
            return self.projects.path.stem
        if log is None or log.source is None:
            return "Event log"
        return SAMPLE_NAME if log.source.path == SAMPLE_LOG else log.source.path.name

    def get_row_summary(self) -> str:
        source = self.session.log.source if self.session.log is not None else None
        return source.row_summary if source else ""

    def _on_log_changed(self) -> None:
        close_log_dialogs(self.window())
        self.notified.emit("")

    def _update_state(self) -> None:
        log, audit = self.session.log, self.session.audit
        self._name.setText(self.get_title())
        if log is not None:
            scoped = log if audit is None else audit.result.log
            cases = format_count(scoped.case_count) + f" in scope, of {log.case_count:,}" * (
                scoped is not log
            )
            self._size.setText(f"{cases} · {format_count(scoped.event_count, 'event')}")
        self.export_button.setEnabled(audit is not None)
        self.changed.emit()

    def _show_cases(self, title: str, cases: Ints) -> None:
        page = self.get_page("Findings")
        assert isinstance(page, FindingsPage)
        page.show_subset(title, cases)
        self.show_page("Findings")
