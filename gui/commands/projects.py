"""Commands that open a log or project, and save, relink, recover and close a project."""

from collections import deque
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.audit.plan import Plan
from engine.audit.project import SUFFIX, Project, load_project, save_project
from engine.errors import TraceAuditError
from engine.log.event_log import EventLog
from engine.log.read import read_log
from gui.commands.recovery import RecoveryFile, get_mtime
from gui.commands.recovery_prompt import offer_orphans
from gui.commands.source_linker import SourceLinker
from gui.dialogs.errors import show_error
from gui.dialogs.files import ALL_FILES, ask_open_path, ask_save_path
from gui.dialogs.importing.dialog import open_import_dialog
from gui.dialogs.messages import ask_choice
from gui.jobs import Callback, JobRunner, make_timer
from gui.session import READ_JOB, Session
from gui.settings import add_recent_file
from resources import SAMPLE_LOG

type FileStamp = tuple[int, int] | None

_SAVE_JOB = "save"


class ProjectCommands(QObject):
    """No command blocks: each continues in a callback once its jobs and dialogs have finished."""

    changed = Signal()
    notified = Signal(str)
    """A message for the status bar."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.path: Path | None = None
        self.recovery = RecoveryFile()
        self._jobs = JobRunner(self)
        self._session, self._window = session, window
        self._saved_project: Project | None = None
        self._stamp: FileStamp = None
        """The stamp of ``path`` when this window last read or wrote it, to detect a concurrent save."""
        self._deferred: deque[Callback] = deque()
        self._backup_timer = make_timer(self, 0, self._write_backup)
        self.changed.connect(self._backup_timer.start)
        session.loaded.connect(partial(self._set_state, None, None, None))
        for signal in (session.log_changed, session.plan_changed, session.reviews_changed):
            signal.connect(self.changed)
        for signal in (session.marking_changed, self._jobs.state_changed):
            signal.connect(self._run_deferred)

    @property
    def is_modified(self) -> bool:
        """Whether closing now would lose work."""
        project = self._get_project()
        if project is None:
            return False
        if self.path is None:
            return project.plan != Plan() or len(project.reviews) > 0 or project.options.period is not None
        return project != self._saved_project

    def open_file(self, path: Path) -> None:
        """Open a log or a project. The current one stays open until the new one has been read."""
        self.confirm_close(partial(self._start_opening, path.absolute()))

    def save_project(self, on_saved: Callback = lambda: None) -> None:
        """Call ``on_saved`` once the file is on disk, and never if saving fails or is cancelled."""

        def check_stamp() -> None:
            if self.path is None:
                self.save_as(on_saved)
            elif _read_stamp(self.path) in (self._stamp, None):
                self.save_to(self.path, on_saved)
            else:
                text = f"{self.path.name} has been saved from elsewhere since. Replacing it loses that work."
                overwrite = partial(self.save_to, self.path, on_saved)
                choices = {"Save as…": partial(self.save_as, on_saved), "Replace": overwrite}
                ask_choice(self._window, "The project file has changed", text, choices)

        self._after_pending_writes(check_stamp)

    def save_as(self, on_saved: Callback = lambda: None) -> None:
        if project := self._get_project():
            default = self.path or derive_output_path(project.source, SUFFIX)
            ask = partial(ask_save_path, self._window, "Save the project", {f"Projects (*{SUFFIX})": SUFFIX})
            ask(default, lambda path, _: self.save_to(path, on_saved))

    def save_to(self, path: Path, on_saved: Callback = lambda: None) -> None:
        def start_saving() -> None:
            if project := self._get_project():
                on_error = partial(show_error, parent=self._window, title="The project was not saved")
                on_result = partial(finish_saving, project)
                self._jobs.start_job(_SAVE_JOB, lambda _: save_project(project, path), on_result, on_error)

        def finish_saving(project: Project, _: None) -> None:
            self._set_state(path.absolute(), project, _read_stamp(path))
            self.notified.emit(f"Project saved to {self.path}")
            on_saved()

        self._after_pending_writes(start_saving)

    def ask_for_extract(self) -> None:
        if project := self._get_project():
            ask_open_path(self._window, "Choose the log", ALL_FILES, project.source.parent, self.use_extract)

    def use_extract(self, path: Path) -> None:
        """Continue with the log at ``path``, keeping the plan and the reviews."""

        def on_linked(project: Project, log: EventLog) -> None:
            self._session.replace_log(log)
            self._report_source(project)

        if project := self._get_project():
            linker = SourceLinker(project, self._window, self._session.jobs, partial(on_linked, project))
            linker.use_source(path)

    def offer_recovery(self, on_declined: Callback) -> None:
        window, jobs = self._window, self._session.file_jobs

        def find_source(project: Project, orphan: Path) -> None:
            linker = SourceLinker(project, window, jobs, partial(self._recover_project, project, orphan))
            linker.find_source(project.recovers or orphan)

        offer_orphans(window, jobs, self.recovery.iter_orphans(), find_source, on_declined)

    def confirm_close(self, on_confirmed: Callback) -> None:
        """Call ``on_confirmed`` once all work is saved, or the user has chosen to discard it."""

        def ask_if_modified() -> None:
            if not self.is_modified:
                on_confirmed()
                return
            text = "Your changes to the scope, settings, controls and reviews will otherwise be lost."
            # The window accepts edits during the save, so the check is repeated afterwards.
            save = partial(self.save_project, partial(self.confirm_close, on_confirmed))
            ask_choice(self._window, "Save the project?", text, {"Save": save, "Don’t save": on_confirmed})

        self._after_pending_writes(ask_if_modified)

    def close_project(self) -> None:
        """Close the log and delete the recovery file, without confirmation."""
        self._session.close_log()
        self._backup_timer.stop()
        self.recovery.submit_write(None).result()

    def _get_project(self) -> Project | None:
        session = self._session
        if session.log is None or session.log.source is None:
            return None
        return Project.from_source(session.log.source, session.plan, session.reviews)

    def _after_pending_writes(self, callback: Callback) -> None:
        """Call ``callback`` once the note being typed, queued review marks and any save are complete."""
        self._session.commit_requested.emit()
        self._deferred.append(callback)
        self._run_deferred()

    def _run_deferred(self) -> None:
        while self._deferred and not (self._session.is_marking or self._jobs.is_running(_SAVE_JOB)):
            self._deferred.popleft()()

    def _start_opening(self, path: Path) -> None:
        jobs, previous, stamp = self._session.file_jobs, self._get_project(), _read_stamp(path)
        for runner in (jobs, self._session.jobs):
            runner.cancel_jobs(READ_JOB)

        def switch_when_safe(load: Callback) -> None:
            # The window accepts edits while the file is read, and those have not been confirmed.
            self._after_pending_writes(
                lambda: load() if self._get_project() == previous else self.confirm_close(load)
            )

        def on_log_read(log: EventLog) -> None:
            if path != SAMPLE_LOG:
                add_recent_file(path)
            switch_when_safe(partial(self._session.load_log, log))

        def on_project_read(project: Project) -> None:
            def on_linked(log: EventLog) -> None:
                switch_when_safe(partial(self._load_project, project, log, path, stamp))

            SourceLinker(project, self._window, jobs, on_linked).find_source(path)

        if path.suffix.lower() == SUFFIX:
            on_error = partial(show_error, parent=self._window, title="The project could not be opened")
            jobs.start_job(READ_JOB, lambda _: load_project(path), on_project_read, on_error)
        elif path == SAMPLE_LOG:
            jobs.start_job(READ_JOB, lambda progress: read_log(path, progress=progress), on_log_read)
        else:
            open_import_dialog(self._window, path, None, on_log_read)

    def _load_project(self, project: Project, log: EventLog, path: Path, stamp: FileStamp) -> None:
        self._session.load_log(log, project.plan, project.reviews)
        current, known_paths = self._get_project(), (project.source, project.nearby)
        # A changed source, or one that the user located, is not recorded in the file yet.
        is_recorded = current and current.sha256 == project.sha256 and current.source in known_paths
        self._set_state(path, current if is_recorded else None, stamp)
        self._report_source(project)

    def _recover_project(self, project: Project, orphan: Path, log: EventLog) -> None:
        path = project.recovers
        stamp = _read_stamp(path) if path and get_mtime(path) <= get_mtime(orphan) else None
        self._session.load_log(log, project.plan, project.reviews)
        # A project saved after the crash has newer work, so overwriting it needs confirmation.
        self._set_state(path, None, stamp)
        self.notified.emit("Your work is recovered. Save the project to keep it.")
        with suppress(TraceAuditError, OSError):
            self.recovery.submit_write(self._get_unsaved_project()).result()
            orphan.unlink()

    def _report_source(self, previous: Project) -> None:
        current = self._get_project()
        if current is not None and current.sha256 != previous.sha256:
            note = " Its period is estimated again." if previous.options.period else ""
            self.notified.emit(
                f"The project now uses {current.source}, which differs from its earlier log.{note}"
            )
        elif current is not None and current.source != previous.source:
            self.notified.emit(f"The same log is now at {current.source}")

    def _set_state(self, path: Path | None, saved_project: Project | None, stamp: FileStamp) -> None:
        self.path, self._saved_project, self._stamp = path, saved_project, stamp
        if path is not None:
            add_recent_file(path)
        self.changed.emit()

    def _get_unsaved_project(self) -> Project | None:
        project = self._get_project()
        return replace(project, recovers=self.path) if project and self.is_modified else None

    def _write_backup(self) -> None:
        future = self.recovery.submit_write(self._get_unsaved_project())

        def on_error(error: Exception) -> None:
            if not isinstance(error, CancelledError):
                self.notified.emit("No recovery copy can be kept. Save the project often.")

        self._jobs.start_job("backup", lambda _: future.result(), lambda _: None, on_error)


def derive_output_path(source: Path, ending: str) -> Path:
    """Return the stem of ``source`` plus ``ending``, in its directory. For the sample, the name only."""
    name = Path(source.name.removesuffix(".gz")).stem + ending
    return Path(name) if source == SAMPLE_LOG else source.with_name(name)


def _read_stamp(path: Path) -> FileStamp:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
