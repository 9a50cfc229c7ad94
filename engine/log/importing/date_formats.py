"""Vectorised parsing of date and time fields.

Replacing each digit with 9 reduces millions of timestamps to a few templates, such as "99/99/9999 9:99 PM".
Each template is matched once, and gives the field positions for all of its texts.
"""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.arrays import Codes, Ints, Mask
from engine.log.options import DATE_ORDERS

SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 86_400 * SECOND
EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
NO_OFFSET = np.int16(-32_768)

# A date key is KEY_BASE * kind + its digits. The date order is inferred later, from the whole column.
KEY_BASE = 100_000_000
UNREADABLE, YEAR_FIRST, YEAR_LAST, SHORT_YEAR, UNDELIMITED, NO_DATE = range(6)

_MONTHS = (
    "january januar janner janvier enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz maerz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_EUROPE_ZONES = {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}
_EASTERN_ZONES = {"MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_AMERICA_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0} | _EUROPE_ZONES | _EASTERN_ZONES | _AMERICA_ZONES

_MONTH_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_WEEKDAY = r"(?:[^\W\d]{2,10}\.?,?\s+)??"
_TIME = (
    r"(?P<hour>99?)(?:(?P<mark>[:.h-])(?P<minute>99)(?:(?P=mark)(?P<second>99)(?:[.,:](?P<part>9+))?)?"
    r"|(?=\s*[ap]\.?\s?m))(?:\s*(?P<half>[ap])\.?\s?m\.?|\sUhr)?"
)
_UNDELIMITED_TIME = r"(?P<hour>99)(?P<minute>99)(?:(?P<second>99)(?:[.,]?(?P<part>9+))?)?"
_ZONE = (
    rf"\s*(?P<zone>{'|'.join(_ZONE_HOURS)})?\s*"
    r"(?:(?P<sign>[-+])(?P<hours>99?)(?::?(?P<minutes>99))?(?:\s*[\[(].*[\])]|\s[a-z]{3,5})?)?"
)
_DATES = (
    r"(?P<year>9999)[-/.年년 ]\s?(?P<month>99?)[-/.月월 ]\s?(?P<day>99?)[日일.]?",
    r"(?P<first>99?)(?P<dash>[-/. ])\s?(?P<middle>99?)(?P=dash)\s?(?P<last>9999|99)\.?",
    rf"(?P<day>99?)(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?{_MONTH_NAME},?[-/ ]?(?:de )?(?P<year>9999|99)",
    rf"{_MONTH_NAME}[-/ ]+(?P<day>99?)(?:st|nd|rd|th)?[-/, ]+(?P<year>9999|99)",
    rf"(?P<year>9999)[-/ ]{_MONTH_NAME}[-/ ](?P<day>99?)",
    r"(?P<run>9{6,8})",
)
_SEPARATOR = r"(?:T|[\s,_:-]+(?:at\s|um\s)?)"
_PATTERNS = (
    *(rf"{_WEEKDAY}{pattern}(?:{_SEPARATOR}{_TIME})?{_ZONE}" for pattern in _DATES),
    *(rf"{pattern}[T _-]{_UNDELIMITED_TIME}{_ZONE}" for pattern in _DATES),
    rf"(?P<run>9{{8}}){_UNDELIMITED_TIME}{_ZONE}",
    rf"{_WEEKDAY}{_MONTH_NAME}\s+(?P<day>99?)\s{_TIME}{_ZONE}\s(?P<year>9999)",
    *(rf"{_TIME}{_ZONE},?\s{pattern}" for pattern in _DATES[:2]),
    rf"(?=99?(?::|\s*[ap])){_TIME}{_ZONE}",
)
_DIGIT_MASK = str.maketrans("012345678", "9" * 9)


class DateFields(NamedTuple):
    """For each text: the date key, the time of day in microseconds minus the UTC offset, and that offset."""

    days: Codes
    time_of_day: Ints
    utc_offsets: NDArray[np.int16]
    """In minutes, or ``NO_OFFSET``."""


def is_date(text: str) -> bool:
    """Return whether ``text`` has a date format. Undelimited digits do not count."""
    match = _match_format(text.strip()[:100].translate(_DIGIT_MASK))
    return bool(match and not {"year", "last"}.isdisjoint(match.groupdict()))


def is_time_of_day(text: str) -> bool:
    """Return whether ``text`` is a time of day without a date."""
    match = _match_format(text[:100].translate(_DIGIT_MASK))
    return bool(match and match.re.pattern == _PATTERNS[-1])


def parse_date_fields(texts: pa.Array) -> DateFields:
    count = len(texts)
    fields = DateFields(np.zeros(count, np.int32), np.zeros(count, np.int64), np.full(count, NO_OFFSET))
    _, offsets, data = texts.buffers()
    if not data:
        return fields
    characters = np.frombuffer(data, np.uint8)
    masked = characters + (characters - np.uint8(48) < 10) * (np.uint8(57) - characters)
    buffers = [None, offsets, pa.py_buffer(masked)]
    templates = pa.Array.from_buffers(texts.type, count, buffers, 0, texts.offset).dictionary_encode()
    template_codes = templates.indices.to_numpy()
    groups = np.split(np.argsort(template_codes, kind="stable"), np.cumsum(np.bincount(template_codes))[:-1])
    for template, rows in zip(templates.dictionary.to_pylist(), groups, strict=True):
        if len(template) <= 100 and (match := _match_format(template)):
            size = len(rows) * len(template.encode())
            matrix = np.frombuffer(texts.take(rows).buffers()[2], np.uint8, size)
            parser = _FieldParser(match, matrix.reshape(len(rows), -1))
            time_of_day, is_valid = parser.parse_time()
            offset = parser.parse_offset()
            is_valid &= np.abs(0 if offset is None else offset) < DAY
            fields.days[rows] = parser.parse_days() * is_valid
            fields.time_of_day[rows] = time_of_day if offset is None else time_of_day - offset
            fields.utc_offsets[rows] = NO_OFFSET if offset is None else offset // MINUTE
    return fields


def compute_day_number(key: int, order: str) -> int | None:
    """Return the days since 1970 of a ``DateFields.days`` key, or ``None`` if the date is invalid."""
    kind, digits = divmod(key, KEY_BASE)
    if kind == UNDELIMITED:
        # No month is 19 or 20, so eight digits cannot have a plausible year at both ends.
        year_first = compute_day_number(YEAR_FIRST * KEY_BASE + digits, order)
        if year_first is not None and (1899 <= digits // 10_000 <= 2100 or digits in (99991231, 10101)):
            return year_first
        is_year_last = 1899 <= digits % 10_000 <= 2100
        return compute_day_number(YEAR_LAST * KEY_BASE + digits, order) if is_year_last else None
    if kind == YEAR_FIRST or (kind == SHORT_YEAR and order == "year-first"):
        year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    elif kind in (YEAR_LAST, SHORT_YEAR) and order != "year-first":
        day_and_month, year = divmod(digits, 10_000 if kind == YEAR_LAST else 100)
        day, month = divmod(day_and_month, 100) if order == "day-first" else divmod(day_and_month, 100)[::-1]
    else:
        return 0 if kind == NO_DATE else None
    try:
        year = int(_expand_year(year)) if kind == SHORT_YEAR else year
        return date(year, month, day).toordinal() - EPOCH_ORDINAL
    except ValueError:
        return None


def are_mostly_dates(texts: list[str]) -> bool:
    """Return whether most ``texts`` are dates, delimited or not."""
    days = parse_date_fields(pa.array(texts, pa.string())).days
    keys, counts = np.unique(days[days // KEY_BASE != NO_DATE], return_counts=True)
    fits = [[compute_day_number(key, order) is not None for key in keys.tolist()] for order in DATE_ORDERS]
    fit_count = max(counts[is_fit].sum() for is_fit in fits)
    # Many six-digit numbers are valid dates by coincidence.
    is_six_digits = all(text.isdigit() for text in texts) and (keys // KEY_BASE == SHORT_YEAR).any()
    return bool(fit_count == len(texts) if is_six_digits else fit_count > len(texts) / 2)


def _expand_year(year: Codes | int) -> Ints | Codes | int:
    """Map a two-digit ``year`` to 1969 through 2068, as POSIX does."""
    return year + 1900 + 100 * (year < 69)


@lru_cache(4096)
def _match_format(template: str) -> re.Match[str] | None:
    if "9" in template:
        for pattern in _PATTERNS:
            match = re.fullmatch(pattern, template, re.IGNORECASE)
            if match and ("name" not in match.groupdict() or _parse_month(match["name"])):
                return match
    return None


def _parse_month(name: str) -> int:
    """Return the only month that has a name with the prefix ``name``, or 0."""
    prefix = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    months = [month for month, names in enumerate(_MONTHS, 1) if f" {prefix}" in f" {names}"]
    return months[0] if len(months) == 1 else 0


class _FieldParser:
    """Parses texts that share a template. ``matrix`` has one row of bytes per text."""

    def __init__(self, match: re.Match[str], matrix: np.ndarray) -> None:
        self._match = match
        self._matrix = matrix
        self._groups = {name: text for name, text in match.groupdict().items() if text}

    def _parse_number(self, name: str, max_digits: int = 8) -> Codes:
        number = np.zeros(len(self._matrix), np.int32)
        if name in self._groups:
            start = len(self._match.string[: self._match.start(name)].encode())
            for index in range(start, start + min(len(self._groups[name]), max_digits)):
                number *= 10
                number += self._matrix[:, index] - np.uint8(48)
        return number

    def parse_days(self) -> Ints | Codes:
        groups, number = self._groups, self._parse_number
        if "year" in groups:
            year = number("year") if len(groups["year"]) == 4 else _expand_year(number("year"))
            month = _parse_month(groups["name"]) if "name" in groups else number("month")
            return YEAR_FIRST * KEY_BASE + year * 10_000 + month * 100 + number("day")
        if "last" in groups:
            kind, year_base = (YEAR_LAST, 10_000) if len(groups["last"]) == 4 else (SHORT_YEAR, 100)
            return kind * KEY_BASE + (number("first") * 100 + number("middle")) * year_base + number("last")
        if "run" in groups:
            return (SHORT_YEAR if len(groups["run"]) == 6 else UNDELIMITED) * KEY_BASE + number("run")
        return NO_DATE * KEY_BASE + number("run")

    def parse_time(self) -> tuple[Ints, Mask]:
        hour, minute, second = map(self._parse_number, ("hour", "minute", "second"))
        is_valid = (minute < 60) & (second <= 60)
        if meridiem := self._groups.get("half", "").lower():
            is_valid &= (hour <= 12) | (meridiem == "p") & (hour < 24)
            hour = hour % 12 + 12 * (meridiem == "p")
        seconds = hour * 3600 + minute * 60 + second
        microseconds = self._parse_number("part", 6) * 10 ** max(6 - len(self._groups.get("part", "")), 0)
        # SAP writes the end of a day as 24:00:00.
        return seconds.astype(np.int64) * SECOND + microseconds, is_valid & (seconds <= 86_400)

    def parse_offset(self) -> Ints | int | None:
        if sign := self._groups.get("sign"):
            minutes = self._parse_number("hours").astype(np.int64) * 60 + self._parse_number("minutes")
            return minutes * (MINUTE if sign == "+" else -MINUTE)
        zone = self._groups.get("zone")
        return None if zone is None else _ZONE_HOURS[zone.upper()] * 3600 * SECOND
