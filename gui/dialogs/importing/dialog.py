"""The import dialog. It reads the whole file while it shows the first rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QDialog, QWidget

from engine.errors import LogError, SettingsError, TraceAuditError
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.log.importing.preview import (
    PREVIEW_ROWS,
    Preview,
    apply_option_changes,
    is_same_table,
    list_timestamp_examples,
)
from engine.log.importing.raw_table import RawTable
from engine.log.importing.roles import DetectedRoles, find_roles
from engine.log.options import FILE_OPTIONS, ReadOptions, with_file_options
from engine.log.read import build_log, merge_table_options, read_table
from engine.progress import Progress, scale_progress
from gui.dialogs.base import open_dialog
from gui.dialogs.errors import show_error
from gui.dialogs.importing.fix_banner import FixBanner
from gui.dialogs.importing.form import ImportForm, list_zone_names
from gui.dialogs.importing.preview_grid import PreviewGrid
from gui.dialogs.importing.saved_options import load_options, save_options
from gui.jobs import JobRunner, post_callback
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, ScrollArea, make_column, make_row
from gui.widgets.panels import Banner, Card, EmptyState, ProgressBar, make_page_layout
from gui.widgets.text import ElidedLabel, make_label

_SIZE = QSize(1140, 700)
_READING_FRACTION = 0.65


type _Examples = list[tuple[str, str]]


class ImportDialog(QDialog):
    loaded = Signal(object)

    def __init__(self, path: Path, options: ReadOptions | None = None, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import a log")
        self.path = Path(path)
        self.options = options or ReadOptions()
        """The options that the user has set. The rest are detected."""
        self.log: EventLog | None = None
        self.jobs = JobRunner(self)
        self._shown_options = self.options
        self._table: RawTable | None = None
        self._may_recall = options is None
        self._is_accept_pending = False
        self._build_layout()
        self._start_reading()

    def _build_layout(self) -> None:
        self.form, self.grid, self.fix_banner = ImportForm(), PreviewGrid(), FixBanner()
        for widget in (self.form, self.grid, self.fix_banner):
            widget.options_changed.connect(self.change_options)
        reset_button = make_button("Start afresh", self._reset_options, "quiet")
        self.recall_banner, self._empty_state = Banner("", "info", reset_button), EmptyState("file")
        self._form_area, self.notes = ScrollArea(self.form), make_label("", "muted", wrap=True)
        self._form_area.setFixedWidth(max(350, 46 * self.fontMetrics().averageCharWidth()))
        self.counts, self.row_summary, self._bar = (
            ElidedLabel("", "strong"),
            ElidedLabel("", "muted"),
            ProgressBar(),
        )
        self.jobs.progressed.connect(self._show_progress)
        self.import_button = make_button("Import", self.accept, "primary")
        cancel_button = make_button("Cancel", self.reject)
        for button in (reset_button, cancel_button):
            button.setAutoDefault(False)
        self.import_button.setDefault(True)
        self.import_button.setMinimumWidth(110)
        preview_card = Card(self.grid, self._empty_state, margin=4)
        preview = make_column(self.fix_banner, self.recall_banner, (preview_card, 1), self.notes)
        status = make_column(self.counts, self.row_summary, self._bar, spacing=3)
        footer = make_row((status, 1), cancel_button, self.import_button, spacing=GAP)
        body = make_column((make_row(self._form_area, preview), 1), footer, spacing=GAP)
        self.setLayout(make_page_layout("Import", self.path.name, body))
        self.resize(_SIZE.boundedTo(self.screen().availableSize() - QSize(60, 70)))
        self.import_button.setFocus()

    def change_options(self, changes: dict[str, Any]) -> None:
        """Apply ``changes`` and update the preview, re-reading the file only if the raw table changes."""
        previous = self.options
        try:
            self.options = apply_option_changes(previous, self._shown_options, changes)
        except SettingsError as error:
            show_error(error, self)
            return
        self._is_accept_pending = False
        has_table = self._table is not None and (self._table.is_complete or self.jobs.is_running("table"))
        if has_table and is_same_table(previous, self.options):
            self._start_building()
        else:
            self._start_reading()

    def accept(self) -> None:
        """Emit ``loaded`` with the log, now or as soon as it is built."""
        log = self.log
        if log is None or log.source is None or self._table is None:
            self._is_accept_pending = self.jobs.is_running()
            self.import_button.setEnabled(False)
            return
        save_options(self._table.columns, self.options, log.source.options)
        super().accept()
        self.loaded.emit(log)

    def done(self, result: int) -> None:
        self.jobs.cancel_jobs()
        self._table = self.log = None
        super().done(result)

    def _start_reading(self) -> None:
        path, options = self.path, self.options
        on_table_read = self._on_table_read

        def read_rows(progress: Progress) -> RawTable:
            table = read_table(path, options, scale_progress(progress, 0, 0.02), PREVIEW_ROWS)
            list_zone_names()
            if not table.is_complete:
                post_callback(partial(on_table_read, table))
                table = read_table(path, options, scale_progress(progress, 0.02, _READING_FRACTION))
            return table

        self.jobs.cancel_jobs()
        self._table = None
        self._show_busy()
        if not self.grid.preview_model.names:
            self._show_empty_state("Opening the file…")
        self.jobs.start_job("table", read_rows, on_table_read, self._show_error)

    def _on_table_read(self, table: RawTable) -> None:
        self._table = table
        if self._may_recall and (saved_options := load_options(table.columns, self.options)):
            self.options, text = (
                saved_options,
                "These are the settings you last chose for a file with the same columns.",
            )
            self.recall_banner.show_message(text)
        self._may_recall = False
        self._start_building()

    def _start_building(self) -> None:
        path, table, options = self.path, self._table, self.options
        show_roles, show_preview = self._show_roles, self._show_preview
        assert table is not None

        def build_preview(progress: Progress) -> tuple[EventLog | None, _Examples]:
            roles = find_roles(table, merge_table_options(table, options))
            post_callback(partial(show_roles, roles))
            post_callback(partial(show_preview, Preview.from_table(table), roles))
            try:
                log = build_log(path, table, options, scale_progress(progress, _READING_FRACTION, 1))
            except LogError:
                if table.is_complete:
                    raise
                # The remaining rows may resolve what the first rows leave ambiguous.
                return None, []
            return log, list_timestamp_examples(table, log)

        self._show_busy()
        show_log = partial(self._show_log, table.is_complete)
        self.jobs.start_job("log", build_preview, lambda result: show_log(*result), self._show_error)

    def _show_busy(self) -> None:
        self.log = None
        self.fix_banner.show_error("")
        self.import_button.setEnabled(not self._is_accept_pending)
        self.counts.setText("Reading…")
        self.row_summary.hide()
        self._bar.show()

    def _show_progress(self, fraction: float, stage: str) -> None:
        self._bar.show_fraction(fraction)
        self.counts.setText(f"{stage}…" if stage else "Reading…")

    def _show_roles(self, roles: DetectedRoles) -> None:
        self._shown_options = roles.options
        self.form.show_options(roles.options, self._table)
        self._form_area.show()

    def _show_preview(self, preview: Preview, roles: DetectedRoles) -> None:
        self.grid.show_rows(preview, roles.options)
        self._show_notes(roles.notes)
        self._empty_state.hide()
        self.grid.show()
        if roles.ambiguity_error:
            self.fix_banner.show_error(roles.ambiguity_error.message, roles.ambiguity_error.fixes)

    def _show_log(self, is_complete: bool, log: EventLog | None, examples: _Examples) -> None:
        if log is None or (source := log.source) is None:
            return
        self.form.show_options(source.options, self._table, examples)
        if not is_complete:
            return
        self.log, self._shown_options = log, source.options
        self.grid.show_rows(self.grid.preview_model.preview, source.options)
        zone = source.zone_description
        self._show_notes((*source.notes, f"Time zone: {zone}.") if zone else source.notes)
        counts = {"case": log.case_count, "event": log.event_count, "activity": len(log.activities)}
        self._show_outcome(
            "  ·  ".join(format_count(count, noun) for noun, count in counts.items()), source.row_summary
        )
        if self._is_accept_pending:
            self.accept()
        elif self.focusWidget() is None or not self.focusWidget().isVisible():
            self.import_button.setFocus()

    def _show_error(self, error: Exception) -> None:
        self.jobs.cancel_jobs()
        self._is_accept_pending = False
        self.import_button.setEnabled(False)
        fixes, settings = (error.fixes, error.settings) if isinstance(error, TraceAuditError) else ((), ())
        if isinstance(error, TraceAuditError):
            self.fix_banner.show_error(error.message, fixes)
        else:
            show_error(error, self)
        if self._table is None:
            self._show_empty_state("No rows to show")
            # The form is useful only if a text-format option is set or is named by the error.
            names = {*settings, *(name for fix in fixes for name in fix.changes)}
            is_relevant = (
                name in names or getattr(self.options, name) is not None for name in FILE_OPTIONS[2:]
            )
            self._form_area.setVisible(any(is_relevant))
            self.form.show_options(self.options, None)
        self._show_outcome("Answer the question above to go on." if fixes else "Nothing was imported.", "")
        if self.fix_banner.buttons:
            self.fix_banner.buttons[0].setFocus()

    def _show_outcome(self, counts: str, row_summary: str) -> None:
        self.counts.setText(counts)
        self.row_summary.setText(row_summary)
        self.row_summary.setVisible(bool(row_summary))
        self._bar.hide()

    def _show_notes(self, notes: tuple[str, ...]) -> None:
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))

    def _show_empty_state(self, text: str) -> None:
        self._empty_state.show_message(text)
        self._empty_state.show()
        for part in (self.grid, self.notes, self._form_area):
            part.hide()

    def _reset_options(self) -> None:
        self.recall_banner.show_message("")
        self.options = with_file_options(ReadOptions(), self.options)
        self.change_options({})


def open_import_dialog(
    parent: QWidget, path: Path, options: ReadOptions | None, on_loaded: Callable[[EventLog], object]
) -> None:
    dialog = ImportDialog(path, options, parent)
    dialog.loaded.connect(on_loaded)
    open_dialog(dialog)
