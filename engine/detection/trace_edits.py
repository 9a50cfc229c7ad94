"""Builds ``TraceEdit`` records from the differences between a trace and its normal path."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.log.variants import Trace
from engine.mining.rewrite import PathEvent


def build_removals(trace: Trace, positions: Iterable[int], retained: set[int]) -> list[TraceEdit]:
    """Return an edit for each run of ascending ``positions``: a repeat if its activities are ``retained``."""
    edits = []
    for start, stop in _find_runs(positions):
        kind = DeviationKind.REPEATED if retained.issuperset(trace[start:stop]) else DeviationKind.UNEXPECTED
        edits.append(TraceEdit(kind, start, stop))
    return edits


def build_insertions(events: Iterable[PathEvent], target: int) -> Iterator[TraceEdit]:
    """Yield the edits that put the missing or moved ``events``, in order, before position ``target``."""
    for is_missing, run in groupby(events, key=lambda event: event[1] is None):
        if is_missing:
            yield TraceEdit(DeviationKind.MISSING, target, target, tuple(activity for activity, _ in run))
        else:
            for start, stop in _find_runs(position for _, position in run if position is not None):
                yield TraceEdit(DeviationKind.ORDER, start, stop, target=target)


def _find_runs(positions: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each run of consecutive ``positions``."""
    for _, entries in groupby(enumerate(positions), key=lambda entry: entry[1] - entry[0]):
        run = [position for _, position in entries]
        yield run[0], run[-1] + 1
