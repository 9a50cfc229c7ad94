"""The layout of a worksheet on screen and in print: sizes, panes, filters, print areas and images."""

import math
from collections.abc import Iterable
from io import BytesIO
from itertools import takewhile

import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.image import Image
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from engine.export.xlsx.cell_formats import HIGHLIGHT_COLOR, WARNING_COLOR, get_column_format
from engine.export.xlsx.limits import get_text_sizes, is_text, shorten_text
from engine.export.xlsx.sheets import IMAGE_DPI, FormSheet, NumberFormat, Sheet, SheetColumn, TableSheet
from engine.formatting import join_phrases

LINE_HEIGHT, _MAX_ROW_HEIGHT = 15, 409
"""In points."""
_MAX_TITLE_WIDTH, _FILTER_BUTTON_WIDTH, _MAX_PORTRAIT_WIDTH = 30, 4, 100
_MAX_PAGE_WIDTH = 240
"""The characters across a page that stay legible when it is scaled to fit."""
_A4 = 9
_SCREEN_DPI = 96
_ROW_PIXELS, _IMAGE_ROWS, _IMAGE_WIDTH = 24, 22, 940


def compute_width(column: SheetColumn) -> int:
    """Return the width in characters."""
    if is_text(column.values):
        width = math.ceil(get_text_sizes(column.values).max(initial=0) * 1.1) + 2
    elif column.number_format in (NumberFormat.DATE, NumberFormat.TIME):
        width = len(column.number_format.value) + 2
    else:
        largest = pc.max(pc.abs(column.values.cast("float64", safe=False))).as_py() or 0
        width = len(f"{largest:,.2f}" if math.isfinite(largest) else "infinite") + 3
    return max(min(width, column.max_width), min(len(column.title), _MAX_TITLE_WIDTH) + _FILTER_BUTTON_WIDTH)


def compute_height(cells: Iterable[tuple[object, int]]) -> int:
    """Estimate the height from (value, column width) pairs: not every program fits rows on opening."""
    line_count = 1
    for value, width in cells:
        if value and isinstance(value, str):
            line_count = max(line_count, math.ceil(len(value.encode()) / (width - 2)) + value.count("\n"))
    return min(line_count * LINE_HEIGHT, _MAX_ROW_HEIGHT)


def set_up_worksheet(
    workbook: Workbook, worksheet: Worksheet, sheet: Sheet, header: str, footer: str, has_warning: bool
) -> None:
    """Set everything but the cells. A warning takes the first row."""
    worksheet.set_paper(_A4)
    worksheet.set_margins(left=0.5, right=0.5, top=0.8, bottom=0.8)
    worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    footer = _escape_margin_text(footer)
    if isinstance(sheet, FormSheet):
        _set_up_form(worksheet, sheet, int(has_warning))
    elif omitted := _set_up_table(workbook, worksheet, sheet, int(has_warning)):
        footer = f"&8&BNot printed, but in the workbook: {omitted}.&B\n{footer}"
    options = {"scale_with_doc": False}
    worksheet.set_header(f"&L{_escape_margin_text(header)}&R{_escape_margin_text(worksheet.name)}", options)
    worksheet.set_footer(f"&L{footer}&R&8Page &P of &N", options)
    if has_warning:
        worksheet.set_tab_color(WARNING_COLOR)


def _escape_margin_text(text: str) -> str:
    """A header or footer holds 255 characters, and ``&`` starts a control code."""
    return "&8 " + shorten_text(text, 100).replace("&", "&&")


def _set_up_table(workbook: Workbook, worksheet: Worksheet, table: TableSheet, top: int) -> str:
    """Return a description of what the print area omits."""
    widths = list(map(compute_width, table.columns))
    bottom, right = top + len(table), len(widths) - 1
    for index, column in enumerate(table.columns):
        worksheet.set_column(index, index, widths[index], workbook.add_format(get_column_format(column)))
        if column.highlights_row and len(table):
            formula = f'={xl_rowcol_to_cell(top + 1, index, col_abs=True)}<>""'
            shading = workbook.add_format({"bg_color": HIGHLIGHT_COLOR})
            rule = {"type": "formula", "criteria": formula, "format": shading}
            worksheet.conditional_format(top + 1, 0, bottom, right, rule)
    worksheet.freeze_panes(top + 1, 1)
    worksheet.autofilter(top, 0, bottom, right)

    row_count = min(len(table), table.max_printed_rows)
    column_count = len(list(takewhile(lambda column: column.is_printed, table.columns))) or 1
    printed_width = sum(widths[:column_count])
    if printed_width > _MAX_PORTRAIT_WIDTH:
        worksheet.set_landscape()
    worksheet.hide_gridlines(0)
    worksheet.print_area(0, 0, top + row_count, column_count - 1)
    worksheet.repeat_rows(0, top)
    worksheet.fit_to_pages(math.ceil(printed_width / _MAX_PAGE_WIDTH), 0)
    if printed_width > _MAX_PAGE_WIDTH:
        worksheet.repeat_columns(0)
    sizes = ((row_count, len(table), "rows"), (column_count, len(widths), "columns"))
    return join_phrases([f"{total - n:,} of {total:,} {noun}" for n, total, noun in sizes if n < total])


def _set_up_form(worksheet: Worksheet, form: FormSheet, top: int) -> None:
    for index, width in enumerate(form.widths):
        worksheet.set_column(index, index, width)
    worksheet.hide_gridlines(2)
    worksheet.fit_to_pages(1, 0)
    if not form.images:
        return
    # Each image is scaled to one landscape page.
    worksheet.set_landscape()
    worksheet.set_default_row(_ROW_PIXELS * 0.75)
    rows = [top + len(form.rows) + 1 + index * (_IMAGE_ROWS + 1) for index in range(len(form.images))]
    worksheet.set_h_pagebreaks(rows[1:])
    for number, (row, png) in enumerate(zip(rows, form.images, strict=True), 1):
        image = Image(BytesIO(png))
        scale = min(_IMAGE_WIDTH / image.width, _IMAGE_ROWS * _ROW_PIXELS / image.height)
        scale = min(scale / _SCREEN_DPI, 1 / IMAGE_DPI)
        description = f"{worksheet.name}, picture {number} of {len(rows)}"
        options = {"description": description, "x_scale": scale * image.x_dpi, "y_scale": scale * image.y_dpi}
        worksheet.insert_image(row, 0, image, options)
