"""Relations between two activities that serve as evidence and are not offered as controls."""

import numpy as np

from engine.arrays import Ints, Mask, compute_offsets, concatenate_ranges
from engine.log.event_log import EventLog
from engine.mining.constraints.base import MIN_CONFIDENCE, BinaryTraceRule, Occurrences


class Response(BinaryTraceRule):
    """``second`` occurs after the last ``first``."""

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return first.is_present, second.last > first.last


class NotCoExistence(BinaryTraceRule):
    """A trace with ``first`` has no ``second``."""

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return first.is_present, ~second.is_present


class RelativeOrder(BinaryTraceRule):
    """In a trace with both, ``first`` occurs before the first ``second``."""

    def check_traces(self, first: Occurrences, second: Occurrences, /) -> tuple[Mask, Mask]:
        return first.is_present & second.is_present, first.first < second.first


def may_lie_outside(log: EventLog, activity: str, cases: Ints) -> tuple[Mask, Mask]:
    """Return for which ``cases`` ``activity`` could precede all their events, and could follow them all.

    It cannot if a case has it already, or has an activity that nearly always occurs on that side of it.
    """
    variants, code = log.variants, log.activities.index(activity)
    lengths, positions = np.diff(variants.offsets), np.arange(len(variants.codes))
    own_positions = np.where(variants.codes == code, positions, len(positions))
    first = np.repeat(np.minimum.reduceat(own_positions, variants.offsets[:-1]), lengths)
    weights = np.where(first < len(positions), np.repeat(variants.counts, lengths), 0)
    sides = positions < first, positions > first
    counts = [np.bincount(variants.codes[side], weights[side], len(log.activities)) for side in sides]
    is_usual = np.array(counts) >= np.maximum(MIN_CONFIDENCE * sum(counts), 1)
    is_usual[:, code] = True
    codes = log.activity_codes[concatenate_ranges(log.offsets[cases], log.case_lengths[cases])]
    starts = compute_offsets(log.case_lengths[cases])[:-1]
    has_earlier, has_later = np.logical_or.reduceat(is_usual[:, codes], starts, axis=1)
    return ~has_earlier, ~has_later
