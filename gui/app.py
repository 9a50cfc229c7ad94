"""Starts the application. NumPy and pandas are imported only after the window is visible."""

import os
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine.version import NAME, VERSION
from gui import theme
from gui.dialogs.errors import show_error
from gui.jobs import cancel_and_join_threads
from gui.main_window import MainWindow
from gui.memory import configure_memory

_THREAD_SWITCH_SECONDS = 0.0005


class _Application(QApplication):
    file_opened = Signal(Path)

    def event(self, event: QEvent) -> bool:
        # macOS passes a double-clicked file as an event, not as an argument.
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


class _ExceptionHook(QObject):
    """Shows an uncaught exception from any thread in a dialog, without ending the application."""

    raised = Signal(object)

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self.raised.connect(self._show_error, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = lambda _, error, __: self.raised.emit(error)
        threading.excepthook = lambda arguments: self.raised.emit(arguments.exc_value)

    def _show_error(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            QApplication.closeAllWindows()
        else:
            show_error(error)


def create_application() -> QApplication:
    app = QApplication.instance()
    if not isinstance(app, QApplication):
        app = _Application(sys.argv[:1])
        # One repaint makes hundreds of Python calls, and each may wait this long for a worker's GIL.
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        configure_memory(app)
    app.setApplicationName(NAME)
    app.setApplicationVersion(VERSION)
    app.setDesktopFileName("traceaudit")
    app.setWindowIcon(theme.get_app_icon())
    theme.apply_theme()
    return app


def run_app(path: Path | None) -> int:
    app = create_application()
    _ExceptionHook(app)
    window = MainWindow()
    window.show()
    if isinstance(app, _Application):
        app.file_opened.connect(window.open_file)
    window.start_up(path)
    exit_code = app.exec()
    if cancel_and_join_threads(2):
        # Finalizing the interpreter while a thread is inside native code can crash.
        os._exit(exit_code)
    return exit_code
