"""Converts the rewrites that merge variants into a model to each case's cost and edits."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from engine.arrays import Codes, Floats, Mask
from engine.detection.detector_output import DetectorOutput, TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.trace_edits import build_insertions, build_removals
from engine.errors import TraceAuditError
from engine.log.variants import Trace, Variants
from engine.mining.rewrite import PathEvent, Rewrite


def build_output(
    variants: Variants,
    repeatable: Mask,
    rewrites: Mapping[int, Rewrite],
    flagged: Iterable[int],
    scores: Floats | None = None,
    is_partial: bool = False,
) -> DetectorOutput:
    """``rewrites`` has the non-fitting variants. ``scores`` is by variant, and defaults to the costs."""

    @cache
    def get_variant_edits(variant: int) -> tuple[TraceEdit, ...]:
        codes = variants.codes[variants.offsets[variant] : variants.offsets[variant + 1]]
        return find_edits(rewrites[variant], codes, repeatable) if variant in rewrites else ()

    costs, variant_of_case = np.zeros(len(variants), np.int64), variants.variant_of_case
    costs[list(rewrites)] = [rewrite.cost for rewrite in rewrites.values()]
    return DetectorOutput(
        scores=(costs.astype(np.float64) if scores is None else scores)[variant_of_case],
        flagged=np.isin(np.arange(len(variants)), list(flagged))[variant_of_case],
        get_edits=lambda case: get_variant_edits(int(variant_of_case[case])),
        costs=costs[variant_of_case],
        is_partial=is_partial,
    )


def find_edits(rewrite: Rewrite, codes: Codes, repeatable: Mask) -> tuple[TraceEdit, ...]:
    """Return the edits that make the trace ``codes`` fit the model, largest first."""
    try:
        path = rewrite.find_normal_path(codes, repeatable)
    except TraceAuditError:
        return ()  # The trace is too long to replay. The case keeps its flag and cost.
    trace = tuple(codes.tolist())
    return _build_edits(trace, _match_moves(trace, path))


def _match_moves(trace: Trace, path: list[PathEvent]) -> list[PathEvent]:
    """Return ``path`` with its missing events matched to unused events of ``trace``, which thus moved."""
    used = {position for _, position in path}
    unused: dict[int, deque[int]] = defaultdict(deque)
    for position, activity in enumerate(trace):
        if position not in used:
            unused[activity].append(position)
    return [
        (activity, unused[activity].popleft() if position is None and unused[activity] else position)
        for activity, position in path
    ]


def _build_edits(trace: Trace, path: list[PathEvent]) -> tuple[TraceEdit, ...]:
    positions = [position for _, position in path if position is not None]
    unmoved = _find_increasing_subsequence(positions) | {len(trace)}
    removed = sorted(set(range(len(trace))).difference(positions))
    removals = {edit.stop: edit for edit in build_removals(trace, removed, {trace[k] for k in positions})}
    # Edits with one target stay in one group, because they must keep the order of the path.
    groups: list[list[TraceEdit]] = []
    pending: list[PathEvent] = []
    for activity, position in [*path, (-1, len(trace))]:
        if position is None or position not in unmoved:
            pending.append((activity, position))
            continue
        group = list(build_insertions(pending, position))
        if [edit.kind for edit in group] == [DeviationKind.MISSING] and position in removals:
            start = removals.pop(position).start
            group = [TraceEdit(DeviationKind.UNEXPECTED, start, position, group[0].activities)]
        groups.append(group)
        pending = []
    groups += [[edit] for edit in removals.values()]
    groups.sort(key=lambda group: -sum(edit.stop - edit.start + len(edit.activities) for edit in group))
    return tuple(edit for group in groups for edit in group)


def _find_increasing_subsequence(positions: list[int]) -> set[int]:
    """Return a longest increasing subsequence of ``positions``, so that the fewest events count as moved."""
    ends: list[int] = []
    predecessors: dict[int, int | None] = {}
    for position in positions:
        length = bisect_left(ends, position)
        predecessors[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    subsequence: set[int] = set()
    last = ends[-1] if ends else None
    while last is not None:
        subsequence.add(last)
        last = predecessors[last]
    return subsequence
