"""Re-reads the open log with changed options."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.errors import LogError, TraceAuditError
from engine.log.event_log import EventLog
from engine.log.read import read_log
from engine.progress import Progress
from gui.dialogs.errors import show_error
from gui.dialogs.importing.dialog import open_import_dialog
from gui.dialogs.messages import ask_choice
from gui.session import READ_JOB, Session

_FAILURE_TITLE = "The change could not be made"


def reread_log(session: Session, parent: QWidget, changes: Mapping[str, Any]) -> None:
    """Apply ``changes`` to the ``ReadOptions`` of the open log. An error's fixes are offered as buttons."""
    if session.log is None or (source := session.log.source) is None:
        return

    def read_source(progress: Progress) -> EventLog:
        log = read_log(source.path, replace(source.options, **changes), progress)
        if log.source and log.source.sha256 != source.sha256:
            raise LogError(
                "The file has changed since it was read. Use “Change import settings” to read it again."
            )
        return log

    def on_error(error: Exception) -> None:
        if isinstance(error, TraceAuditError) and error.fixes:
            retry = partial(reread_log, session, parent)
            choices = {fix.label: partial(retry, {**changes, **fix.changes}) for fix in error.fixes}
            ask_choice(parent, _FAILURE_TITLE, error.full_message, choices)
        else:
            show_error(error, parent, _FAILURE_TITLE)

    session.jobs.start_job(READ_JOB, read_source, session.replace_log, on_error)


def change_import_settings(session: Session, parent: QWidget) -> None:
    if session.log is None or (source := session.log.source) is None:
        return

    def on_loaded(log: EventLog) -> None:
        # A file that was overwritten is a newer extract, with another period.
        is_same_file = log.source is not None and log.source.sha256 == source.sha256
        session.replace_log(log if is_same_file else log.with_period(None))

    open_import_dialog(parent, source.path, source.options, on_loaded)
