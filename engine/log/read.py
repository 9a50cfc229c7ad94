"""Reads an event log in two stages: file to ``RawTable``, then ``RawTable`` to ``EventLog``."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import LogError
from engine.executor import Executor
from engine.log.event_log import EventLog
from engine.log.importing.assembly import assemble_log
from engine.log.importing.formats.dispatch import open_table
from engine.log.importing.limits import check_memory
from engine.log.importing.raw_table import RawTable
from engine.log.options import ReadOptions, with_file_options
from engine.progress import Progress, no_progress, scale_progress


def read_log(
    path: str | Path, options: ReadOptions | None = None, progress: Progress = no_progress, **settings: Any
) -> EventLog:
    """Read an event log. ``settings`` are ``ReadOptions`` fields that override those of ``options``.

    Raise ``LogError`` if the file is unreadable or ambiguous.
    """
    path, options = Path(path), replace(options or ReadOptions(), **settings)
    table = read_table(path, options, scale_progress(progress, 0, 0.65))
    log = build_log(path, table, options, scale_progress(progress, 0.65, 1))
    del table
    pa.default_memory_pool().release_unused()  # so that numpy can use it
    return log


def read_table(
    path: Path, options: ReadOptions, progress: Progress = no_progress, limit: int | None = None
) -> RawTable:
    """Return the file's cells, which depend only on ``FILE_OPTIONS``. Reading may stop at ``limit`` rows."""
    with _translate_read_errors(path, progress) as executor:
        return open_table(path, options, executor, limit)


def build_log(
    path: Path, table: RawTable, options: ReadOptions, progress: Progress = no_progress
) -> EventLog:
    """Build the log from ``table``, which was read from ``path``."""
    with _translate_read_errors(path, progress) as executor:
        return assemble_log(path.absolute(), table, merge_table_options(table, options), executor)


def merge_table_options(table: RawTable, options: ReadOptions) -> ReadOptions:
    """Return ``options`` with the file options that were resolved for ``table``."""
    # Typed formats render numbers with a decimal point.
    decimal = options.decimal or (None if table.kind == "text" else ".")
    return replace(with_file_options(options, table.options), decimal=decimal)


@contextmanager
def _translate_read_errors(path: Path, progress: Progress) -> Iterator[Executor]:
    """Provide an executor, and convert memory and I/O errors to a ``LogError`` that names ``path``."""
    try:
        try:
            check_memory(0)
            with Executor(progress) as executor:
                yield executor
        except MemoryError:
            raise LogError(
                "The log is too large for the memory that is free on this computer. Close other programs, "
                "or export a shorter period or fewer columns."
            ) from None
        except FileNotFoundError as error:
            raise LogError("The file was not found. It may have been moved or renamed.") from error
        except PermissionError as error:
            raise LogError("The file is open in another program, or you may not read it.") from error
        except OSError as error:
            raise LogError(f"The file could not be read: {error.strerror or error}.") from error
    except LogError as read_error:
        read_error.file_name = path.name
        raise
