"""The period that an extract covers, estimated so that a few wrong dates do not move it."""

from datetime import date
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Ints, Mask, Times

_MIN_DATE, _MAX_DATE = np.datetime64("1901-01-01"), np.datetime64("2099-01-01")
_EPOCH_START, _EPOCH_END = np.datetime64("1969-12-31"), np.datetime64("1970-01-02")
"""The bounds of the Unix epoch in all time zones."""
_MICROSECONDS_PER_DAY = 86_400_000_000

_MIN_GAP_DAYS = 14
_GAP_FACTOR = 4
_REFERENCE_GAP_COUNT = 90
"""A gap is significant if it is ``_GAP_FACTOR`` times the longest of this many gaps before it."""
_MAX_NEAR_FRACTION, _MAX_FAR_FRACTION = 0.01, 0.1
"""The fraction of events that may lie beyond a significant gap, and beyond one longer than all the rest."""
_MAX_CASE_EVENTS = 20
"""This many events may be one mistyped case, even if they exceed these fractions in a small log."""
_LONG_GAP_DAYS, _REMOTE_GAP_DAYS = 180, 5 * 365


class ExtractPeriod(NamedTuple):
    """Local times; both ends are included."""

    start: np.datetime64
    end: np.datetime64

    @classmethod
    def from_days(cls, first_day: date, last_day: date) -> Self:
        end = np.datetime64(last_day, "us") + np.timedelta64(_MICROSECONDS_PER_DAY - 1, "us")
        return cls(np.datetime64(first_day, "us"), end)

    def contains_times(self, timestamps: Times) -> Mask:
        return (timestamps >= self.start) & (timestamps <= self.end)

    def __str__(self) -> str:
        return f"{self.start.astype('M8[D]')} to {self.end.astype('M8[D]')}"


def is_placeholder(timestamps: Times) -> Mask:
    """Return the mask of dates that systems write in place of a missing one."""
    is_epoch = (timestamps >= _EPOCH_START) & (timestamps < _EPOCH_END)
    return (timestamps < _MIN_DATE) | (timestamps >= _MAX_DATE) | is_epoch


def estimate_period(timestamps: Times) -> ExtractPeriod:
    """Return the range of ``timestamps`` without placeholders and outliers beyond a significant gap."""
    if (placeholders := is_placeholder(timestamps)).any() and not placeholders.all():
        timestamps = timestamps[~placeholders]
    event_days = timestamps.view(np.int64) // _MICROSECONDS_PER_DAY
    event_days -= event_days.min()
    day_counts = np.bincount(event_days)
    days = np.flatnonzero(day_counts)
    counts = day_counts[days]
    first_day = days[::-1][_find_last_index(-days[::-1], counts[::-1])]
    last_day = days[_find_last_index(days, counts)]
    if (first_day, last_day) != (days[0], days[-1]):
        timestamps = timestamps[(event_days >= first_day) & (event_days <= last_day)]
    return ExtractPeriod(timestamps.min(), timestamps.max())


def _find_last_index(days: Ints, counts: Ints) -> int:
    """Return the index of the last of the ascending ``days`` that precedes all outliers."""
    totals, gaps = np.cumsum(counts), np.diff(days)
    first = int(np.argmax(totals > _MAX_FAR_FRACTION * totals[-1]))
    for index in np.flatnonzero((gaps > _MIN_GAP_DAYS) & (2 * totals[:-1] > totals[-1])).tolist():
        gap, count_after = gaps[index], totals[-1] - totals[index]
        reference = gaps[first:index][-_REFERENCE_GAP_COUNT:]
        if gap <= _GAP_FACTOR * reference[reference <= _REMOTE_GAP_DAYS].max(initial=0):
            continue
        span = days[index] - days[first] + 1
        if count_after > _MAX_FAR_FRACTION * totals[-1]:
            is_outlier = gap > _REMOTE_GAP_DAYS and count_after <= _MAX_CASE_EVENTS
        elif count_after > max(_MAX_NEAR_FRACTION * totals[-1], _MAX_CASE_EVENTS):
            is_outlier = gap >= span
        else:
            # Gaps grow naturally where a log tapers off.
            recent_count = counts[np.searchsorted(days, days[index] - _MIN_GAP_DAYS) : index + 1].sum()
            is_tapering = recent_count / _MIN_GAP_DAYS <= min(1, totals[index] / span / 3)
            is_outlier = not is_tapering or gap >= min(_LONG_GAP_DAYS, span)
        if is_outlier:
            return int(index)
    return len(days) - 1
