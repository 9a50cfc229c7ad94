"""Locates and reads a project's source file, asking the user if it has moved or changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.audit.project import Project, SourceMatch, find_source
from engine.errors import TraceAuditError
from engine.log.event_log import EventLog
from engine.log.read import read_log
from engine.log.source import compute_file_digest
from engine.progress import Progress
from gui.dialogs.errors import show_error
from gui.dialogs.files import ALL_FILES, ask_open_path
from gui.dialogs.importing.dialog import open_import_dialog
from gui.dialogs.messages import Choices, ask_choice
from gui.jobs import JobRunner
from gui.session import READ_JOB

_KEPT_NOTE = "The scope, controls and reviews are kept, and each reviewed case that differs will say so."


class SourceLinker:
    """Calls ``on_linked`` with the log once it has been read, and never if the user cancels."""

    def __init__(
        self, project: Project, window: QWidget, jobs: JobRunner, on_linked: Callable[[EventLog], object]
    ) -> None:
        self._project, self._window, self._jobs, self._on_linked = project, window, jobs, on_linked
        self._directory = project.source.parent

    def find_source(self, project_path: Path) -> None:
        self._directory = project_path.parent
        self._jobs.start_job(READ_JOB, partial(find_source, self._project, project_path), self._confirm_match)

    def use_source(self, path: Path) -> None:
        def match_source(progress: Progress) -> SourceMatch:
            return SourceMatch(path, compute_file_digest(path, progress) == self._project.sha256)

        self._jobs.start_job(READ_JOB, match_source, self._read_source)

    def _ask_for_source(self) -> None:
        ask_open_path(self._window, "Choose the log", ALL_FILES, self._directory, self.use_source)

    def _confirm_match(self, match: SourceMatch | None) -> None:
        if match is None:
            text = f"{self._project.source_name} was last at\n{self._project.source}\n\n{_KEPT_NOTE}"
            ask_choice(
                self._window,
                "The project’s log cannot be found",
                text,
                {"Find the log…": self._ask_for_source},
            )
        elif match.unchanged:
            self._read_source(match)
        else:
            text = f"{match.path}\nis not the same as when the project was saved.\n\n{_KEPT_NOTE}"
            use_match = partial(self._read_source, match)
            choices: Choices = {"Use it as it is now": use_match, "Find another file…": self._ask_for_source}
            ask_choice(self._window, "The project’s log has changed", text, choices)

    def _read_source(self, match: SourceMatch) -> None:
        # A period describes one extract only.
        options = self._project.options if match.unchanged else replace(self._project.options, period=None)
        show_preview = partial(open_import_dialog, self._window, match.path, options, self._on_linked)

        def on_error(error: Exception) -> None:
            if isinstance(error, TraceAuditError):
                show_preview()
            else:
                show_error(error, self._window)

        if match.unchanged:
            self._jobs.start_job(READ_JOB, partial(read_log, match.path, options), self._on_linked, on_error)
        else:
            # The stored options may not suit other content, so the user confirms the preview first.
            show_preview()
