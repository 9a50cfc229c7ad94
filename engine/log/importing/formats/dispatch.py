"""Detects a file's format from its content and dispatches to its reader."""

import gzip
import re
import zipfile
import zlib
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from threading import Event

from engine.errors import Cancelled, LogError
from engine.executor import Executor
from engine.log.importing.formats import FORMATS, FileFormat
from engine.log.importing.formats.stream import InputStream, is_wide_encoding
from engine.log.importing.limits import create_damaged_error
from engine.log.importing.raw_table import RawTable
from engine.log.options import ReadOptions
from engine.log.source import compute_file_digest

_UNSUPPORTED_SIGNATURES = {
    "a PDF document": rb"%PDF",
    "a picture": rb"\x89PNG|\xd8\xff[\xc0-\xfe]|GIF8",
    "an archive other than zip or gzip": rb"7z\xbc\xaf|Rar!|\xfd7zXZ|BZh9|\x28\xb5\x2f\xfd",
    "a tar archive": rb".{1,257}ustar(00|  )",
    "a database": rb"SQLite format|\x01Standard",
    "a text document": rb"\{\\rtf",
    "a web page": rb"(?i:(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|table|meta)\b)",
    "a web archive": rb"(?i:mime-version:)",
    "an XML spreadsheet": rb"<.*urn:schemas-microsoft-com:office:spreadsheet",
    "JSON": rb'\[?\s*\{\s*"',
}
_CONTROL_CHARACTER = re.compile(rb"[\x01-\x08\x0e-\x19]")


def open_table(path: Path, options: ReadOptions, executor: Executor, limit: int | None) -> RawTable:
    """Return the file's table. If ``limit`` is given, reading may stop after that many rows."""
    stat_before = path.stat()
    if path.is_dir():
        raise LogError("This is a folder. Choose the log file in it.")
    if not path.is_file():
        raise LogError("This is not an ordinary file. Save the log to a file, and open that.")
    stop_event = Event()

    def check_stopped(done: float, stage: str) -> None:
        if stop_event.is_set():
            raise Cancelled

    try:
        digest = executor.submit_task(compute_file_digest, path, check_stopped) if limit is None else None
        with InputStream(path, options.member) as stream:
            reader = import_module(f"{__package__}.{_detect_format(stream).module}")
            options = replace(options, member=stream.member)
            table: RawTable = reader.read_table(stream, options, executor, limit)
        if table.is_complete:
            digest = digest or executor.submit_task(compute_file_digest, path, check_stopped)
            table = replace(table, sha256=executor.wait_for(digest))
    except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
        is_workbook = path.suffix.lower().startswith((".xls", ".ods"))
        raise create_damaged_error("workbook" if is_workbook else "archive") from error
    except NotImplementedError as error:
        raise LogError("The archive is packed in a way that cannot be read. Unpack it first.") from error
    finally:
        stop_event.set()
    stat_after = path.stat()
    if (stat_before.st_size, stat_before.st_mtime_ns) != (stat_after.st_size, stat_after.st_mtime_ns):
        raise LogError("The file changed while it was being read. Wait until it is complete, and try again.")
    return replace(table, members=stream.members)


def _detect_format(stream: InputStream) -> FileFormat:
    signature, name = stream.signature, stream.name.lower()
    for kind, pattern in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, signature, re.DOTALL):
            if signature.startswith((b"<", b"MIME")) and name.endswith((".xls", ".xlsx", ".xml", ".mhtml")):
                raise LogError(f"This is {kind}, not a true workbook. Open it in Excel and save it as XLSX.")
            raise LogError(f"This is {kind}, not a log that can be read. Export the log as CSV, XLSX or XES.")
    file_format = next(candidate for candidate in FORMATS if re.match(candidate.signature, signature))
    if not file_format.signature:
        if signature and name.endswith(".xes") and not re.match(rb"[^<\n]*[,;\t|]", signature):
            raise LogError("This is not an XES log: it does not start with a log element. Export it again.")
        head = stream.head
        if not is_wide_encoding(head) and len(_CONTROL_CHARACTER.findall(head)) > max(8, len(head) // 50):
            raise LogError("This is not a text file, a workbook, Parquet or XES. Export the log as CSV.")
    return file_format
