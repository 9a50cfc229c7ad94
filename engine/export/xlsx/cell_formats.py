"""XlsxWriter format properties for each type of cell."""

from typing import Any

from engine.export.xlsx.limits import get_text_sizes
from engine.export.xlsx.sheets import CellValue, FormRow, NumberFormat, RowStyle, SheetColumn

type FormatProperties = dict[str, Any]

ACCENT_COLOR, WARNING_COLOR, HIGHLIGHT_COLOR = "#1F3A5F", "#B3261E", "#FDEBD0"

ROW_FORMATS: dict[RowStyle, FormatProperties] = {
    RowStyle.NORMAL: {},
    RowStyle.TITLE: {"bold": True, "font_size": 18, "font_color": ACCENT_COLOR, "text_wrap": False},
    RowStyle.HEADING: {"bold": True, "font_color": ACCENT_COLOR, "bottom": 1, "bottom_color": ACCENT_COLOR},
    RowStyle.TOTAL: {"bold": True, "top": 1, "top_color": "#B8C2CE"},
    RowStyle.WARNING: {"bold": True, "font_color": WARNING_COLOR, "text_wrap": False},
}
# Left-aligned even above numbers, because the filter button covers the right.
_BASE_FORMAT = {"text_wrap": True, "valign": "top", "align": "left"}
HEADER_FORMAT = _BASE_FORMAT | {"bold": True, "font_color": "#FFFFFF", "bg_color": ACCENT_COLOR}


def get_column_format(column: SheetColumn) -> FormatProperties:
    code = column.number_format.value
    return _BASE_FORMAT | {
        # The text format shows more than 255 characters as ####.
        "num_format": "General" if get_text_sizes(column.values).max(initial=0) > 255 else code,
        "text_wrap": column.number_format is NumberFormat.WRAPPED,
        "align": "right" if code.endswith("_)") else "left",
    }


def get_form_format(row: FormRow, value: CellValue, is_right_aligned: bool) -> FormatProperties:
    code = "General" if isinstance(value, str | None) else row.number_format.value
    alignment = "right" if is_right_aligned else "left"
    return _BASE_FORMAT | {"num_format": code, "align": alignment} | ROW_FORMATS[row.style]
