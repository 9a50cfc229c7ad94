"""Incomplete cases: those that the start or end of the extract has censored.

A case is right-censored if cases with the same suffix usually continue, and the extract ends before its next
event is overdue; likewise on the left. It is scored with the usual missing part as padding, and edits within
the padding do not count.
"""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Ints, Mask, compute_offsets
from engine.detection.detector_output import DetectorOutput, TraceEdit
from engine.detection.deviation import DeviationKind
from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod
from engine.log.variants import Trace, Variants
from engine.mining.variant_index import BOUNDARY, VariantIndex
from engine.progress import Progress

_OVERDUE_QUANTILE = 0.995
_MIN_CONTEXT_CASES = 10
"""A suffix predicts the continuation if this many cases contain it."""
_MAX_CONTEXT_LENGTH = 30
_MAX_SAMPLED_WAITS = 500_000
_STAGE = "Looking for incomplete cases"


@dataclass(frozen=True, eq=False)
class PaddedLog:
    """A log with its censored cases padded, and the number of events added to each case at each end."""

    log: EventLog
    prefix_lengths: Ints
    suffix_lengths: Ints

    def remove_padding(self, output: DetectorOutput, progress: Progress) -> DetectorOutput:
        """Translate an output on the padded log to the cases' own events."""
        edits = {}
        for case in np.flatnonzero(self.prefix_lengths + self.suffix_lengths).tolist():
            progress(1, _STAGE)
            edits[case] = self._clip_edits(case, output.get_edits(case))
        cleared = [case for case in edits if not edits[case]]
        scores, flagged = output.scores.copy(), output.flagged.copy()
        scores[cleared], flagged[cleared] = scores.min(initial=0), False

        def get_edits(case: int) -> tuple[TraceEdit, ...]:
            return edits[case] if case in edits else output.get_edits(case)

        return replace(output, scores=scores, flagged=flagged, get_edits=get_edits)

    def _clip_edits(self, case: int, edits: tuple[TraceEdit, ...]) -> tuple[TraceEdit, ...]:
        prefix, suffix = int(self.prefix_lengths[case]), int(self.suffix_lengths[case])
        length = int(self.log.case_lengths[case]) - prefix - suffix
        clipped = []
        for edit in edits:
            start, stop = max(edit.start - prefix, 0), min(edit.stop - prefix, length)
            target = min(max(edit.target - prefix, 0), length)
            if edit.kind is DeviationKind.MISSING:
                is_observed = (prefix > 0) <= edit.start - prefix <= length - (suffix > 0)
            else:
                is_stationary = edit.kind is DeviationKind.ORDER and start <= target <= stop
                is_observed = start < stop and not is_stationary
            if is_observed:
                clipped.append(replace(edit, start=start, stop=stop, target=target))
        return tuple(clipped)


def pad_censored_cases(log: EventLog, period: ExtractPeriod | None, progress: Progress) -> PaddedLog:
    """Pad the cases that ``period`` censors. With no ``period``, none is."""
    if log.timestamps is None or period is None:
        return _insert_padding(log, {}, {}, progress)
    # A prime stride, so that cases of equal length do not always contribute the same event.
    stride = next((prime for prime in (1, 7, 31) if log.event_count <= prime * _MAX_SAMPLED_WAITS), 127)
    events = np.arange(0, log.event_count - 1, stride)
    events = events[log.case_of_event[events] == log.case_of_event[events + 1]]
    for shift in (0, 1):
        events = events[period.contains_times(log.timestamps[events + shift])]
    waits = log.get_instants(events + 1) - log.get_instants(events)

    def is_near_boundary(endpoints: Ints, boundary: np.datetime64, waiting_events: Ints) -> Mask:
        waits_by_activity = pd.Series(waits.view(np.int64)).groupby(log.activity_codes[waiting_events])
        quantiles = waits_by_activity.quantile(_OVERDUE_QUANTILE, "higher")
        thresholds = quantiles.reindex(range(len(log.activities)), fill_value=0).to_numpy(np.int64)
        distances = np.abs(log.require_timestamps()[endpoints] - boundary).view(np.int64)
        progress(0, _STAGE)
        return distances < thresholds[log.activity_codes[endpoints]]

    is_near_start = is_near_boundary(log.offsets[:-1], period.start, events + 1)
    reversed_prefixes = _predict_suffixes(_reverse_variants(log.variants), is_near_start)
    suffixes = _predict_suffixes(log.variants, is_near_boundary(log.offsets[1:] - 1, period.end, events))
    prefixes = {case: prefix[::-1] for case, prefix in reversed_prefixes.items()}
    return _insert_padding(log, prefixes, suffixes, progress)


def _reverse_variants(variants: Variants) -> Variants:
    """Reverse each variant, and their order."""
    offsets = compute_offsets(np.diff(variants.offsets)[::-1])
    indices = len(variants) - 1 - variants.variant_of_case
    return Variants(variants.activities, variants.codes[::-1], offsets, variants.counts[::-1], indices)


def _predict_suffixes(variants: Variants, case_mask: Mask) -> dict[int, Trace]:
    """Return the usual continuation of those cases in ``case_mask`` that usually continue."""
    cases = np.flatnonzero(case_mask)
    if not len(cases):
        return {}
    index = VariantIndex(variants)
    suffix_by_context: dict[Trace, Trace] = {}
    suffixes = {}
    for variant in np.unique(variants.variant_of_case[cases]).tolist():
        trace = (BOUNDARY, *index.get_trace(variant))
        length, max_length = 1, min(len(trace), _MAX_CONTEXT_LENGTH)
        while length < max_length and index.count_ngram_cases(trace[-length - 1 :]) >= _MIN_CONTEXT_CASES:
            length += 1
        if (context := trace[-length:]) not in suffix_by_context:
            suffix_by_context[context] = _find_usual_suffix(index, context)
        suffixes[variant] = suffix_by_context[context]
    pairs = zip(cases.tolist(), variants.variant_of_case[cases].tolist(), strict=True)
    return {case: suffixes[variant] for case, variant in pairs if suffixes[variant]}


def _find_usual_suffix(index: VariantIndex, context: Trace) -> Trace:
    """Return what follows ``context`` in the most frequent variant that continues; () if most cases end."""
    ends = index.find_ngram_ends(context)
    weights = index.variants.counts[index.variant_of_token[ends]]
    continues = index.tokens[ends + 1] != BOUNDARY
    if 2 * weights[continues].sum() <= weights.sum():
        return ()
    end = ends[np.argmax(weights * continues)]
    return tuple(index.tokens[end + 1 : index.boundaries[index.variant_of_token[end] + 1]].tolist())


def _insert_padding(
    log: EventLog, prefixes: dict[int, Trace], suffixes: dict[int, Trace], progress: Progress
) -> PaddedLog:
    prefix_lengths, suffix_lengths = np.zeros((2, log.case_count), np.int64)
    if not prefixes and not suffixes:
        return PaddedLog(log, prefix_lengths, suffix_lengths)
    prefix_lengths[list(prefixes)] = list(map(len, prefixes.values()))
    suffix_lengths[list(suffixes)] = list(map(len, suffixes.values()))
    # np.insert keeps the given order at one index, where a case's suffix meets the next case's prefix.
    ends, starts = np.repeat(log.offsets[1:], suffix_lengths), np.repeat(log.offsets[:-1], prefix_lengths)
    indices = np.concatenate([ends, starts])
    # A padded event has blank attributes, source row 0, and the time of the event beside it.
    neighbours = np.concatenate([ends - 1, starts])

    def pad_column[T: np.generic](values: NDArray[T], padding: ArrayLike) -> NDArray[T]:
        progress(0, _STAGE)
        return np.insert(values, indices, padding)

    def repeat_neighbours[T: np.generic](values: NDArray[T] | None) -> NDArray[T] | None:
        return None if values is None else pad_column(values, values[neighbours])

    padded = replace(
        log,
        offsets=compute_offsets(log.case_lengths + prefix_lengths + suffix_lengths),
        activity_codes=pad_column(log.activity_codes, [*chain(*suffixes.values(), *prefixes.values())]),
        source_rows=pad_column(log.source_rows, 0),
        timestamps=repeat_neighbours(log.timestamps),
        utc_offsets=repeat_neighbours(log.utc_offsets),
        attributes={
            name: replace(column, codes=pad_column(column.codes, -1))
            for name, column in log.attributes.items()
        },
    )
    return PaddedLog(padded, prefix_lengths, suffix_lengths)
