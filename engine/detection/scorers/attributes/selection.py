"""Selects the attributes to score."""

from dataclasses import replace

import numpy as np

from engine.arrays import compute_offsets, concatenate_ranges
from engine.detection.scorers.attributes.value_model import ValueModel, factorize_rows
from engine.log.event_log import EventLog
from engine.log.schema import ColumnType
from engine.progress import Progress, no_progress

MAX_ATTRIBUTES = 6
SAMPLE_EVENTS = 100_000
MIN_INFORMATION_GAIN = 0.05
"""In nats per event. A random attribute has about 0."""
_TYPE_EXCLUSIONS = {
    ColumnType.TIMESTAMP: "It holds dates or times.",
    ColumnType.NUMBER: "It holds amounts or measurements.",
    ColumnType.TEXT: "It holds free text.",
}


def select_attributes(log: EventLog, progress: Progress = no_progress) -> dict[str, str]:
    """Return each attribute's exclusion reason, or "" if it is selected."""
    person, amount = log.read_options.person, log.read_options.amount
    sample = _sample_cases(log)
    exclusions: dict[str, str] = {}
    gains: dict[str, float] = {}
    for name in sorted(log.attributes, key=lambda name: name != person):
        progress(len(exclusions) / len(log.attributes), "Choosing attributes")
        duplicates = (other for other in gains if _are_equivalent(sample, name, other))
        reason = (
            ("It holds amounts." if name == amount else "")
            or _check_values(sample, name, name == person)
            or _check_dependence(sample, log, name)
            or next((f"It says the same as {other}." for other in duplicates), "")
        )
        if not reason:
            model = ValueModel(sample, name)
            gain = model.compute_information_gain()
            # The second term allows for sampling error in small logs.
            if gain > MIN_INFORMATION_GAIN + 5 / model.event_counts.sum():
                gains[name] = np.inf if name == person else gain
            else:
                reason = "Its values do not follow from the step or the case, so none is unusual."
        exclusions[name] = reason
    for name in sorted(gains, key=lambda name: -gains[name])[MAX_ATTRIBUTES:]:
        exclusions[name] = f"{MAX_ATTRIBUTES} other attributes say more about the steps."
    return {name: exclusions[name] for name in log.attributes}


def _sample_cases(log: EventLog) -> EventLog:
    """Return a systematic sample of whole cases, with about ``SAMPLE_EVENTS`` events at most."""
    stride = log.event_count // SAMPLE_EVENTS + 1
    if stride == 1:
        return log
    lengths = log.case_lengths[::stride]
    events = concatenate_ranges(log.offsets[:-1:stride], lengths)
    return replace(
        log,
        case_ids=log.case_ids[::stride],
        offsets=compute_offsets(lengths),
        activity_codes=log.activity_codes[events],
        source_rows=log.source_rows[events],
        timestamps=None,
        utc_offsets=None,
        attributes={name: values.take_events(events) for name, values in log.attributes.items()},
    )


def _check_values(log: EventLog, name: str, is_person: bool) -> str:
    """Return the exclusion reason if the attribute is not categorical, or else ""."""
    values = log.attributes[name]
    codes = values.codes[values.codes >= 0]
    counts = np.unique_counts(codes).counts
    if len(counts) < 2:
        return "It has only one value." if len(counts) else "It is empty."
    if values.schema.type in _TYPE_EXCLUSIONS:
        return _TYPE_EXCLUSIONS[values.schema.type]
    if not is_person and _is_activity_alias(log, name, len(counts)):
        return "It is another name for the step."
    has_many_values = not is_person and len(counts) > max(50, len(codes) / 10)
    if has_many_values or 3 * np.count_nonzero(counts == 1) > len(codes):
        return "Its values seldom recur, as with ids or free text."
    return ""


def _is_activity_alias(log: EventLog, name: str, value_count: int) -> bool:
    codes = log.attributes[name].codes
    activity_count, has_value = len(np.unique(log.activity_codes)), codes >= 0
    if not 2 * value_count > activity_count > 10:
        return False
    return int(factorize_rows(log.activity_codes[has_value], codes[has_value]).max()) < 1.1 * activity_count


def _check_dependence(sample: EventLog, log: EventLog, name: str) -> str:
    """Return the exclusion reason if the case or activity determines the value throughout ``log``."""
    if _is_constant_by_case(sample, name) and _is_constant_by_case(log, name):
        return "It describes the case, not its steps."
    if _is_constant_by_activity(sample, name) and _is_constant_by_activity(log, name):
        return "It always follows from the step."
    return ""


def _is_constant_by_case(log: EventLog, name: str) -> bool:
    codes = log.attributes[name].codes
    max_codes = np.repeat(np.maximum.reduceat(codes, log.offsets[:-1]), log.case_lengths)
    return bool(((codes == max_codes) | (codes < 0)).all())


def _is_constant_by_activity(log: EventLog, name: str) -> bool:
    codes = log.attributes[name].codes
    max_codes = np.full(len(log.activities), -1, codes.dtype)
    np.maximum.at(max_codes, log.activity_codes, codes)
    return bool(((codes == max_codes[log.activity_codes]) | (codes < 0)).all())


def _are_equivalent(log: EventLog, name: str, other: str) -> bool:
    """Return whether the values of the two attributes correspond one to one."""
    first, second = log.attributes[name].codes, log.attributes[other].codes
    return len({factorize_rows(*columns).max() for columns in ([first], [second], [first, second])}) == 1
