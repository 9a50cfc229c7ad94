"""Parses a log's timestamp column, or its date and time-of-day columns."""

import re
from datetime import timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrays import Codes, Floats, Ints, Mask, Times
from engine.errors import LogError, SuggestedFix
from engine.executor import Executor
from engine.formatting import quote_excerpt
from engine.log.importing.date_formats import (
    DAY,
    KEY_BASE,
    MINUTE,
    NO_DATE,
    NO_OFFSET,
    SECOND,
    DateFields,
    are_mostly_dates,
    compute_day_number,
    parse_date_fields,
)
from engine.log.importing.date_order import infer_date_order
from engine.log.importing.raw_table import BATCH_SIZE, RawColumn, RawTable
from engine.log.options import DATE_ORDERS, ReadOptions, as_name_tuple
from engine.progress import no_progress

MISSING = np.iinfo(np.int64).min
"""A blank or unreadable timestamp; equal to numpy's NaT."""
_MICROSECONDS_PER_UNIT = {
    "unix-seconds": SECOND,
    "unix-milliseconds": 1000,
    "unix-microseconds": 1,
    "unix-nanoseconds": 0.001,
    "spreadsheet-days": DAY,
}
_SPREADSHEET_EPOCH_DAY = 25_569
_PLAUSIBLE_RANGE = (7305 * DAY, 47_482 * DAY)  # 1990 to 2100
_VALID_RANGE = (-719_162 * DAY, 2_932_897 * DAY)  # the years 1 to 9999
_NUMBER = r"^[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d{1,2})?$"
# A long number rounded by a spreadsheet, or a comma that may be a thousands separator.
_AMBIGUOUS_NUMBER = r"^\d[.,]\d{1,5}E\+[12]\d$|^[1-9]\d{0,2},\d{3}$"


class ParsedTimestamps(NamedTuple):
    values: Ints
    """Each row's microseconds since 1970, or only a rank if ``has_dates`` is false."""
    utc_offsets: NDArray[np.int16]
    """The offset that each row states, in minutes, or ``NO_OFFSET``. A value with an offset is in UTC."""
    date_format: str | None
    has_dates: bool = True
    has_invalid_time: Mask | None = None
    """For separate date and time columns: the rows whose time of day is invalid."""

    @property
    def has_offset(self) -> Mask:
        return self.utc_offsets != NO_OFFSET


def parse_timestamps(table: RawTable, options: ReadOptions, executor: Executor) -> ParsedTimestamps:
    name, *time_columns = as_name_tuple(options.timestamp)
    if options.zone is not None:
        _load_zone(options.zone)
    timestamps = _read_column(table, name, options.date_format, executor)
    if time_columns:
        if not timestamps.has_dates or timestamps.has_offset.any():
            raise LogError(
                f"The column {quote_excerpt(name)} does not hold plain dates, "
                "so no time of day can be added to it.",
                [SuggestedFix(f"Use {quote_excerpt(name)} alone", {"timestamp": name})],
            )
        time_of_day = _read_time_of_day(table.columns[time_columns[0]], executor)
        timestamps = executor.run_task(_add_time_of_day, timestamps, *time_of_day)
    has_offset, values = timestamps.has_offset, timestamps.values
    if has_offset.any() and (local := (values != MISSING) & ~has_offset).any():
        if options.zone is None:
            raise _create_mixed_zones_error(table, name, local, has_offset)
        values[local] -= executor.run_task(_lookup_offsets, values[local], options.zone, False)
    return timestamps


def parse_timestamp_texts(texts: pa.Array, name: str, date_format: str | None) -> Times:
    """Return the local times of the column ``name``, NaT where unreadable. ``date_format`` is the log's."""
    column = RawColumn(pa.chunked_array([texts]))
    table = RawTable({name: column}, np.arange(1, len(texts) + 1), ReadOptions(), "text")
    with Executor(no_progress) as executor:
        parsed = _read_column(table, name, date_format if date_format in DATE_ORDERS else None, executor)
    local = parsed.values + np.where(parsed.has_offset, parsed.utc_offsets, 0).astype(np.int64) * MINUTE
    return np.where(parsed.has_dates, local, MISSING).view("M8[us]")


def localize_timestamps(
    timestamps: ParsedTimestamps, rows: Ints, zone: str | None
) -> tuple[Times, Codes | None, str]:
    """Return ``EventLog.timestamps`` and ``utc_offsets`` for ``rows``, and a description of the time zone.

    Times are converted to ``zone``. Without one, each keeps the clock that the file wrote.
    """
    values, is_utc = timestamps.values[rows], bool(timestamps.has_offset.any())
    if zone is not None:
        offsets = _lookup_offsets(values, zone, is_utc)
        description = zone if is_utc else f"as in the file, taken to be in {zone}"
    elif is_utc:
        offsets = timestamps.utc_offsets[rows].astype(np.int64) * MINUTE
        description = "as in the file, each at the UTC offset written with it"
    else:
        return values.view("M8[us]"), None, "as in the file, which names no zone"
    if is_utc:
        values += offsets
    if np.ptp(offsets):
        return values.view("M8[us]"), (offsets // SECOND).astype(np.int32), description
    fixed_zone = timezone(timedelta(microseconds=int(offsets[0])))
    return values.view("M8[us]"), None, description if zone else str(fixed_zone)


def _add_time_of_day(dates: ParsedTimestamps, times: Ints, offsets: NDArray[np.int16]) -> ParsedTimestamps:
    is_known = (dates.values != MISSING) & (times != MISSING)
    values = np.where(is_known, dates.values // DAY * DAY + times, MISSING)
    utc_offsets = np.where(is_known, offsets, NO_OFFSET)
    return dates._replace(values=values, utc_offsets=utc_offsets, has_invalid_time=times == MISSING)


def _read_column(table: RawTable, name: str, date_format: str | None, executor: Executor) -> ParsedTimestamps:
    column = table.columns[name]
    if date_format and "%" in date_format:
        return _read_by_pattern(column, date_format, executor)
    if date_format is None or date_format in DATE_ORDERS:
        sample_rows = np.unique(np.linspace(0, len(table.rows) - 1, 500).astype(np.int64))
        sample = [text for text in column.get_cells(sample_rows).to_pylist() if text]
        is_numeric = np.isfinite(_parse_numbers(pa.array(sample, pa.string()))).sum() > len(sample) / 2
        if not is_numeric or are_mostly_dates(sample):
            return _read_dates(table, name, date_format, executor)
        date_format = None
    batches = list(executor.map_tasks(_parse_numbers, column.iter_batches()))
    return executor.run_task(_convert_numbers, column, batches, date_format)


def _read_dates(table: RawTable, name: str, order: str | None, executor: Executor) -> ParsedTimestamps:
    column = table.columns[name]
    fields = _parse_fields(column, executor)
    encoded = executor.run_task(pa.array(fields.days).dictionary_encode)
    keys, key_codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def format_example(key: int) -> str:
        return _format_first_cell(table, name, column.expand_to_rows(fields.days == key, False))

    order = order or executor.run_task(infer_date_order, keys, quote_excerpt(name), format_example)
    has_dates = any(0 < key // KEY_BASE != NO_DATE for key in keys)
    days = [
        None if has_dates and key // KEY_BASE == NO_DATE else compute_day_number(key, order or "year-first")
        for key in keys
    ]
    starts = np.array([MISSING if day is None else day * DAY for day in days], np.int64)

    def add_days(start: int) -> None:
        batch = slice(start, start + BATCH_SIZE)
        day = starts[key_codes[batch]]
        fields.utc_offsets[batch][day == MISSING] = NO_OFFSET
        fields.time_of_day[batch] = np.where(day == MISSING, MISSING, day + fields.time_of_day[batch])

    list(executor.map_tasks(add_days, range(0, len(key_codes), BATCH_SIZE)))
    values = executor.run_task(column.expand_to_rows, fields.time_of_day, MISSING)
    utc_offsets = executor.run_task(column.expand_to_rows, fields.utc_offsets, NO_OFFSET)
    return ParsedTimestamps(values, utc_offsets, order, has_dates)


def _parse_fields(column: RawColumn, executor: Executor) -> DateFields:
    count = len(column.texts)
    fields = DateFields(np.empty(count, np.int32), np.empty(count, np.int64), np.empty(count, np.int16))
    for batch_index, parsed in enumerate(executor.map_tasks(parse_date_fields, column.iter_batches())):
        batch = slice(batch_index * BATCH_SIZE, (batch_index + 1) * BATCH_SIZE)
        fields.days[batch], fields.time_of_day[batch], fields.utc_offsets[batch] = parsed
    return fields


def _convert_numbers(column: RawColumn, batches: list[Floats], date_format: str | None) -> ParsedTimestamps:
    numbers = column.expand_to_rows(np.concatenate(batches), np.nan)
    is_known = np.isfinite(numbers)
    date_format = date_format or _infer_unit(numbers[is_known & (numbers > 0)])
    if date_format == "number":
        values = np.unique(numbers, return_inverse=True)[1].astype(np.float64)
    else:
        values = _to_microseconds(numbers, date_format)
        is_known &= (values >= _VALID_RANGE[0]) & (values < _VALID_RANGE[1])
    integers = np.where(is_known, values, float(MISSING)).astype(np.int64)
    utc_offsets = np.where(is_known & date_format.startswith("unix"), 0, NO_OFFSET)
    return ParsedTimestamps(integers, utc_offsets, date_format, has_dates=date_format != "number")


def _infer_unit(numbers: Floats) -> str:
    """Return the unit that puts all ``numbers`` in ``_PLAUSIBLE_RANGE``. It does not affect their order."""
    for unit in _MICROSECONDS_PER_UNIT if len(numbers) else ():
        first, last = _to_microseconds(np.array([numbers.min(), numbers.max()]), unit)
        if _PLAUSIBLE_RANGE[0] <= first and last <= _PLAUSIBLE_RANGE[1]:
            return unit
    return "number"


def _to_microseconds(numbers: Floats, unit: str) -> Floats:
    if unit == "spreadsheet-days":
        # Serial dates are exported with too few digits for sub-second precision.
        return np.round((numbers - _SPREADSHEET_EPOCH_DAY) * 86_400) * SECOND
    return np.round(numbers * _MICROSECONDS_PER_UNIT[unit])


def _parse_numbers(texts: pa.Array) -> Floats:
    is_ambiguous = pc.match_substring_regex(texts, _AMBIGUOUS_NUMBER)
    valid_texts = pc.if_else(pc.and_not(pc.match_substring_regex(texts, _NUMBER), is_ambiguous), texts, None)
    return np.asarray(pc.replace_substring(valid_texts, ",", ".").cast(pa.float64()))


def _read_by_pattern(column: RawColumn, pattern: str, executor: Executor) -> ParsedTimestamps:
    def parse_column(pattern: str, exact: bool) -> Ints:
        def parse_batch(texts: pa.Array) -> Ints:
            parsed = pd.to_datetime(texts.to_pylist(), format=pattern, exact=exact, errors="coerce", utc=True)
            return parsed.tz_localize(None).to_numpy("M8[us]").view(np.int64)

        # Batches are small, because pandas holds the GIL while it parses.
        batches = executor.map_tasks(parse_batch, column.iter_batches(5000))
        return column.expand_to_rows(np.concatenate(list(batches)), MISSING)

    try:
        values = parse_column(pattern, exact=True)
    except (ValueError, re.error) as error:
        message = f"The date pattern {quote_excerpt(pattern)} is not valid."
        raise LogError(message, settings=["date_format"]) from error
    utc_offsets = np.full(len(values), NO_OFFSET)
    if (local_pattern := re.sub("%[zZ]", "", pattern)) != pattern:
        # pandas drops the offset, which is the difference to the same text read without it.
        local, is_known = parse_column(local_pattern, exact=False), values != MISSING
        utc_offsets[is_known] = np.where(local == MISSING, 0, local - values)[is_known] // MINUTE
    return ParsedTimestamps(values, utc_offsets, pattern)


def _read_time_of_day(column: RawColumn, executor: Executor) -> tuple[Ints, NDArray[np.int16]]:
    """Parse times such as 9:30, 093000, 930, 0.396 or a timestamp on a placeholder date."""
    codes, texts = executor.run_task(column.encode_values)
    texts = texts.cast(pa.string())
    digits = pc.match_substring_regex(texts, r"^\d{1,6}$")
    # Spreadsheets drop leading zeros, so the longest value determines whether there are seconds.
    max_length = pc.max(pc.binary_length(texts.filter(digits))).as_py() or 0
    padded = pc.utf8_lpad(texts, 6 if max_length > 4 else 4 if max_length > 2 else 2, "0")
    delimited = pc.replace_substring_regex(pc.utf8_rpad(padded, 6, "0"), r"^(..)(..)", r"\1:\2:")
    normalized = pc.if_else(digits, delimited, texts)
    normalized = pc.replace_substring_regex(normalized, r"^(\d\d?)\.(\d\d)\.", r"\1:\2:")
    days, time_of_day, utc_offsets = _parse_fields(RawColumn(pa.chunked_array([normalized])), executor)
    time_of_day[(days <= 0) | ~np.asarray(pc.match_substring_regex(normalized, "(?i):|m"))] = MISSING
    fractions = _parse_numbers(texts)
    if not (fractions > 1).any():
        time_of_day[fractions < 1] = np.round(fractions[fractions < 1] * 86_400) * SECOND
    return np.append(time_of_day, MISSING)[codes], np.append(utc_offsets, NO_OFFSET)[codes]


def _format_first_cell(table: RawTable, name: str, mask: Mask) -> str:
    index = mask.argmax(keepdims=True)
    return f"{quote_excerpt(table.columns[name].get_cells(index)[0].as_py())} in row {table.rows[index[0]]:,}"


def _create_mixed_zones_error(table: RawTable, name: str, local: Mask, has_offset: Mask) -> LogError:
    zoned_example, local_example = (_format_first_cell(table, name, mask) for mask in (has_offset, local))
    return LogError(
        f"Some times in the column {quote_excerpt(name)} have a time zone ({zoned_example}) and some do not "
        f"({local_example}). Which zone are those in?",
        [SuggestedFix("They are in UTC", {"zone": "UTC"})],
        settings=["zone"],
    )


def _load_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        message = f"There is no time zone {quote_excerpt(name)}. Zones have names such as Europe/London."
        raise LogError(message, settings=["zone"]) from None


def _lookup_offsets(values: Ints, name: str, is_utc: bool) -> Ints:
    """Return the zone's UTC offset at each time, in microseconds. Offsets change on the quarter hour only."""
    zone, quarter = _load_zone(name), 900 * SECOND
    quarters = np.clip(values, _VALID_RANGE[0] + 2 * DAY, _VALID_RANGE[1] - 2 * DAY) // quarter
    encoded = pa.array(quarters).dictionary_encode()
    timestamps = (encoded.dictionary.to_numpy() * quarter).astype("M8[us]").tolist()
    if is_utc:
        timestamps = [zone.fromutc(timestamp.replace(tzinfo=zone)) for timestamp in timestamps]
    offsets = np.array([zone.utcoffset(timestamp) for timestamp in timestamps], "m8[us]").view(np.int64)
    return offsets[encoded.indices.to_numpy()]
