"""What every detection method returns: scores, and the edits that would make each case normal."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.arrays import Floats, Ints, Mask
from engine.detection.deviation import DeviationKind
from engine.detection.explanations.statement import Statement
from engine.log.variants import Trace


@dataclass(frozen=True)
class TraceEdit:
    """One difference between a case and normal behaviour. Positions count the case's events from 0.

    ========== ========================================================================================
    MISSING    ``activities`` belong just before position ``start``; ``stop`` equals ``start``
    ORDER      the events ``start:stop`` belong just before position ``target``
    REPEATED   the events ``start:stop`` repeat others
    UNEXPECTED the events ``start:stop`` do not belong; ``activities``, if any, replace them
    VALUE      the event at ``start`` has an unusual value of ``attribute``; ``stop`` is ``start + 1``
    ========== ========================================================================================
    """

    kind: DeviationKind
    start: int
    stop: int
    activities: Trace = ()
    target: int = 0
    attribute: str = ""
    statement: Statement | None = None
    """A scorer's own key, evidence and wording. Without it, they are derived from the log's counts."""


@dataclass(frozen=True, eq=False)
class DetectorOutput:
    """Each array has an entry for each case."""

    scores: Floats
    """Higher is more unusual. For Deviation, the natural log of the odds that the case deviates."""
    flagged: Mask
    get_edits: Callable[[int], tuple[TraceEdit, ...]]
    """Returns the edits of any case, most significant first."""
    costs: Ints | None = None
    """The inclusion costs on which the method decided, if it uses any."""
    attributes: tuple[str, ...] = ()
    """The attributes that were scored."""
    is_partial: bool = False
    """The run has not finished: more cases might be flagged."""


type OnPartial = Callable[[DetectorOutput], None] | None


def repair_trace(trace: Trace, edits: tuple[TraceEdit, ...]) -> list[tuple[int, int | None]]:
    """Apply ``edits``. Return each activity with its position in ``trace``, or ``None`` if it is inserted."""
    removed: set[int] = set()
    inserted: dict[int, list[tuple[int, int | None]]] = {}
    for edit in edits:
        if edit.kind is DeviationKind.VALUE:
            continue
        block = range(edit.start, edit.stop)
        removed.update(block)
        if edit.kind is DeviationKind.ORDER:
            inserted.setdefault(edit.target, []).extend((trace[position], position) for position in block)
        inserted.setdefault(edit.start, []).extend((activity, None) for activity in edit.activities)
    path: list[tuple[int, int | None]] = []
    for position in range(len(trace) + 1):
        path += inserted.get(position, [])
        if position < len(trace) and position not in removed:
            path.append((trace[position], position))
    return path
