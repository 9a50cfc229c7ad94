"""Detects the timestamp columns."""

import re
from collections.abc import Callable

from engine.log.importing.column_names import NOT_EVENT_TIMES, SAP_TIMES, TIME_WORDS, normalize_name
from engine.log.importing.date_formats import are_mostly_dates, is_date, is_time_of_day

Sample = dict[str, list[str]]

_START = re.compile("start|begin")
_END = re.compile("end|complet|finish|stop")
_DATE_NAME = re.compile(r"(?<![a-z])date|(?<![A-Z])DATE|Date|(?i:datum|stamp)")
_SEQUENCE_NAME = re.compile("seq|sequence(number)?|sorting|sortorder|eventorder|step(number|no)")
_SMALL_NUMBER = re.compile(r"\d{1,4}([.,]\d+)?")
_UNIX = re.compile(r"1\d{9}(\d{3})*(\.\d+)?")
_SERIAL = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_PAST_MIDNIGHT = re.compile(r"(?<![-+\d])(0?[1-9]|[12]\d):\d|:(0[1-9]|[1-5]\d)|^\d{5}[.,]\d*[1-9]|\d{9}")
_TIME_OF_DAY = re.compile(r"\d{1,6}|0[.,]\d+|\d\d?\.\d\d\.\d\d|(1899|1900|1970)-.*:.*")


def matches_majority(values: list[str], predicate: Callable[[str], object]) -> bool:
    return sum(bool(predicate(text)) for text in values) > len(values) / 2


def find_timestamp_columns(sample: Sample, known: list[str]) -> tuple[list[str], list[str]]:
    """Return the timestamp columns (none, one, or a date and a time), and the candidates if ambiguous.

    ``sample`` has values of each unassigned column. ``known`` lists those with known names, best first.
    """
    for name in known:
        if sample[name] and not _is_time_of_day(sample, name) and not _is_duration(sample, name):
            return _pair_with_time_of_day(sample, name), []
    normalized = {name: normalize_name(name) for name in sample}
    eligible = [name for name in sample if not NOT_EVENT_TIMES.search(normalized[name])]
    date_columns = [name for name in sample if _holds_dates(name, sample[name])]
    candidates = [name for name in date_columns if name in eligible]
    is_interval = len(candidates) == 2 and any(_END.search(normalized[name]) for name in candidates)
    starts = [name for name in candidates if is_interval and _START.search(normalized[name])]
    paired = [name for name in candidates if len(_pair_with_time_of_day(sample, name)) == 2]
    for names in (candidates, starts, paired):
        if len(names) == 1:
            return _pair_with_time_of_day(sample, names[0]), []
    if candidates or (date_columns and known):
        return [], candidates or date_columns
    # Dates in an unknown format must raise an error, not fall back to row order.
    unparsed = [name for name in eligible if _DATE_NAME.search(name)]
    unparsed = [name for name in unparsed if matches_majority(sample[name], re.compile(r"\d").search)]
    sequences = [name for name in sample if _SEQUENCE_NAME.fullmatch(normalized[name])]
    sequences = [name for name in sequences if matches_majority(sample[name], str.isdigit)]
    return (known or unparsed or sequences)[:1], []


def _holds_dates(name: str, values: list[str]) -> bool:
    """Numbers count as dates only if ``name`` suggests a date."""
    if values and re.search(f"{TIME_WORDS}|dat$|dt$|ed(at|on)?$", normalize_name(name)):
        is_serial = bool(_DATE_NAME.search(name)) and matches_majority(values, _SERIAL.fullmatch)
        return is_serial or are_mostly_dates(values) or matches_majority(values, _UNIX.fullmatch)
    return matches_majority(values, is_date)


def _is_time_of_day(sample: Sample, name: str) -> bool:
    if matches_majority(sample[name], is_time_of_day):
        return True
    has_dates = (_holds_dates(other, sample[other]) for other in sample if other != name)
    return _may_be_time_of_day(name, sample[name]) and any(has_dates)


def _is_duration(sample: Sample, name: str) -> bool:
    """Small numbers in a column named "Time" are durations if another column holds dates."""
    is_named_time = normalize_name(name) in ("time", "zeit")
    is_small = is_named_time and matches_majority(sample[name], _SMALL_NUMBER.fullmatch)
    return is_small and any(_holds_dates(other, values) for other, values in sample.items())


def _may_be_time_of_day(name: str, values: list[str]) -> bool:
    normalized = normalize_name(name)
    has_time_name = re.search(TIME_WORDS, normalized) or normalized in SAP_TIMES.values()
    if NOT_EVENT_TIMES.search(normalized) or not has_time_name:
        return False
    if matches_majority(values, is_time_of_day):
        return True
    is_counter = all(len(text) < 3 and text.strip("0") for text in values)
    has_date_name = re.search("da[ty]|tag|fecha|stamp", normalized.removesuffix("ofday"))
    return not is_counter and not has_date_name and matches_majority(values, _TIME_OF_DAY.fullmatch)


def _pair_with_time_of_day(sample: Sample, date: str) -> list[str]:
    """Return ``date`` and its time-of-day column if it has one, or a full timestamp that replaces both."""
    values = sample[date]
    has_dates = are_mostly_dates(values) or matches_majority(values, _SERIAL.fullmatch)
    if not has_dates or matches_majority(values, _PAST_MIDNIGHT.search):
        return [date]
    stem = re.sub(TIME_WORDS, "", normalize_name(date))
    ranks = {}
    for name, other_values in sample.items():
        if name != date and re.search(f"{TIME_WORDS}|tm$|zet$", normalize_name(name)):
            other_stem = re.sub(TIME_WORDS, "", normalize_name(name))
            is_paired = other_stem == stem or SAP_TIMES.get(normalize_name(date)) == normalize_name(name)
            if (
                is_paired
                and matches_majority(other_values, is_date)
                and matches_majority(other_values, _PAST_MIDNIGHT.search)
                and not matches_majority(other_values, _TIME_OF_DAY.fullmatch)
            ):
                return [name]
            is_generic = other_stem in ("", "of", "entry", "ofentry", "local")
            is_unqualified = not stem and matches_majority(other_values, is_time_of_day)
            if (is_paired or is_generic or is_unqualified) and _may_be_time_of_day(name, other_values):
                ranks[name] = (not is_paired, not _START.search(other_stem))
    return [date, min(ranks, key=ranks.__getitem__)] if ranks else [date]
