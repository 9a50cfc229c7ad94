"""Counts of cases by activity and by attribute value."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Ints, find_run_starts
from engine.log.event_log import EventLog
from engine.progress import Progress, no_progress

_BATCH_EVENT_COUNT = 1_000_000


def iter_case_codes(
    log: EventLog, codes: NDArray[np.integer], blank_code: int, progress: Progress = no_progress
) -> Iterator[tuple[Ints, Ints]]:
    """Yield the distinct (case, code) pairs in batches. An all-blank case has ``blank_code``."""
    bounds = np.searchsorted(log.offsets, np.arange(0, log.event_count, _BATCH_EVENT_COUNT))
    for start, stop in pairwise(np.unique([*bounds, log.case_count])):
        progress(start / log.case_count, "Counting cases")
        batch, cases = codes[log.offsets[start] : log.offsets[stop]], np.arange(start, stop)
        is_blank = np.maximum.reduceat(batch, log.offsets[cases] - log.offsets[start]) < 0
        keys = (np.repeat(cases * (blank_code + 1), log.case_lengths[cases]) + batch)[batch >= 0]
        keys = np.sort(np.append(keys, cases[is_blank] * (blank_code + 1) + blank_code))
        yield np.divmod(keys[find_run_starts(keys)], blank_code + 1)


def count_cases_by_activity(log: EventLog) -> pd.Series[int]:
    return _count_cases(log, log.activity_codes, pd.Index(log.activities))


def count_cases_by_value(log: EventLog, attribute: str) -> pd.Series[int]:
    """Cases without any value are counted under ""."""
    return _count_cases(log, log.attributes[attribute].codes, log.attributes[attribute].categories)


def count_cases_by_endpoint(log: EventLog, last: bool) -> pd.Series[int]:
    codes = log.activity_codes[log.offsets[1:] - 1 if last else log.offsets[:-1]]
    return _sort_counts(pd.Index(log.activities), np.bincount(codes))


def get_date_range(log: EventLog) -> tuple[date, date]:
    first, last = np.array(log.require_period()).astype("M8[D]").tolist()
    return first, last


def _count_cases(log: EventLog, codes: NDArray[np.integer], labels: pd.Index) -> pd.Series[int]:
    counts = np.zeros(len(labels) + 1, np.int64)
    for _, case_codes in iter_case_codes(log, codes, len(labels)):
        counts += np.bincount(case_codes, minlength=len(counts))
    return _sort_counts(labels.append(pd.Index([""])), counts)


def _sort_counts(labels: pd.Index, counts: NDArray[np.integer]) -> pd.Series[int]:
    """Return the non-zero counts, descending."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return pd.Series(counts[order], labels.take(order))
