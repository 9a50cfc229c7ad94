"""Asks the user what to do with the recovery files that a crash left."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.audit.project import Project, load_project
from engine.errors import TraceAuditError
from engine.formatting import format_count
from gui.commands.recovery import get_mtime
from gui.dialogs.messages import Choices, ask_choice
from gui.jobs import Callback, JobRunner
from gui.session import READ_JOB


def offer_orphans(
    window: QWidget,
    jobs: JobRunner,
    orphans: Iterator[Path],
    on_recover: Callable[[Project, Path], object],
    on_declined: Callback,
) -> None:
    """Offer ``orphans`` in turn until one is accepted. Cancel keeps a file for the next start."""
    if (orphan := next(orphans, None)) is None:
        on_declined()
        return
    offer_next = partial(offer_orphans, window, jobs, orphans, on_recover, on_declined)

    def discard_orphan() -> None:
        orphan.unlink(missing_ok=True)
        offer_next()

    def on_error(error: Exception) -> None:
        reason = error.full_message if isinstance(error, TraceAuditError) else "It cannot be read."
        text = f"{reason}\n\nThe file is in {orphan.parent}"
        choices: Choices = {"Keep it": offer_next, "Discard": discard_orphan}
        ask_choice(window, "Unsaved work cannot be recovered", text, choices, offer_next)

    def on_result(project: Project) -> None:
        text = (
            f"Work on {project.recovers.name if project.recovers else project.source_name} was not saved. "
            f"The last change was on {datetime.fromtimestamp(get_mtime(orphan)):%Y-%m-%d at %H:%M}, "
            f"with {format_count(len(project.reviews))} reviewed."
        )
        choices: Choices = {"Recover": partial(on_recover, project, orphan), "Discard": discard_orphan}
        ask_choice(window, "Recover your unsaved work?", text, choices, offer_next)

    jobs.start_job(READ_JOB, lambda _: load_project(orphan), on_result, on_error)
