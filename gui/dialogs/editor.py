"""The base class of dialogs that edit one value and preview its effect."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal, SignalInstance
from PySide6.QtWidgets import QLayout, QWidget

from engine.errors import SettingsError
from engine.progress import Progress
from gui.dialogs.base import Dialog
from gui.jobs import JobRunner, make_timer
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, make_column
from gui.widgets.panels import Banner
from gui.widgets.text import make_label

PreviewTask = Callable[[Progress], tuple[str, str]]
"""Returns the text and the tone of the preview. It runs in a worker thread."""


class EditorDialog(Dialog):
    saved = Signal(object)

    def __init__(self, parent: QWidget, title: str, is_new: bool, min_width: int = 640) -> None:
        super().__init__(parent, title, min_width)
        self.jobs = JobRunner(self)
        self.preview_banner = Banner("…")
        self.preview_banner.message.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self.ok_button = make_button("Add" if is_new else "Apply", self._save_value, "primary")
        self._preview_timer = make_timer(self, 60, self._start_preview)

    def build_value(self) -> Any:
        """Return the value that the fields describe, or raise ``SettingsError`` if one is incomplete."""
        raise NotImplementedError

    def make_preview_task(self, value: Any) -> PreviewTask:
        raise NotImplementedError

    def set_fields(self, fields: QLayout, *change_signals: SignalInstance) -> None:
        heading = make_label(self.windowTitle(), "heading")
        content = make_column(heading, (fields, 1), self.preview_banner, spacing=GAP)
        self.set_content(content, self.ok_button, None, make_button("Cancel", self.reject))
        for signal in change_signals:
            signal.connect(self._validate_fields)
        self._validate_fields()

    def _validate_fields(self) -> None:
        self.jobs.cancel_jobs()
        try:
            self.build_value()
        except SettingsError as error:
            self._preview_timer.stop()
            self.preview_banner.show_message(error.full_message, "info")
            self.ok_button.setEnabled(False)
        else:
            self._preview_timer.start()
            self.ok_button.setEnabled(True)

    def _start_preview(self) -> None:
        task = self.make_preview_task(self.build_value())
        self.jobs.start_job("preview", task, lambda preview: self.preview_banner.show_message(*preview))

    def _save_value(self) -> None:
        self.accept()
        self.saved.emit(self.build_value())
