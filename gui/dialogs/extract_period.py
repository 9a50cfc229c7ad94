"""The dialog that sets the period that the extract covers."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.errors import SettingsError
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod
from engine.progress import Progress
from gui.dialogs.editor import EditorDialog, PreviewTask
from gui.session import Days
from gui.widgets.inputs import DateEdit
from gui.widgets.layouts import make_column, make_row
from gui.widgets.text import make_label

_EXPLANATION = (
    "Enter the dates that the extract was requested for. They decide which cases are incomplete and which "
    "time limits are not yet due. No event is removed; to narrow the cases, add a period filter."
)


class ExtractPeriodDialog(EditorDialog):
    def __init__(self, parent: QWidget, log: EventLog, period: ExtractPeriod) -> None:
        super().__init__(parent, "The extract’s period", is_new=False, min_width=520)
        self._log = log
        first_day, last_day = np.array(period).astype("M8[D]").tolist()
        self.first, self.last = DateEdit("From", first_day), DateEdit("To", last_day)
        days = make_row(make_label("From"), self.first, make_label("to"), self.last, None)
        fields = make_column(make_label(_EXPLANATION, "muted", wrap=True), days, None)
        self.set_fields(fields, self.first.dateChanged, self.last.dateChanged)

    def build_value(self) -> Days:
        if self.first.date() > self.last.date():
            raise SettingsError("The last day must not be before the first.")
        return self.first.get_day(), self.last.get_day()

    def make_preview_task(self, value: Days) -> PreviewTask:
        log = self._log

        def count_outside(_: Progress) -> tuple[str, str]:
            count = int((~ExtractPeriod.from_days(*value).contains_times(log.require_timestamps())).sum())
            text = f"Outside this period: {count:,} of {format_count(log.event_count, 'event')}."
            return text, "warning" if count else "info"

        return count_outside
