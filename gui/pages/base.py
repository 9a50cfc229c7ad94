"""The base class of pages and of their views."""

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.jobs import JobRunner, make_timer
from gui.session import Session


class Page(QWidget):
    """A view of the session. ``refresh_view`` runs after a change, but only while the view is visible.

    A change is a new log, audit or theme, or any of ``signals``.
    """

    def __init__(self, session: Session, *signals: SignalInstance) -> None:
        super().__init__()
        self.session = session
        self.focus_widget: QWidget | None = None
        """Receives the keyboard focus when the page is shown."""
        self.jobs = JobRunner(self)
        """Cancelled when the log is replaced."""
        self._is_stale = True
        # Signals arrive in bursts, such as a new log with its plan, and are coalesced into one refresh.
        self._refresh_timer = make_timer(self, 0, self._refresh_if_stale)
        for signal in (session.audit_changed, theme.changed, *signals):
            signal.connect(self.invalidate_view)
        session.log_changed.connect(self.jobs.cancel_jobs)
        session.log_changed.connect(self.release_log)

    def invalidate_view(self) -> None:
        self._is_stale = True
        if self.isVisible():
            self._refresh_timer.start()

    def take_focus(self) -> None:
        (self.focus_widget if self.focus_widget and self.focus_widget.isVisible() else self).setFocus()

    def refresh_view(self) -> None:
        """Show the current state. ``session.log`` and ``session.audit`` may be ``None``."""

    def release_log(self) -> None:
        """Drop all references to the previous log. Called even while hidden, with ``session.audit`` None."""
        self.refresh_view()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_if_stale()

    def _refresh_if_stale(self) -> None:
        if self._is_stale and self.isVisible():
            self._is_stale = False
            self.refresh_view()
