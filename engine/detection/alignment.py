"""The alignment of a case with its nearest normal path."""

from dataclasses import dataclass

from engine.detection.detector_output import TraceEdit, repair_trace
from engine.detection.deviation import DeviationKind
from engine.log.variants import Trace


@dataclass(frozen=True)
class AlignmentMove:
    """A log move has only ``actual``, a model move only ``normal``, and a synchronous move both."""

    position: int | None
    """The event's position in the case, or ``None`` for a model move."""
    actual: str | None
    normal: str | None
    kind: DeviationKind | None = None
    attribute: str = ""


def align_trace(
    trace: Trace, edits: tuple[TraceEdit, ...], names: tuple[str, ...]
) -> tuple[AlignmentMove, ...]:
    flow_edits = [edit for edit in edits if edit.kind is not DeviationKind.VALUE]
    removed = {position: edit.kind for edit in flow_edits for position in range(edit.start, edit.stop)}
    attributes = {edit.start: edit.attribute for edit in reversed(edits) if edit.kind is DeviationKind.VALUE}
    moves: list[AlignmentMove] = []
    next_position = 0

    def add_log_moves(stop: int) -> None:
        for position in range(next_position, stop):
            moves.append(AlignmentMove(position, names[trace[position]], None, removed[position]))

    for code, position in repair_trace(trace, edits):
        if position is None or position in removed:
            cause = DeviationKind.MISSING if position is None else DeviationKind.ORDER
            moves.append(AlignmentMove(None, None, names[code], cause))
            continue
        add_log_moves(position)
        kind = DeviationKind.VALUE if position in attributes else None
        moves.append(AlignmentMove(position, names[code], names[code], kind, attributes.get(position, "")))
        next_position = position + 1
    add_log_moves(len(trace))
    return tuple(moves)
