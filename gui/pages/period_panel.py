"""Shows the period that the extract covers, with buttons to set and reset it."""

from functools import partial

from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod
from gui.dialogs.base import open_dialog
from gui.dialogs.extract_period import ExtractPeriodDialog
from gui.pages.base import Page
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_column, make_row
from gui.widgets.text import make_label


class PeriodPanel(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.dates, self.origin = make_label(role="strong"), make_label("", "muted", wrap=True)
        self.change_button = make_button("Change…", self._open_dialog, "inline")
        self.reset_button = make_button("Reset", partial(session.set_period, None), "inline")
        self.reset_button.setToolTip("Estimate the period from the dates in the file")
        origin_row = make_row((self.origin, 1), self.reset_button)
        self.setLayout(make_column(make_row(self.dates, None, self.change_button), origin_row, spacing=2))

    def refresh_view(self) -> None:
        if log := self.session.log:
            self.jobs.start_job("period", lambda _: log.extract_period, partial(self._show_period, log))

    def release_log(self) -> None:
        self.change_button.setEnabled(False)

    def _show_period(self, log: EventLog, period: ExtractPeriod | None) -> None:
        is_set = period is not None and log.read_options.period is not None
        self.dates.setText(str(period or "Unknown"))
        origin = "Set by you." if is_set else "Estimated from the file’s dates."
        self.origin.setText(origin if period else "The log has no times.")
        self.change_button.setEnabled(period is not None and log.source is not None)
        self.reset_button.setVisible(is_set)

    def _open_dialog(self) -> None:
        if (log := self.session.log) and (period := log.extract_period):
            open_dialog(ExtractPeriodDialog(self, log, period)).saved.connect(self.session.set_period)
