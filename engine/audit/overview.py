"""An audit's totals, and its findings grouped by time, kind or attribute."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.arrays import Ints, Times
from engine.audit.run import Audit
from engine.detection.deviation import DeviationKind
from engine.errors import SettingsError
from engine.log.amounts import CaseAmounts, compute_case_amounts
from engine.log.event_log import EventLog
from engine.log.statistics import iter_case_codes
from engine.mining.dfg import count_activities
from engine.progress import Progress, no_progress

BLANK = "(blank)"

_MAX_PERIODS = 60
_MAX_LISTED_VALUES = 200


class _CalendarUnit(NamedTuple):
    name: str
    dtype: str
    length: int
    offset: int
    """The ticks of ``dtype`` from the start of a unit to 1970."""
    label_format: str

    def count_units(self, timestamps: Times) -> Ints:
        return (timestamps.astype(self.dtype).astype(np.int64) + self.offset) // self.length

    def format_label(self, number: int) -> str:
        start = pd.Timestamp(np.array(number * self.length - self.offset, self.dtype)[()])
        return self.label_format.format(start, month=f"{start.month_name()[:3]} {start.year}")


_UNITS = (
    _CalendarUnit("hour", "M8[h]", 1, 0, "{0.day} {month} {0.hour:02}:00"),
    _CalendarUnit("day", "M8[D]", 1, 0, "{0.day} {month}"),
    _CalendarUnit("week", "M8[D]", 7, 3, "{0.day} {month}"),
    _CalendarUnit("month", "M8[M]", 1, 0, "{month}"),
    _CalendarUnit("quarter", "M8[M]", 3, 0, "Q{0.quarter} {0.year}"),
    _CalendarUnit("year", "M8[Y]", 1, 0, "{0.year}"),
    _CalendarUnit("decade", "M8[Y]", 10, 0, "{0.year}s"),
)


@dataclass(frozen=True)
class Totals:
    """Counts of the log in scope. A finding is a case that is flagged, in breach of a control, or both."""

    case_count: int
    event_count: int
    variant_count: int
    activity_count: int
    first_timestamp: pd.Timestamp | None
    last_timestamp: pd.Timestamp | None
    flagged_count: int
    breach_count: int
    finding_count: int
    incomplete_count: int
    case_amounts: CaseAmounts | None
    """``None`` without a usable amount column."""
    in_scope: dict[str, float]
    """The amount of all cases for each currency, by ``AMOUNT_RULE``; empty without ``case_amounts``."""
    at_stake: dict[str, float]
    """The same for the findings."""
    missing_amount_count: int
    """Findings that have no amount on any event."""
    amount_error: str
    """Why the column that is marked as the amount could not be used."""


@dataclass(frozen=True, eq=False)
class Breakdown:
    dimension: str
    labels: tuple[str, ...]
    finding_counts: Ints
    case_counts: Ints | None
    """All the cases in each group, where groups hold more than findings."""
    get_cases: Callable[[int], Ints]
    """The findings in one group."""
    group_count: int
    """How many groups there are, listed or not."""


def compute_totals(audit: Audit, progress: Progress = no_progress) -> Totals:
    result, log = audit.result, audit.result.log
    progress(0, "Adding up")
    try:
        amounts, amount_error = compute_case_amounts(log), ""
    except SettingsError as error:
        amounts, amount_error = None, error.message
    progress(0.8, "Adding up")
    times = _find_time_range(log, log.timestamps) if log.timestamps is not None and log.event_count else None
    return Totals(
        case_count=log.case_count,
        event_count=log.event_count,
        variant_count=len(log.variants),
        activity_count=count_activities(log.variants),
        first_timestamp=None if times is None else pd.Timestamp(times[0]),
        last_timestamp=None if times is None else pd.Timestamp(times[1]),
        flagged_count=int(result.flagged.sum()),
        breach_count=int(audit.in_breach.sum()),
        finding_count=int(audit.is_finding.sum()),
        incomplete_count=int(result.is_incomplete.sum()),
        case_amounts=amounts,
        in_scope=amounts.sum_by_currency(np.arange(log.case_count)) if amounts else {},
        at_stake=amounts.sum_by_currency(np.flatnonzero(audit.is_finding)) if amounts else {},
        missing_amount_count=int((audit.is_finding & ~amounts.has_amount()).sum()) if amounts else 0,
        amount_error=amount_error,
    )


def group_by_kind(audit: Audit) -> Breakdown:
    """Count a flagged case under its strongest deviation, and again if it breaches a control."""
    groups: dict[DeviationKind, list[Ints]] = {}
    for pattern in audit.patterns:
        groups.setdefault(pattern.kind, []).append(pattern.cases)
    cases = {kind: np.unique(np.concatenate(arrays)) for kind, arrays in groups.items()}
    kinds = sorted(cases, key=lambda kind: (-len(cases[kind]), kind))
    counts = np.array([len(cases[kind]) for kind in kinds], np.int64)
    labels = tuple(kind.value for kind in kinds)
    return Breakdown("kind", labels, counts, None, lambda i: cases[kinds[i]], len(kinds))


def group_by_period(audit: Audit) -> Breakdown | None:
    """Group by start time, in the shortest calendar unit that gives few enough groups.

    Cases that start outside the extract's period form a group at either end.
    """
    log = audit.result.log
    if log.timestamps is None or not log.case_count:
        return None
    starts = np.minimum.reduceat(log.timestamps, log.offsets[:-1])
    bounds = _find_time_range(log, starts)
    unit = next((unit for unit in _UNITS if np.ptp(unit.count_units(bounds)) < _MAX_PERIODS), _UNITS[-1])
    first, last = unit.count_units(bounds).tolist()
    numbers = unit.count_units(starts).clip(first - 1, last + 1)
    labels = tuple(
        "Earlier" if number < first else "Later" if number > last else unit.format_label(number)
        for number in range(numbers.min(), numbers.max() + 1)
    )
    groups, findings = numbers - numbers.min(), np.flatnonzero(audit.is_finding)
    counts = np.bincount(groups[findings], minlength=len(labels)), np.bincount(groups)
    return Breakdown(unit.name, labels, *counts, lambda i: findings[groups[findings] == i], len(labels))


def group_by_attribute(audit: Audit, attribute: str, progress: Progress = no_progress) -> Breakdown:
    """List the values with most findings. A case counts once under each value that it has."""
    log = audit.result.log
    column = log.attributes[attribute]
    blank_code = len(column.categories)
    case_counts, batches = np.zeros(blank_code + 1, np.int64), [np.empty((2, 0), np.int64)]
    for cases, codes in iter_case_codes(log, column.codes, blank_code, progress):
        case_counts += np.bincount(codes, minlength=blank_code + 1)
        batches.append(np.stack([cases, codes])[:, audit.is_finding[cases]])
    cases, codes = np.hstack(batches)
    distinct, counts = np.unique_counts(codes)
    order = np.lexsort((case_counts[distinct], -counts))[:_MAX_LISTED_VALUES]
    top = distinct[order]
    labels = tuple(BLANK if code == blank_code else str(column.categories[code]) for code in top.tolist())
    listed_counts = counts[order], case_counts[top]
    return Breakdown(attribute, labels, *listed_counts, lambda i: cases[codes == top[i]], len(distinct))


def _find_time_range(log: EventLog, timestamps: Times) -> Times:
    """Return the minimum and maximum of those ``timestamps`` that are in the extract's period, if any are."""
    if (is_inside := log.require_period().contains_times(timestamps)).any() and not is_inside.all():
        timestamps = timestamps[is_inside]
    return np.array([timestamps.min(), timestamps.max()])
