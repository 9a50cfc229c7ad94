"""Reads XLSX, XLSB, XLS and ODS workbooks."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import batched, count, islice
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from engine.errors import LogError, SuggestedFix
from engine.executor import Executor
from engine.formatting import quote_excerpt, quote_excerpts
from engine.log.importing.formats.stream import InputStream, create_password_error
from engine.log.importing.header import CONCLUSIVE_SCORE, HEADER_SEARCH_ROWS, Header, find_header
from engine.log.importing.limits import check_size, create_damaged_error
from engine.log.importing.raw_table import (
    ColumnBuilder,
    MalformedRow,
    RawTable,
    encode_if_repetitive,
    format_elapsed_time,
)
from engine.log.options import ReadOptions

_BATCH_ROWS = 5000
_OUT_OF_RANGE = "A date or duration out of range (shown as #####)"


def read_table(stream: InputStream, options: ReadOptions, executor: Executor, limit: int | None) -> RawTable:
    file = stream.open_seekable()
    try:
        workbook = executor.run_task(CalamineWorkbook.from_filelike, file)
        metadata = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in metadata}
        sheet, header = _select_sheet(workbook, sheets, options, executor)
    except calamine.CalamineError as error:
        file.seek(0)
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in file.read():
            raise create_password_error() from error
        if "limit exceeded" in str(error):
            raise LogError(
                "A sheet spans more than 100 million cells, which is the limit. Delete any cells far below "
                "or beside the table, or export the log as CSV."
            ) from error
        raise create_damaged_error("workbook") from error

    height = sheet.total_height + 1
    check_size(height, len(header.names))
    builder = ColumnBuilder(header.names)
    invalid_rows, last_row = [], header.row
    for batch in batched(islice(_iter_rows(sheet), header.row, None), _BATCH_ROWS, strict=False):
        invalid_rows += [row for row, cells in enumerate(batch, last_row + 1) if not cells]
        if cells_by_column := list(zip(*filter(None, batch), strict=True)):
            arrays = (pa.array(map(_format_cell, cells), pa.string()) for cells in cells_by_column)
            builder.add_batch(map(encode_if_repetitive, arrays))
        last_row += len(batch)
        executor.report_progress(min(last_row / height, 1), "Reading rows")
    rows = np.setdiff1d(np.arange(header.row, last_row) + 1, invalid_rows, assume_unique=True)
    malformed_rows = tuple(MalformedRow(row, _OUT_OF_RANGE, "") for row in invalid_rows)
    columns = builder.pop_columns(executor)
    resolved = replace(options, sheet=sheet.name, header_row=header.row)
    notes = header.notes
    if len(sheets) > 1:
        notes += (f"Of the workbook's {len(sheets)} sheets, {quote_excerpt(sheet.name)} was read.",)
    return RawTable(columns, rows, resolved, "workbook", malformed_rows, notes, tuple(sheets))


def _select_sheet(
    workbook: CalamineWorkbook, sheets: dict[str, bool], options: ReadOptions, executor: Executor
) -> tuple[CalamineSheet, Header]:
    """Return ``options.sheet``, or else the only visible log-like sheet. ``sheets`` maps to visibility."""
    requested = options.sheet
    if requested is not None and requested not in sheets:
        raise _create_sheet_error(f"There is no sheet {quote_excerpt(requested)}. The workbook has", sheets)
    hidden = [name for name, is_visible in sheets.items() if not is_visible and requested is None]
    candidates = []
    for name in sheets if requested is None else [requested]:
        if name not in hidden and (sheet := executor.run_task(_load_sheet, workbook, name)).height:
            top_rows = islice(_iter_rows(sheet), HEADER_SEARCH_ROWS + (options.header_row or 0))
            texts = [list(map(_format_cell, row)) for row in top_rows]
            candidates.append((sheet, find_header(texts, options)))
    tables = [(sheet, header) for sheet, header in candidates if min(sheet.width, sheet.height) > 1]
    if hidden and not tables:
        raise _create_sheet_error("No visible sheet holds a table. The workbook hides", hidden)
    if not candidates:
        fixes = [SuggestedFix(name, {"sheet": name}) for name in sheets if requested not in (None, name)]
        raise LogError("The sheet is empty." if fixes else "The workbook is empty.", fixes)
    min_score = min(CONCLUSIVE_SCORE, max(header.score for _, header in tables or candidates))
    best = [(sheet, header) for sheet, header in tables or candidates if header.score >= min_score]
    if len(best) > 1:
        raise _create_sheet_error("Which sheet is the log? It could be", [sheet.name for sheet, _ in best])
    return best[0]


def _load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # ODS
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _iter_rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Yield the rows, repeating vertically merged cells. A row that calamine cannot convert is ``[]``."""
    merged: dict[int, dict[int, int]] = defaultdict(dict)
    column_offset = sheet.start[1] if sheet.start else 0
    with suppress(calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):
        for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges:
            if first_column == last_column and 0 <= first_column - column_offset < sheet.width:
                merged[first_row][first_column - column_offset] = last_row
    last_rows: dict[int, int] = {}
    previous_row: list[Any] = []
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    for row_index in count():
        try:
            row: list[Any] = next(rows)
        except StopIteration:
            return
        except BaseException as error:
            # A Rust panic is a BaseException whose class cannot be imported.
            if type(error).__name__ not in ("OverflowError", "ValueError", "PanicException"):
                raise
            yield []
            continue
        if last_rows and previous_row:
            last_rows = {index: last_row for index, last_row in last_rows.items() if last_row >= row_index}
            for index in last_rows:
                row[index] = previous_row[index]
        last_rows |= merged.get(row_index, {})
        yield (previous_row := row)


def _create_sheet_error(prefix: str, names: Collection[str]) -> LogError:
    fixes = (SuggestedFix(name, {"sheet": name}) for name in names)
    return LogError(f"{prefix} {quote_excerpts(names)}.", fixes)


def _format_cell(cell: object) -> str:
    """Return ``cell`` as text: 4711 instead of 4711.0, and dates in ISO order."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e20 else f"{cell:.15g}"
    if isinstance(cell, timedelta):
        return format_elapsed_time(cell.total_seconds())
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
