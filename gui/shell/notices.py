"""The banners above every page that report a partial, stale, failed or exported audit."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from gui.jobs import make_timer
from gui.session import Session
from gui.widgets.inputs import make_button, make_tool_button
from gui.widgets.layouts import GAP, MARGIN, make_column
from gui.widgets.panels import Banner

_NOTICE_DELAY_MS = 1000


class _Notice(QWidget):
    def __init__(self, *buttons: QWidget) -> None:
        super().__init__(visible=False)
        self.banner = Banner("", "info", *buttons)
        self.setLayout(make_column(self.banner, margin=(MARGIN, GAP, MARGIN, 0)))

    def show_message(self, text: str, tone: str) -> None:
        self.banner.show_message(text, tone)
        self.setVisible(bool(text))


class ExportNotice(_Notice):
    """Names the exported file until the audit or the reviews change."""

    def __init__(self, session: Session) -> None:
        open_url = QDesktopServices.openUrl
        super().__init__(
            make_button("Open it", lambda: open_url(QUrl.fromLocalFile(self._path)), "quiet"),
            make_button("Show its folder", lambda: open_url(QUrl.fromLocalFile(self._path.parent)), "quiet"),
            make_tool_button("close", "Dismiss", lambda: self.hide()),
        )
        self._path = Path()
        session.audit_changed.connect(self.hide)
        session.reviews_changed.connect(self.hide)

    def show_export(self, path: Path) -> None:
        self._path = path.absolute()
        self.show_message(f"The findings were saved as {path.name}.", "good")


class RunNotice(_Notice):
    def __init__(self, session: Session) -> None:
        self.rerun_button = make_button("Run again", session.start_audit, "quiet")
        self.stop_button = make_button("Stop", session.jobs.cancel_jobs, "quiet")
        self.undo_button = make_button("Undo the last change", session.undo_stack.undo, "quiet")
        super().__init__(self.undo_button, self.rerun_button, self.stop_button)
        self._session = session
        # A short run shows no notice, so that the layout does not shift.
        self._delay_timer = make_timer(self, _NOTICE_DELAY_MS, self._show_working)
        for signal in (session.run_changed, session.audit_changed):
            signal.connect(self._update_state)
        # Queued, because the stack also emits this signal from its destructor.
        session.undo_stack.indexChanged.connect(self._update_state, Qt.ConnectionType.QueuedConnection)

    def _update_state(self) -> None:
        session = self._session
        self.stop_button.setVisible(session.is_running)
        self.rerun_button.setVisible(not session.is_running)
        self.undo_button.setVisible(not session.is_running and session.is_plan_undoable)
        text, tone = _describe_run_state(session)
        if text or not (session.is_running and session.is_stale):
            self._delay_timer.stop()
            self.show_message(text, tone)
        elif self.isVisible():
            self._show_working()
        else:
            self._delay_timer.start()

    def _show_working(self) -> None:
        self.show_message(
            "Working on your change. The findings shown are those of the earlier settings.", "info"
        )


def _describe_run_state(session: Session) -> tuple[str, str]:
    """Return the text and the tone of the notice. The text is empty if there is nothing to report."""
    is_partial = session.audit is not None and session.audit.result.is_partial
    if session.error_message or session.log is None:
        return session.error_message, "error"
    if session.is_running:
        return (
            "Partial: these are the findings so far. More cases may be flagged as the run goes on."
            * is_partial,
            "info",
        )
    if session.audit is None:
        return "The run was stopped before it had any findings.", "warning"
    if session.is_stale:
        return "The run was stopped, so these findings are still those of the earlier settings.", "warning"
    return (
        "Partial: the run was stopped before it finished, so more cases might be unusual." * is_partial,
        "warning",
    )
