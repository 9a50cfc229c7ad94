"""Converts a sequence of repairs into edits of the original trace."""

from functools import cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from engine.caching import cached_method
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.scorers.control_flow.edit_operations import MAX_BLOCK_SIZE, EditOperation
from engine.detection.scorers.control_flow.repair_search import FoldModels
from engine.detection.trace_edits import build_insertions, build_removals
from engine.log.variants import Trace, Variants

MAX_REPAIRS = 8
MIN_FURTHER_SCORE = 0.5
"""The log likelihood ratio that each repair after the first must reach."""


class _RepairedEvent(NamedTuple):
    activity: int
    position: int | None
    """The index in the original trace, or ``None`` if a repair inserted the event."""
    repair: int = -1
    """The index of the repair that inserted or first moved the event, or -1."""


class EditFinder:
    def __init__(self, variants: Variants, models: FoldModels) -> None:
        self._variants, self._folds = variants, models.folds
        max_length = int(np.diff(variants.offsets).max()) + MAX_REPAIRS * MAX_BLOCK_SIZE
        self._get_searcher = cache(lambda fold: models.create_searcher(fold, max_length, 2048))
        self._lock = Lock()

    @cached_method
    def get_edits(self, variant: int, is_flagged: bool) -> tuple[TraceEdit, ...]:
        """Return the edits of ``variant``, strongest first. If ``is_flagged``, accept any first repair."""
        trace = tuple(self._variants.codes[slice(*self._variants.offsets[variant : variant + 2])].tolist())
        path = [_RepairedEvent(activity, position) for position, activity in enumerate(trace)]
        removed: dict[int, list[int]] = {}
        for index in range(MAX_REPAIRS):
            codes = np.array([event.activity for event in path], np.int32)
            with self._lock:
                searcher = self._get_searcher(self._folds[variant])
                repair = searcher.find_best_repair(codes.data, is_flagged and not index)
            if repair is None:
                break
            score, gain, operation, start, stop, split, inserted = repair
            if (score < MIN_FURTHER_SCORE) if index else (gain <= 0 and not is_flagged):
                break
            block = path[start:stop]
            if operation in (EditOperation.MOVE, EditOperation.SWAP):
                path[start:stop] = _reorder_block(block, split - start, operation, index)
            else:
                removed[index] = sorted(event.position for event in block if event.position is not None)
                path[start:stop] = [_RepairedEvent(activity, None, index) for activity in inserted]
        return _build_edits(trace, path, removed)


def _reorder_block(
    block: list[_RepairedEvent], split: int, operation: int, repair: int
) -> list[_RepairedEvent]:
    moved = [event._replace(repair=repair) if event.repair < 0 else event for event in block]
    if operation == EditOperation.SWAP:
        return moved[-1:] + block[1:-1] + moved[:1]
    return block[split:] + moved[:split] if 2 * split <= len(block) else moved[split:] + block[:split]


def _build_edits(
    trace: Trace, path: list[_RepairedEvent], removed: dict[int, list[int]]
) -> tuple[TraceEdit, ...]:
    """Return the edits that turn ``trace`` into ``path``. ``removed`` has each repair's deleted positions."""
    retained = {event.activity for event in path}
    removals = {repair: build_removals(trace, positions, retained) for repair, positions in removed.items()}
    ranked: list[tuple[int, TraceEdit]] = []
    pending: list[_RepairedEvent] = []
    previous = -1
    for event in [*path, _RepairedEvent(-1, len(trace))]:
        if event.position is None or event.repair >= 0:
            pending.append(event)
            continue
        edits = list(build_insertions((other[:2] for other in pending), event.position))
        if edits and edits[0].kind is DeviationKind.MISSING:
            # An insertion and a removal by one repair in one gap are a replacement.
            candidates = removals[pending[0].repair]
            if old := next((edit for edit in candidates if previous < edit.start < event.position), None):
                candidates.remove(old)
                edits[0] = TraceEdit(DeviationKind.UNEXPECTED, old.start, old.stop, edits[0].activities)
        # Edits with one target must keep the order of the path, so they have the same rank.
        ranked += [(min(other.repair for other in pending), edit) for edit in edits]
        pending, previous = [], event.position
    ranked += [(repair, edit) for repair, edits in removals.items() for edit in edits]
    return tuple(edit for _, edit in sorted(ranked, key=lambda entry: entry[0]))
