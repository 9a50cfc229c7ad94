"""Writing sheets to a workbook file with XlsxWriter."""

import re
import traceback
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from io import IOBase
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from engine.arrays import compute_offsets
from engine.export.xlsx.cell_formats import HEADER_FORMAT, ROW_FORMATS, get_column_format, get_form_format
from engine.export.xlsx.cells import Cell, to_cell, to_cells
from engine.export.xlsx.limits import get_text_sizes
from engine.export.xlsx.page_setup import LINE_HEIGHT, compute_height, compute_width, set_up_worksheet
from engine.export.xlsx.sheets import FormSheet, NumberFormat, RowStyle, Sheet, TableSheet
from engine.progress import Progress, scale_progress

_BATCH_CELLS = 10_000
_BYTES_PER_CELL = 200
"""Text of this size counts as one more cell in a batch."""
_ESCAPE_PREFIX = re.compile(r"(?<=_)(?=x[0-9A-Fa-f])")


def write_workbook(
    path: Path, sheets: Mapping[str, Sheet], *, header: str, footer: str, warning: str, progress: Progress
) -> None:
    """Write ``sheets``, which must be within Excel's limits. ``warning`` takes the first row of each.

    Temporary files go beside ``path``, so that no case data reaches the system's temporary directory.
    """
    sizes = np.array([len(sheet) if isinstance(sheet, TableSheet) else 1 for sheet in sheets.values()]) + 1
    spans = pairwise((0.85 * compute_offsets(sizes) / sizes.sum()).tolist())
    with (
        TemporaryDirectory(".tmp", ".", path.parent, ignore_cleanup_errors=True) as directory,
        path.open("wb") as file,
        ThreadPoolExecutor(1) as executor,
    ):
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        workbook.set_properties({"title": header, "comments": footer})
        top = 1 if warning else 0
        try:
            for (name, sheet), span in zip(sheets.items(), spans, strict=True):
                worksheet = workbook.add_worksheet(name)
                set_up_worksheet(workbook, worksheet, sheet, header, footer, bool(warning))
                _write_row(worksheet, 0, [warning], [workbook.add_format(ROW_FORMATS[RowStyle.WARNING])])
                if isinstance(sheet, TableSheet):
                    _write_table(workbook, worksheet, sheet, top, scale_progress(progress, *span))
                else:
                    _write_form(workbook, worksheet, sheet, top)
            future = executor.submit(_pack_workbook, workbook)
            while not wait([future], 0.1).done:
                progress(0.9, "Compressing the workbook")
            future.result()
        except BaseException:
            # Workbook.close() has no cancellation. It fails at its next use of a closed file.
            _close_files(workbook, [file])
            raise


def _pack_workbook(workbook: Workbook) -> None:
    try:
        workbook.close()
    except Exception as error:
        cause = error.args[0] if isinstance(error, FileCreateError) else error
        frames = traceback.walk_tb(cause.__traceback__)
        _close_files(workbook, [value for frame, _ in frames for value in frame.f_locals.values()])
        raise cause from None


def _close_files(workbook: Workbook, objects: Iterable[object]) -> None:
    """Close the files among ``objects`` and those of the worksheets. Windows cannot delete an open file."""
    for value in [*objects, *(value for sheet in workbook.worksheets() for value in [*vars(sheet).values()])]:
        if isinstance(value, IOBase | ZipFile):
            with suppress(OSError, ValueError):
                value.close()


def _write_row(worksheet: Worksheet, row: int, cells: Iterable[Cell], formats: Sequence[Format]) -> None:
    """Use only typed calls, so that no text becomes a number, formula or link."""
    for column, cell in enumerate(cells):
        if not isinstance(cell, str):
            worksheet.write_number(row, column, cell, formats[column])
        elif "_x" in cell and cell.isprintable() and len(runs := _ESCAPE_PREFIX.split(cell)) > 1:
            # write_string leaves the second code of _x0041_x0042_ unescaped. No code spans two runs.
            tokens = [token for run in runs for token in (formats[column], run)]
            worksheet.write_rich_string(row, column, *tokens, formats[column])
        elif cell:
            worksheet.write_string(row, column, cell, formats[column])


def _write_form(workbook: Workbook, worksheet: Worksheet, form: FormSheet, top: int) -> None:
    for index, row in enumerate(form.rows, top):
        values = [row.label, *row.values, *[None] * (len(form.widths) - len(row.values) - 1)]
        formats = [
            workbook.add_format(get_form_format(row, value, form.is_right_aligned and column > 0))
            for column, value in enumerate(values)
        ]
        if row.style is RowStyle.TITLE:
            worksheet.set_row(index, 1.8 * LINE_HEIGHT)
        elif row.style is not RowStyle.WARNING:
            worksheet.set_row(index, compute_height(zip(values, form.widths, strict=True)))
        if row.style in (RowStyle.HEADING, RowStyle.TOTAL):
            for column, cell_format in enumerate(formats):
                worksheet.write_blank(index, column, None, cell_format)
        _write_row(worksheet, index, map(to_cell, values), formats)


def _write_table(
    workbook: Workbook, worksheet: Worksheet, table: TableSheet, top: int, progress: Progress
) -> None:
    columns = table.columns
    titles, widths = [column.title for column in columns], list(map(compute_width, columns))
    worksheet.set_row(top, compute_height(zip(titles, widths, strict=True)))
    _write_row(worksheet, top, titles, [workbook.add_format(HEADER_FORMAT)] * len(titles))
    formats = [workbook.add_format(get_column_format(column)) for column in columns]
    wrapped = [index for index, column in enumerate(columns) if column.number_format is NumberFormat.WRAPPED]
    costs = sum(1 + get_text_sizes(column.values) / _BYTES_PER_CELL for column in columns)
    starts = np.flatnonzero(np.diff(np.cumsum(costs) // _BATCH_CELLS, prepend=-1)).tolist()
    for start, stop in pairwise([*starts, len(table)]):
        progress(start / len(table), f"Writing the sheet {worksheet.name}")
        rows = zip(*(to_cells(column.values[start:stop]) for column in columns), strict=True)
        for row, cells in enumerate(rows, top + 1 + start):
            height = compute_height([(cells[index], widths[index]) for index in wrapped])
            if height > LINE_HEIGHT:
                worksheet.set_row(row, height)
            _write_row(worksheet, row, cells, formats)
