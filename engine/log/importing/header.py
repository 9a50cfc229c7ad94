"""Header row detection."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from engine.errors import LogError
from engine.log.importing.column_names import ROLE_COLUMN_NAMES, WEAK_COLUMN_NAMES, normalize_name
from engine.log.importing.date_formats import is_date
from engine.log.importing.limits import check_columns
from engine.log.importing.raw_table import make_unique_names
from engine.log.options import ROLES, ReadOptions, as_name_tuple

HEADER_SEARCH_ROWS = 200
CONCLUSIVE_SCORE = 4
"""The score of a header that names both a case and an activity column."""
_NUMBER = re.compile(r"[-+]?[\d.,:]+")


class Header(NamedTuple):
    row: int
    """One-based; 0 if the table has no header."""
    names: list[str]
    score: int
    """Higher if the names match more roles."""

    @property
    def notes(self) -> tuple[str, ...]:
        if self.row == 0:
            return ("The file has no row of column names, so its columns are numbered.",)
        note = f"The column names are in row {self.row}. What stands above them is not part of the log."
        return (note,) if self.row > 1 else ()


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    check_columns(max(map(len, rows), default=0))
    row = _infer_header_row(rows, options) if options.header_row is None else options.header_row
    if row > len(rows):
        raise LogError(f"There is no row {row} to take the column names from.", settings=["header_row"])
    cells = rows[row - 1] if row else [""] * max(map(len, rows), default=0)
    return Header(row, make_unique_names(cells), _score_header(cells, options))


def _infer_header_row(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    nonblank_rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    tabular = [(number, cells) for number, cells in enumerate(nonblank_rows, 1) if len(cells) > 1]
    if not tabular:
        return next((number for number, cells in enumerate(nonblank_rows, 1) if cells), 0)
    for number, cells in tabular:
        if _score_header(cells, options) >= CONCLUSIVE_SCORE:
            return number
    # Title rows are narrower than the table, so the header is the first wide row, unless a later one
    # has several known names.
    width = median_high(len(cells) for _, cells in tabular)
    wide = [(number, cells) for number, cells in tabular if len(cells) >= width]
    number, cells = max(wide, key=lambda row: max(_score_header(row[1], options), 1))
    has_dates = any(map(is_date, cells))
    return 0 if has_dates or all(map(_NUMBER.fullmatch, cells[:1])) else number


def _score_header(cells: Sequence[str], options: ReadOptions) -> int:
    names = set(map(normalize_name, cells)) - {""}
    score = 0
    for role in ROLES:
        requested = as_name_tuple(getattr(options, role))
        known_names = map(normalize_name, requested) if requested else ROLE_COLUMN_NAMES[role]
        if not names.isdisjoint(known_names):
            score += 2 if role in WEAK_COLUMN_NAMES else role == "timestamp"
        elif not names.isdisjoint(WEAK_COLUMN_NAMES.get(role, ())):
            score += 1
    return 0 if 0 < score <= CONCLUSIVE_SCORE and any(map(is_date, cells)) else score
