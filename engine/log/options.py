"""Import settings."""

import re
from dataclasses import dataclass, replace
from datetime import date

from engine.errors import validate_settings

Names = str | tuple[str, ...]

LIFECYCLES = {
    "complete": "Once, when it is completed",
    "start": "Once, when it is started",
    "all": "Every lifecycle event",
}
DATE_ORDERS = {
    "day-first": "Day first (31/12/2024)",
    "month-first": "Month first (12/31/2024)",
    "year-first": "Year first (2024-12-31)",
}
DATE_FORMATS = DATE_ORDERS | {
    "spreadsheet-days": "Spreadsheet day numbers (45657.5)",
    "unix-seconds": "Unix seconds",
    "unix-milliseconds": "Unix milliseconds",
    "unix-microseconds": "Unix microseconds",
    "unix-nanoseconds": "Unix nanoseconds",
    "number": "A plain number (order only)",
}
DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_DELIMITER_ALIASES = {name: character for character, name in DELIMITERS.items()} | {"\\t": "\t"}
_MAX_HEADER_ROW = 1_000_000
DECIMAL_MARKS = {".": "Point (1,234.56)", ",": "Comma (1.234,56)"}
ROLE_NAMES = {
    "case": "Case",
    "activity": "Activity",
    "timestamp": "Time",
    "person": "Person",
    "amount": "Amount",
    "currency": "Currency",
    "lifecycle_column": "Lifecycle",
}
ROLES = tuple(ROLE_NAMES)
FILE_OPTIONS = ("member", "sheet", "header_row", "encoding", "delimiter", "quotes")


@dataclass(frozen=True)
class ReadOptions:
    """A field left at ``None`` is detected from the file. An empty name means no such column."""

    case: Names | None = None
    activity: Names | None = None
    timestamp: Names | None = None
    """One column, or a date column and a time-of-day column. Without it, row order is event order."""
    person: str | None = None
    amount: str | None = None
    lifecycle_column: str | None = None
    recognise: bool = True
    """Whether to detect the role columns that are not named. If not, the log has none of them."""
    ignore: tuple[str, ...] = ()
    """Columns that are left out of the log's attributes."""

    member: str | None = None
    """The file to read in a zip archive."""
    sheet: str | None = None
    header_row: int | None = None
    """The row of column names, counted from 1; 0 if there is none."""
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    """Whether quotation marks enclose cells. If not, they are ordinary characters."""

    date_format: str | None = None
    """A key of ``DATE_FORMATS``, or a pattern such as ``%d.%m.%Y %H:%M``."""
    zone: str | None = None
    """The zone to convert times to, and of times without an offset. ``None`` keeps the clock of the file."""
    decimal: str | None = None
    lifecycle: str = "complete"
    """A key of ``LIFECYCLES``: which lifecycle events of an activity instance count."""
    set_aside: bool = False
    """Whether unreadable rows are listed and left out, instead of stopping the import."""
    merge_names: bool = False
    """Whether activity names that differ only in letter case or spacing are one activity."""
    currency: str | None = None
    """The column with each amount's currency. ``None`` looks for one even if ``recognise`` is false."""
    period: tuple[date, date] | None = None
    """The first and last day that the extract covers, as dates or ISO text. ``None`` estimates them."""

    def __post_init__(self) -> None:
        for name in ("case", "activity", "timestamp", "ignore", "period"):
            if isinstance(getattr(self, name), list):
                object.__setattr__(self, name, tuple(getattr(self, name)))
        if isinstance(self.ignore, str):
            object.__setattr__(self, "ignore", (self.ignore,))
        delimiter = self.delimiter and _DELIMITER_ALIASES.get(self.delimiter.lower(), self.delimiter)
        object.__setattr__(self, "delimiter", delimiter)
        is_delimiter = delimiter is None or re.fullmatch(r'(?!["\r\n])[\x01-\x7f]', delimiter) is not None
        is_header_row = 0 <= (self.header_row or 0) <= _MAX_HEADER_ROW
        checks = {
            "lifecycle": (self.lifecycle in LIFECYCLES, f"one of {', '.join(LIFECYCLES)}"),
            "date_format": (
                self.date_format in (None, *DATE_FORMATS) or "%" in str(self.date_format),
                f"a pattern such as %d.%m.%Y or one of {', '.join(DATE_FORMATS)}",
            ),
            "decimal": (self.decimal in (None, *DECIMAL_MARKS), "a point or a comma"),
            "header_row": (is_header_row, f"from 1 to {_MAX_HEADER_ROW:,}, or 0 for none"),
            "delimiter": (is_delimiter, f"{', '.join(DELIMITERS.values())} or one character"),
            "encoding": ((self.encoding or "").isprintable(), "a name such as utf-8"),
            "timestamp": (len(as_name_tuple(self.timestamp)) <= 2, "one column, or a date and a time of day"),
            "period": (_is_valid_period(self.period), "a first and a last day, as in 2025-01-01 2025-12-31"),
        }
        validate_settings(self, checks)
        if self.period is not None:
            object.__setattr__(self, "period", tuple(date.fromisoformat(str(day)) for day in self.period))


def _is_valid_period(days: tuple[object, ...] | None) -> bool:
    if days is None:
        return True
    try:
        first, last = (date.fromisoformat(str(day)) for day in days)
    except ValueError:
        return False
    return first <= last


def with_file_options(options: ReadOptions, other: ReadOptions) -> ReadOptions:
    """Return ``options`` with the ``FILE_OPTIONS`` of ``other``."""
    return replace(options, **{name: getattr(other, name) for name in FILE_OPTIONS})


def as_name_tuple(names: Names | None) -> tuple[str, ...]:
    """Return the columns that an option names."""
    return tuple(filter(None, (names,) if isinstance(names, str) else names or ()))
