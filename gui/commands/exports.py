"""Commands that export the findings and verify a workbook."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.export.findings import export_findings
from engine.export.verify import Verification, verify
from engine.formatting import join_phrases
from gui.commands.projects import derive_output_path
from gui.dialogs.base import open_dialog
from gui.dialogs.errors import show_error
from gui.dialogs.files import ALL_FILES, ask_open_path, ask_save_path
from gui.dialogs.messages import ask_choice, show_warning
from gui.dialogs.verification import VerificationDialog
from gui.jobs import Callback
from gui.session import Session

# The suffix of each name filter, and whether that format lists all cases.
FILE_TYPES = {
    "Working paper, flagged cases (*.xlsx)": (".xlsx", False),
    "Working paper, all cases (*.xlsx)": (".xlsx", True),
    "Table of flagged cases (*.csv)": (".csv", False),
    "Table of all cases (*.csv)": (".csv", True),
}
_FAILURE_TITLE = "The findings were not saved"


class ExportCommands(QObject):
    exported = Signal(Path)

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._queued: dict[Path, bool] = {}
        """``all_cases`` by path, for each export that waits for the audit to finish."""
        self._last_path: Path | None = None
        """The last export of the open log. Dialogs never default to the directory of another log."""
        session.run_changed.connect(self._start_queued)
        session.log_changed.connect(self._clear_last_path)

    def ask_and_export(self) -> None:
        if self._session.is_stale and not self._session.is_running:
            text = "The last run did not finish, so the findings on screen come from your earlier settings."
            ask_choice(
                self._window,
                "These findings are out of date",
                text,
                {"Export them as they are": self._ask_path},
            )
        else:
            self._ask_path()

    def export_to(self, path: Path, all_cases: bool = False) -> None:
        """Export the findings, after the running audit if there is one."""
        session, audit = self._session, self._session.audit
        self._last_path = path
        if session.is_running:
            self._queued[path] = all_cases
        elif audit is None:
            self._report_unwritten([path])
        else:
            task = partial(export_findings, audit, path, session.reviews, all_cases)
            on_error = partial(show_error, parent=self._window, title=_FAILURE_TITLE)
            # The job name includes the path, so that exports to different files do not cancel each other.
            session.file_jobs.start_job(f"export {path}", task, lambda _: self.exported.emit(path), on_error)

    def confirm_close(self, on_confirmed: Callback) -> None:
        """Call ``on_confirmed`` unless an export is unfinished and the user chooses to wait for it."""
        if self._queued or any(name.startswith("export") for name in self._session.file_jobs.job_names):
            text = "If you close now, the file will not be written."
            ask_choice(
                self._window, "The findings are still being saved", text, {"Close anyway": on_confirmed}
            )
        else:
            on_confirmed()

    def discard_queued(self) -> None:
        self._queued.clear()

    def ask_and_verify(self) -> None:
        """Ask for a workbook and its log, and repeat the analysis. The open log is not affected."""

        def ask_for_log(workbook: Path) -> None:
            title = "Step 2 of 2: choose the log that it came from"
            default = self._get_source_path() or workbook.parent
            ask_open_path(self._window, title, ALL_FILES, default, partial(self.verify_files, workbook))

        title, last_path = "Step 1 of 2: choose the workbook to verify", self._last_path
        default = last_path if last_path and last_path.suffix == ".xlsx" else self._get_default_path().parent
        ask_open_path(self._window, title, f"Workbooks (*.xlsx);;{ALL_FILES}", default, ask_for_log)

    def verify_files(self, workbook: Path, log: Path) -> None:
        def on_result(verification: Verification) -> None:
            open_dialog(VerificationDialog(verification, workbook, log, self._window), outlives_log=True)

        on_error = partial(show_error, parent=self._window, title="The workbook could not be verified")
        self._session.file_jobs.start_job("verify", partial(verify, workbook, log), on_result, on_error)

    def _ask_path(self) -> None:
        def on_selected(path: Path, name_filter: str) -> None:
            self.export_to(path, name_filter in FILE_TYPES and FILE_TYPES[name_filter][1])

        suffixes = {name_filter: suffix for name_filter, (suffix, _) in FILE_TYPES.items()}
        ask_save_path(self._window, "Export findings", suffixes, self._get_default_path(), on_selected)

    def _get_source_path(self) -> Path | None:
        log = self._session.log
        return log.source.path if log is not None and log.source is not None else None

    def _get_default_path(self) -> Path:
        path = derive_output_path(self._get_source_path() or Path("Log"), " findings.xlsx")
        return self._last_path.with_name(path.name) if self._last_path else path

    def _start_queued(self) -> None:
        session = self._session
        if not self._queued or session.is_running:
            return
        queued, self._queued = self._queued, {}
        if session.audit is None or session.is_stale or session.audit.result.is_partial:
            self._report_unwritten(list(queued))
        else:
            for path, all_cases in queued.items():
                self.export_to(path, all_cases)

    def _report_unwritten(self, paths: list[Path]) -> None:
        names = join_phrases([path.name for path in paths])
        show_warning(self._window, _FAILURE_TITLE, f"Detection did not finish. Export {names} again.")

    def _clear_last_path(self) -> None:
        self._last_path = None
