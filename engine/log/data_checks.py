"""Data quality checks: properties of a log that cause false findings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, Mask
from engine.errors import SuggestedFix
from engine.formatting import format_count, quote_excerpt
from engine.log.event_log import EventLog
from engine.log.importing.labels import find_near_duplicates
from engine.log.importing.raw_table import ERROR_VALUE
from engine.log.period import is_placeholder
from engine.progress import Progress, no_progress

_MAX_EXAMPLES = 10
_ROUNDED_ID = r"^\d([.,]\d+)?E\+\d\d$"


@dataclass(frozen=True)
class DataCheck:
    title: str
    detail: str
    count: int
    suggested_fix: SuggestedFix | None = None


def check_data(log: EventLog, progress: Progress = no_progress) -> tuple[DataCheck, ...]:
    """Return the failed checks; none for a clean log."""
    checks = [_check_near_duplicates, _check_rounded_ids, _check_error_values]
    if log.timestamps is not None:  # Without them, equal rows are a legitimate repetition.
        checks += [_check_placeholders, _check_period, _check_duplicate_rows, _check_ties, _check_event_order]
    results = []
    for index, check in enumerate(checks):
        progress(index / len(checks), "Checking the data")
        results.append(check(log) if log.event_count else None)
    return tuple(filter(None, results))


def _check_near_duplicates(log: EventLog) -> DataCheck | None:
    counts = np.bincount(log.activity_codes, minlength=len(log.activities))
    groups = find_near_duplicates(log.activities, counts)
    if not groups:
        return None
    spellings = ([quote_excerpt(log.activities[code]) for code in group[:3]] for group in groups[:3])
    examples = "; ".join(map(" and ".join, spellings))
    return DataCheck(
        "Activity names that differ only in letter case or spacing",
        f"Each spelling counts as a step of its own, so the rarer one looks unusual: {examples}.",
        sum(len(group) - 1 for group in groups),
        SuggestedFix("Merge these names", {"merge_names": True}),
    )


def _check_rounded_ids(log: EventLog) -> DataCheck | None:
    ids = pa.array(log.case_ids, pa.large_string())
    rounded = ids.filter(pc.match_substring_regex(ids, _ROUNDED_ID))
    if not len(rounded):
        return None
    return DataCheck(
        "Case ids that a spreadsheet has rounded",
        f"An id such as {quote_excerpt(rounded[0].as_py())} has lost its last digits, so different cases "
        "may have become one. Export the log again, and open it here without saving it from a spreadsheet.",
        len(rounded),
    )


def _check_error_values(log: EventLog) -> DataCheck | None:
    matches = {}
    for name, column in log.attributes.items():
        texts = pa.array(column.categories, pa.large_string())
        if pc.any(pc.starts_with(texts, "#")).as_py():
            is_error = np.append(pc.match_substring_regex(texts, ERROR_VALUE), False)
            if len(events := np.flatnonzero(is_error[column.codes])):
                matches[name] = events
    if not matches:
        return None
    examples = [
        f"{quote_excerpt(name)} has " + _list_examples(log, events, log.attributes[name].get_text)
        for name, events in matches.items()
    ]
    events = np.unique(np.concatenate(list(matches.values())))
    detail = (
        f"The column {'; '.join(examples[:_MAX_EXAMPLES])}. They are kept as text: an amount counts as "
        "blank, and a person as one name. Correct them in the file."
    )
    return _report_events(log, events, "Spreadsheet error values", detail)


def _list_examples(log: EventLog, events: Ints, format_value: Callable[[int], object]) -> str:
    first_events = events[np.argsort(log.source_rows[events])[:_MAX_EXAMPLES]].tolist()
    examples = ", ".join(f"{format_value(event)} in row {log.source_rows[event]:,}" for event in first_events)
    return examples + (f" and {len(events) - _MAX_EXAMPLES:,} more" if len(events) > _MAX_EXAMPLES else "")


def _check_placeholders(log: EventLog) -> DataCheck | None:
    events = np.flatnonzero(is_placeholder(log.require_timestamps()))
    detail = (
        "Systems write dates such as 1900-01-01 or 9999-12-31 where the real one is missing. That puts the "
        "step first or last in its case."
    )
    return _report_events(log, events, "Placeholder dates", detail)


def _check_period(log: EventLog) -> DataCheck | None:
    period, timestamps = log.require_period(), log.require_timestamps()
    events = np.flatnonzero(~period.contains_times(timestamps))
    events = events[~is_placeholder(timestamps[events])]
    examples = _list_examples(log, events, lambda event: timestamps[event].astype("M8[D]"))
    detail = (
        f"The period is {period}, but the file has {examples}. A mistyped date puts its "
        "step out of order. If the dates are right, set the period to include them."
    )
    return _report_events(log, events, "Dates outside the extract's period", detail)


def _check_duplicate_rows(log: EventLog) -> DataCheck | None:
    is_tied = _find_ties(log)
    events = np.flatnonzero(is_tied | np.append(is_tied[1:], False))
    # Refine each run of equal timestamps column by column, keeping only groups of two or more.
    group = np.cumsum(~is_tied[events])
    for column in (log.activity_codes, *(values.codes for values in log.attributes.values())):
        if not len(events):
            return None
        group = pa.array(group << 32 | (column[events].astype(np.int64) + 1)).dictionary_encode().indices
        group = group.to_numpy().astype(np.int64)
        has_duplicate = np.bincount(group)[group] > 1
        events, group = events[has_duplicate], group[has_duplicate]
    repeats = np.delete(events, np.unique(group, return_index=True)[1])
    detail = (
        "A row that equals an earlier one in every column looks like a repeated step. It may be one, or the "
        "export may have listed it twice."
    )
    return _report_events(log, repeats, "Exact duplicate rows", detail)


def _check_ties(log: EventLog) -> DataCheck | None:
    events = np.flatnonzero(_find_ties(log) & (log.activity_codes != np.roll(log.activity_codes, 1)))
    detail = (
        "They keep the order of the file. If the export did not list them as they happened, a finding about "
        "their order may be false."
    )
    return _report_events(log, events, "Different steps of a case at the same time", detail)


def _check_event_order(log: EventLog) -> DataCheck | None:
    events = np.flatnonzero(_mask_successors(log, np.diff(log.get_instants()).view(np.int64) < 0))
    detail = "XES events keep the order of the file, whatever their times."
    return _report_events(log, events, "Steps with an earlier time than the step before", detail)


def _find_ties(log: EventLog) -> Mask:
    instants = log.get_instants()
    return _mask_successors(log, instants[1:] == instants[:-1])


def _mask_successors(log: EventLog, pairs: Mask) -> Mask:
    """Convert a mask of adjacent event ``pairs`` to a mask of their second events, within cases."""
    later = np.append(False, pairs)
    later[log.offsets[:-1]] = False
    return later


def _report_events(log: EventLog, events: Ints, title: str, detail: str) -> DataCheck | None:
    if not len(events):
        return None
    cases = np.searchsorted(log.offsets, events, "right") - 1
    first = int(log.source_rows[events].argmin())
    extent = f"{format_count(len(events), 'event')} in {format_count(len(np.unique(cases)))}"
    example = f"row {log.source_rows[events[first]]:,} (case {quote_excerpt(log.case_ids[cases[first]])})"
    return DataCheck(title, f"{extent}, first in {example}. {detail}", len(events))
