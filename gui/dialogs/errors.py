"""Shows errors to the user, and logs unexpected ones without any case data."""

import platform
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from engine.errors import TraceAuditError
from engine.version import NAME, VERSION
from gui.dialogs.messages import show_warning
from gui.settings import get_data_directory

_MAX_LOG_BYTES = 1 << 20


def get_error_log_path() -> Path:
    return get_data_directory() / "errors.log"


def show_error(
    error: BaseException, parent: QWidget | None = None, title: str = "That could not be done"
) -> None:
    """Show ``error`` without blocking. ``title`` applies to a ``TraceAuditError``; others are also logged."""
    if isinstance(error, TraceAuditError):
        text = error.full_message
    elif isinstance(error, MemoryError):
        title = "There is not enough memory"
        text = "Close other programs, or use an extract with fewer rows or columns, and try again."
    else:
        title = "Something went wrong"
        text = f"{NAME} met an unexpected error ({type(error).__name__}). Your work is still open."
        with suppress(OSError):
            log_error(error)
            text += (
                f"\n\nA technical record, which holds nothing from your log, is in\n{get_error_log_path()}"
            )
    # An error in a paint handler recurs on every repaint, so identical messages are shown once.
    boxes = (box for box in QApplication.topLevelWidgets() if isinstance(box, QMessageBox))
    if not any(box.isVisible() and box.informativeText() == text for box in boxes):
        show_warning(parent, title, text)


def log_error(error: BaseException) -> None:
    """Append the traceback of ``error`` to the log, without its message, which may quote case data."""
    lines = [f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC, {NAME} {VERSION}, {platform.system()}"]
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        seen.append(cause)
        lines.append(type(cause).__qualname__)
        for frame, line in traceback.walk_tb(cause.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}")
        cause = cause.__cause__ or cause.__context__
    path = get_error_log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    is_full = path.exists() and path.stat().st_size > _MAX_LOG_BYTES
    with path.open("w" if is_full else "a", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n\n")
