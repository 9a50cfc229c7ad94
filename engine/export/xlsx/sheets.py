"""The content of a workbook as values, from which it is both written and verified."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
import pyarrow as pa

type CellValue = str | int | float | np.datetime64 | None

IMAGE_DPI = 144


class NumberFormat(Enum):
    """Excel's format codes. ``_)`` pads a number on the right."""

    TEXT = "@"
    WRAPPED = "General"
    INDEX = "0_)"
    COUNT = "#,##0_)"
    DECIMAL = "#,##0.00_)"
    PERCENT = "0.0%_)"
    DATE = "yyyy-mm-dd"
    TIME = "yyyy-mm-dd hh:mm:ss"


class RowStyle(Enum):
    NORMAL = auto()
    TITLE = auto()
    HEADING = auto()
    TOTAL = auto()
    WARNING = auto()


class Match(Enum):
    """How verification compares a cell."""

    EXACT = auto()
    WORDING = auto()
    """Another wording passes. A blank, or another number or name, does not."""
    NONE = auto()


@dataclass(eq=False)
class SheetColumn:
    title: str
    values: pa.Array
    """Strings, numbers or timestamps, in any form that ``pa.array`` takes. A null is a blank cell."""
    number_format: NumberFormat = NumberFormat.TEXT
    match: Match = Match.EXACT
    max_width: int = 50
    is_key: bool = False
    """The key columns together identify a row."""
    is_version_specific: bool = False
    """The values depend on the version of the analysis."""
    is_printed: bool = True
    """The print area ends before the first column that is not printed."""
    highlights_row: bool = False
    """Rows that have a value in this column are shaded."""

    def __post_init__(self) -> None:
        values = self.values if isinstance(self.values, pa.Array | pa.ChunkedArray) else pa.array(self.values)
        self.values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


@dataclass(frozen=True, eq=False)
class TableSheet:
    """A frozen, filterable header and one row per record."""

    columns: tuple[SheetColumn, ...]
    max_printed_rows: int = 100

    def __len__(self) -> int:
        return len(self.columns[0].values)


@dataclass(frozen=True)
class FormRow:
    label: str = ""
    """Identifies the row up to the first colon. The rest is an explanation, which may be reworded."""
    values: tuple[CellValue, ...] = ()
    number_format: NumberFormat = NumberFormat.COUNT
    match: Match = Match.EXACT
    style: RowStyle = RowStyle.NORMAL
    is_version_specific: bool = False


@dataclass(frozen=True, eq=False)
class FormSheet:
    """Labelled rows, and PNG ``images`` at ``IMAGE_DPI`` below them."""

    widths: tuple[int, ...]
    rows: tuple[FormRow, ...]
    is_right_aligned: bool = False
    images: tuple[bytes, ...] = ()

    def add_sections(self, sections: dict[str, list[FormRow]], titles: tuple[str, ...] = ()) -> Self:
        """Return a copy with each list of rows appended under its heading and the column ``titles``."""
        rows = list(self.rows)
        for heading, section in sections.items():
            rows += [FormRow(), FormRow(heading, titles, match=Match.NONE, style=RowStyle.HEADING), *section]
        return replace(self, rows=tuple(rows))


type Sheet = TableSheet | FormSheet


def build_form(title: str, widths: tuple[int, ...], *rows: FormRow) -> FormSheet:
    return FormSheet(widths, (FormRow(title, match=Match.NONE, style=RowStyle.TITLE), *rows))


def build_note(label: str, text: str, match: Match = Match.WORDING) -> FormRow:
    return FormRow(label, (text,), match=match)


def mark_version_specific[T: (FormRow, SheetColumn)](*items: T) -> list[T]:
    return [replace(item, is_version_specific=True) for item in items]


def drop_version_specific(sheet: Sheet) -> Sheet:
    if isinstance(sheet, FormSheet):
        return replace(sheet, rows=tuple(row for row in sheet.rows if not row.is_version_specific))
    return TableSheet(tuple(column for column in sheet.columns if not column.is_version_specific))
