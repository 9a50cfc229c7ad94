"""The main window. It shows the start screen immediately and loads the workspace in the background."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from engine.progress import Progress
from engine.version import NAME
from gui.dialogs.guide import GuideWindow
from gui.jobs import Callback, JobRunner, report_error
from gui.settings import get_settings
from gui.shell.menus import Menus
from gui.shell.start_screen import StartScreen
from gui.shell.status_bar import StatusBar
from gui.widgets.inputs import make_search_box

if TYPE_CHECKING:
    from gui.shell.workspace import Workspace

_FIRST_PAINT_MS = 50
_STAGE_DELAY_MS = 10


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle(NAME)
        self.setAcceptDrops(True)
        self.workspace: Workspace | None = None
        self.jobs = JobRunner(self)
        self._pending_callbacks: list[Callable[[Workspace], object]] = []
        self._is_loading = self._is_close_confirmed = False
        self.start_screen, self.status_bar, self._screens = StartScreen(), StatusBar(), QStackedWidget()
        self.start_screen.file_requested.connect(self.open_file)
        self._screens.addWidget(self.start_screen)
        self.setCentralWidget(self._screens)
        self.setStatusBar(self.status_bar)
        self.menus = Menus(self, self.with_workspace, self.start_screen, self.status_bar.stop_jobs)
        if not self.restoreGeometry(get_settings().value("layout/window") or b""):
            self.resize(QSize(1400, 860).boundedTo(self.screen().availableSize() - QSize(0, 32)))

    def start_up(self, path: Path | None) -> None:
        """After the first paint, load the workspace, offer recovery and open ``path``."""

        def on_ready(workspace: Workspace) -> None:
            # The objects created so far are permanent, so exclude them from later collections.
            gc.freeze()
            workspace.start_up(path)

        self._pending_callbacks.append(on_ready)
        QTimer.singleShot(_FIRST_PAINT_MS, self, self._load_workspace)

    def with_workspace(self, callback: Callable[[Workspace], object]) -> None:
        if self.workspace is None:
            self._pending_callbacks.append(callback)
            self._load_workspace()
        else:
            callback(self.workspace)

    def open_file(self, path: Path) -> None:
        self.with_workspace(lambda workspace: workspace.projects.open_file(path))

    def _load_workspace(self) -> None:
        def on_error(error: Exception) -> None:
            self._is_loading = False
            report_error(error)

        if not self._is_loading:
            self._is_loading = True
            self.jobs.start_job("import", _import_workspace, self._build_workspace, on_error)

    def _build_workspace(self, workspace_class: type[Workspace]) -> None:
        """Build in stages, so that the start screen handles events in between."""
        workspace = workspace_class(self)
        self._screens.addWidget(workspace)
        # The first search box loads Qt's image plugins, so a throwaway one gets its own stage.
        stages = (partial(make_search_box, ""), partial(workspace.show_page, "Findings"))
        self._run_stages([*stages, partial(self._attach_workspace, workspace)])

    def _run_stages(self, stages: list[Callback]) -> None:
        def run_first() -> None:
            stages[0]()
            self._run_stages(stages[1:])

        if stages:
            QTimer.singleShot(_STAGE_DELAY_MS, self, run_first)

    def _attach_workspace(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.status_bar.watch_runner(workspace.session.jobs)
        self.status_bar.watch_runner(workspace.session.file_jobs)
        self.status_bar.details_button.clicked.connect(lambda: workspace.show_page("Data"))
        self.menus.undo_group.addStack(workspace.session.undo_stack)
        self.menus.undo_group.setActiveStack(workspace.session.undo_stack)
        self.menus.add_pages(workspace.navigation_bar.page_actions)
        workspace.changed.connect(self._update_state)
        workspace.notified.connect(self.status_bar.message_label.setText)
        self._update_state()
        while self._pending_callbacks:
            self._pending_callbacks.pop(0)(workspace)

    def _update_state(self) -> None:
        workspace = self.workspace
        assert workspace is not None
        has_log = workspace.session.log is not None
        self._screens.setCurrentWidget(workspace if has_log else self.start_screen)
        self.menus.enable_actions(has_log, workspace.session.audit is not None)
        self.status_bar.row_summary.setText(workspace.get_row_summary())
        self.status_bar.details_button.setVisible(has_log)
        # Qt replaces [*] with the modification marker and reads a doubled one literally.
        title = workspace.get_title().replace("[*]", "[*][*]")
        self.setWindowTitle(f"{title} [*]– {NAME}" if has_log else NAME)
        self.setWindowModified(has_log and workspace.projects.is_modified)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _get_dropped_path(event.mimeData()):
            event.acceptProposedAction()
            self.start_screen.highlight_drop_zone(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.start_screen.highlight_drop_zone(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.start_screen.highlight_drop_zone(False)
        if path := _get_dropped_path(event.mimeData()):
            # Always report a copy: after a move, the file manager would delete the source.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.open_file(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if (workspace := self.workspace) is not None and not self._is_close_confirmed:
            workspace.close_log(self._on_close_confirmed)
            if not self._is_close_confirmed:
                event.ignore()
                return
        self.jobs.cancel_jobs()
        for guide in self.findChildren(GuideWindow):
            guide.close()
        get_settings().setValue("layout/window", self.saveGeometry())

    def _on_close_confirmed(self) -> None:
        self._is_close_confirmed = True
        QTimer.singleShot(0, self, self.close)


def _import_workspace(progress: Progress) -> type[Workspace]:
    from gui.shell.workspace import Workspace

    return Workspace


def _get_dropped_path(data: QMimeData) -> Path | None:
    urls = data.urls()
    return Path(urls[0].toLocalFile()) if len(urls) == 1 and urls[0].isLocalFile() else None
