"""Splitting of content that exceeds Excel's limits, so that nothing is truncated."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.export.diagrams.flow_chart import replace_unprintable
from engine.export.xlsx.sheets import FormRow, FormSheet, Match, Sheet, SheetColumn, TableSheet

MAX_ROWS = 1_048_576 - 2
"""Excludes the header row and the warning row."""
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
"""In UTF-16 code units, as Excel counts."""
MAX_FORM_LENGTH = 1_200
"""The characters that a form's cell can show at Excel's maximum row height."""

_PART_SEPARATOR = ", part "


def split_sheet(name: str, sheet: Sheet) -> dict[str, Sheet]:
    """Return ``sheet`` under ``name``, followed by continuation sheets if it is too large."""
    if isinstance(sheet, FormSheet):
        return {name: replace(sheet, rows=tuple(part for row in sheet.rows for part in _split_row(row)))}
    parts = enumerate(_split_table(sheet), 1)
    return {f"{name}{_PART_SEPARATOR}{number}" if number > 1 else name: part for number, part in parts}


def get_base_name(name: str) -> str:
    """Return the name of the sheet that ``name`` is or continues."""
    return name.partition(_PART_SEPARATOR)[0]


def is_text(values: pa.Array) -> bool:
    value_type = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    return pa.types.is_string(value_type) or pa.types.is_large_string(value_type)


def get_text_sizes(values: pa.Array) -> Ints:
    """Return each value's UTF-8 size, an upper bound of its length in Excel; 0 unless it is text."""
    if not is_text(values):
        return np.zeros(len(values), np.int64)
    if pa.types.is_dictionary(values.type):
        return np.append(get_text_sizes(values.dictionary), 0)[values.indices.fill_null(-1).to_numpy()]
    return pc.binary_length(values).fill_null(0).to_numpy().astype(np.int64, copy=False)


def split_text(text: str, max_length: int) -> list[str]:
    """Split ``text`` into chunks of at most ``max_length`` UTF-16 code units, keeping surrogate pairs."""
    chunks, start = [], 0
    while start < len(text):
        encoded = text[start : start + max_length].encode("utf-16-le")
        chunks.append(encoded[: 2 * max_length].decode("utf-16-le", "ignore"))
        start += len(chunks[-1])
    return chunks or [""]


def shorten_text(text: str, max_length: int) -> str:
    return replace_unprintable(text if len(text) <= max_length else text[: max_length - 1] + "…")


def _number_label(label: str, index: int) -> str:
    return f"{label} (continued {index})" if index else label


def _split_row(row: FormRow) -> Iterator[FormRow]:
    label, *label_chunks = split_text(row.label, MAX_FORM_LENGTH)
    chunks = [split_text(item, MAX_FORM_LENGTH) if isinstance(item, str) else [item] for item in row.values]
    for index, values in enumerate(list(zip_longest(*chunks)) or [()]):
        match = Match.NONE if index and row.match is Match.WORDING else row.match
        yield replace(row, label=_number_label(label, index), values=values, match=match)
    yield from (FormRow(chunk, match=Match.NONE) for chunk in label_chunks)


def _split_column(column: SheetColumn) -> Iterator[SheetColumn]:
    if get_text_sizes(column.values).max(initial=0) <= MAX_CELL_LENGTH:
        yield column
        return
    encoded = pc.dictionary_encode(column.values)
    chunks = zip_longest(*(split_text(text, MAX_CELL_LENGTH) for text in encoded.dictionary.to_pylist()))
    for index, texts in enumerate(chunks):
        values = pa.array(texts, pa.large_string()).take(encoded.indices)
        yield replace(column, title=_number_label(column.title, index), values=values)


def _deduplicate_titles(columns: Iterable[SheetColumn]) -> Iterator[SheetColumn]:
    """Verification finds columns by title, and a log's columns can have any name."""
    titles: set[str] = set()
    for column in columns:
        title = stem = split_text(column.title, MAX_CELL_LENGTH - 20)[0]
        number = 1
        while title in titles:
            number += 1
            title = f"{stem} ({number})"
        titles.add(title)
        yield replace(column, title=title)


def _split_table(table: TableSheet) -> Iterator[TableSheet]:
    """Every part repeats the key columns."""
    columns = list(_deduplicate_titles(part for column in table.columns for part in _split_column(column)))
    others = [column for column in columns if not column.is_key]
    capacity = MAX_COLUMNS - (len(columns) - len(others))
    for left, top in product(range(0, len(others) or 1, capacity), range(0, len(table) or 1, MAX_ROWS)):
        included = set(others[left : left + capacity])
        selected = (column for column in columns if column.is_key or column in included)
        sliced = tuple(replace(column, values=column.values.slice(top, MAX_ROWS)) for column in selected)
        yield TableSheet(sliced, max(table.max_printed_rows - top, 0))
