"""Comparison of a saved worksheet with the sheet that it should hold.

Rows are matched by key and columns by title, so their order does not matter. Columns and form rows that a
reviewer has added are ignored.
"""

import glob
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from engine.export.xlsx.cells import EXCEL_EPOCH, to_cell, to_cells
from engine.export.xlsx.limits import shorten_text
from engine.export.xlsx.sheets import FormSheet, Match, NumberFormat, Sheet, TableSheet
from engine.formatting import format_list
from engine.progress import Progress

type CellRow = Sequence[object]
type _CellSpec = tuple[str, NumberFormat, Match]

MAX_LISTED = 20
"""The differences listed per sheet. The rest are counted."""

_BATCH_CELLS = 100_000
_MAX_HEADER_ROW = 50
_STAGE = "Comparing the sheets"
_EPOCH: datetime = EXCEL_EPOCH.item()
# Spreadsheet programs convert line endings when they save.
_LINE_ENDING = re.compile(r"\r\n|\n\r|\r")
_NUMBER_OR_QUOTATION = r"-?\d+(?:\.\d+)?|(?<=“)[^“”]*(?=”)"
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}\b)")


class Mismatch(NamedTuple):
    message: str
    sentences: tuple[str, str] | None = None
    """The actual and the expected text, if the mismatch may be a rewording."""


class WordingRule(NamedTuple):
    """Tells a rewording from an edit of a sentence's facts: its numbers, quotations and ``names``."""

    names: frozenset[str] = frozenset()
    allows_new_facts: bool = False

    def accepts_text(self, actual: str, expected: str) -> bool:
        actual, expected = (_THOUSANDS_SEPARATOR.sub("", text).strip() for text in (actual, expected))
        names = (name for name in self.names if name in actual or name in expected)
        words = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True))
        fact = re.compile("|".join([*words, _NUMBER_OR_QUOTATION]))
        if not actual or fnmatchcase(actual, "*".join(map(glob.escape, fact.split(expected)))):
            return actual == expected
        return self.allows_new_facts or set(fact.findall(actual)) <= set(fact.findall(expected))


def compare_sheet(
    name: str, sheet: Sheet, rows: Iterable[CellRow], wording: WordingRule, progress: Progress
) -> Iterator[Mismatch]:
    """Yield how ``rows`` depart from ``sheet``. Only the accepted rewordings keep their ``sentences``."""
    if isinstance(sheet, FormSheet):
        mismatches = _compare_form(sheet, rows)
    else:
        mismatches = _compare_table(sheet, iter(rows), progress)
    count = 0
    for item in mismatches:
        if item.sentences and wording.accepts_text(*item.sentences):
            yield Mismatch(f"{name}: {item.message}", item.sentences)
        elif (count := count + 1) <= MAX_LISTED:
            yield Mismatch(f"{name}: {item.message}")
    if count > MAX_LISTED:
        yield Mismatch(f"{name}: and {count - MAX_LISTED:,} more.")


def read_records(rows: Iterable[CellRow], titles: Sequence[str]) -> Iterator[CellRow]:
    """Yield the cells under ``titles`` for each row below the header, if there is such a header."""
    rows = iter(rows)
    if header := _find_header(rows, titles):
        indices = list(map(header.index, titles))
        yield from ([row[index] for index in indices] for row in rows)


def _find_header(rows: Iterator[CellRow], titles: Sequence[str]) -> list[object]:
    candidates = (list(map(_normalize_cell, row)) for row in islice(rows, _MAX_HEADER_ROW))
    return next((row for row in candidates if all(title in row for title in titles)), [])


def _normalize_cell(cell: object) -> object:
    """Return ``cell`` as text or a number. A time becomes a serial date."""
    if isinstance(cell, str):
        return _LINE_ENDING.sub("\n", cell)
    if isinstance(cell, date):
        timestamp = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        return (timestamp - _EPOCH) / timedelta(days=1)
    return cell


def _format_cell(cell: object, number_format: NumberFormat = NumberFormat.TEXT) -> str:
    cell = _normalize_cell(cell)
    if isinstance(cell, int | float):
        if number_format in (NumberFormat.DATE, NumberFormat.TIME) and 0 < cell < 2_958_465:
            timestamp = _EPOCH + timedelta(milliseconds=round(cell * 86_400_000))
            return timestamp.isoformat(" ", "milliseconds").removesuffix(".000")
        return f"{cell:.4%}" if number_format is NumberFormat.PERCENT else f"{cell:.15g}"
    return f"“{shorten_text(str(cell), 200)}”" if cell else "nothing"


def _is_equal(actual: object, expected: object) -> bool:
    actual, expected = _normalize_cell(actual), _normalize_cell(expected)
    if isinstance(actual, int | float) and isinstance(expected, int | float):
        # Spreadsheets keep 15 digits. For a time, this tolerance is below half a millisecond.
        return math.isclose(actual, expected, rel_tol=1e-13)
    return actual == expected


def _compare_row(actual: CellRow, expected: CellRow, specs: list[_CellSpec]) -> list[Mismatch]:
    mismatches = []
    for cell, value, (title, number_format, match) in zip(actual, expected, specs, strict=False):
        if cell != value and not _is_equal(cell, value):
            old, new = _format_cell(cell, number_format), _format_cell(value, number_format)
            message = f"{title}: the workbook has {old}, the repeat gives {new}."
            is_sentence = match is Match.WORDING and isinstance(cell, str) and value != ""
            mismatches.append(Mismatch(message, (str(cell), str(value)) if is_sentence else None))
    return mismatches


def _pop_best_match(candidates: list[CellRow], compare: Callable[..., list[Mismatch]]) -> list[Mismatch]:
    """Remove the candidate with the fewest mismatches, and return those."""
    results = list(map(compare, candidates))
    best = min(results, key=lambda items: (sum(not item.sentences for item in items), len(items)))
    del candidates[results.index(best)]
    return best


def _get_label_key(label: object) -> str:
    return str(_normalize_cell(label)).partition(":")[0]


def _compare_form(form: FormSheet, rows: Iterable[CellRow]) -> Iterator[Mismatch]:
    unmatched: dict[str, list[CellRow]] = defaultdict(list)
    for cells in rows:
        if (start := next((index for index, cell in enumerate(cells) if cell != ""), None)) is not None:
            unmatched[_get_label_key(cells[start])].append([*cells[start:], *[""] * len(form.widths)])
    compared_rows = [row for row in form.rows if row.label and row.match is not Match.NONE]
    for row in compared_rows:
        label = _format_cell(row.label.strip())
        if not (candidates := unmatched[_get_label_key(row.label)]):
            yield Mismatch(f"the line {label} is missing.")
            continue
        expected = [row.label, *map(to_cell, row.values)]
        specs = [(label, row.number_format, Match.WORDING)]
        specs += [(label, row.number_format, row.match)] * len(row.values)
        yield from _pop_best_match(candidates, partial(_compare_row, expected=expected, specs=specs))
    ignored_keys = {_get_label_key(row.label) for row in form.rows if row.match is Match.NONE}
    for key in dict.fromkeys(_get_label_key(row.label) for row in compared_rows):
        if unmatched[key] and key not in ignored_keys:
            yield Mismatch(f"the line {_format_cell(unmatched[key][0][0])} has been added.")


def _compare_table(table: TableSheet, rows: Iterator[CellRow], progress: Progress) -> Iterator[Mismatch]:
    columns = [column for column in table.columns if column.match is not Match.NONE]
    if not (keys := [column for column in columns if column.is_key]):
        return
    key_titles = [column.title for column in keys]
    if not (header := _find_header(rows, key_titles)):
        yield Mismatch(f"there is no header row with {format_list(key_titles, 'and')}.")
        return
    indices, title_counts = {}, Counter(header)
    positions = {title: index for index, title in reversed(list(enumerate(header)))}
    for column in sorted(columns, key=lambda column: not column.is_key):
        if count := title_counts[title := _normalize_cell(column.title)]:
            indices[column] = positions[title]
        if count != 1:
            yield Mismatch(f"the column {_format_cell(title)} is {'there twice' if count else 'missing'}.")

    specs = [(column.title, column.number_format, column.match) for column in indices]
    # A row is named by its key, or by its first cell if the key stands elsewhere.
    name_columns = keys if columns[0].is_key or columns[0] not in indices else columns[:1]

    def name_row(cells: CellRow) -> str:
        values = dict(zip(indices, cells, strict=True))
        return ", ".join(f"{column.title.lower()} {_format_cell(values[column])}" for column in name_columns)

    batch_size = max(_BATCH_CELLS // len(indices), 1)
    unmatched: dict[CellRow, list[CellRow]] = {}
    for start in range(0, len(table), batch_size):
        progress(0.3 * start / len(table), _STAGE)
        for cells in zip(*(to_cells(column.values[start:][:batch_size]) for column in indices), strict=True):
            unmatched.setdefault(tuple(map(_normalize_cell, cells[: len(keys)])), []).append(cells)
    for index, row in enumerate(rows):
        if not index % 1_000:
            progress(0.3 + 0.7 * min(index / max(len(table), 1), 1), _STAGE)
        actual = [row[position] for position in indices.values()]
        if candidates := unmatched.get(tuple(map(_normalize_cell, actual[: len(keys)]))):
            for item in _pop_best_match(candidates, partial(_compare_row, actual, specs=specs)):
                yield item._replace(message=f"{name_row(actual)}, {item.message}")
        elif any(cell != "" for cell in actual):
            problem = "is not found by the repeat" if candidates is None else "is listed twice"
            yield Mismatch(f"{name_row(actual)} {problem}.")
    for index, missing in enumerate(chain.from_iterable(unmatched.values())):
        if not index % 1_000:
            progress(1, _STAGE)
        yield Mismatch(f"{name_row(missing)} is missing from the workbook.")
