"""Computes, in a worker thread, everything that the case view shows of one case."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Ints
from engine.audit.control_results import ControlResult
from engine.audit.filtering import get_unfiltered
from engine.audit.run import Audit
from engine.detection.alignment import AlignmentMove
from engine.detection.deviation import DeviationKind
from engine.detection.result import Result
from engine.formatting import format_count
from engine.log.event_log import EventLog
from gui.widgets.formatting import format_duration

type _Moves = tuple[AlignmentMove, ...]
OUT_OF_SCOPE = "outside the scope"


@dataclass(frozen=True, eq=False)
class CaseDetails:
    name: str
    facts: str
    reason: str
    breaches: tuple[str, ...]
    status: str
    """Replaces or qualifies ``reason``."""
    comparison: pd.DataFrame
    """One row per alignment move: number, actual, normal, kind, detail."""
    events: pd.DataFrame
    """One row per unfiltered event, with the columns that ``make_event_columns`` shows."""
    attributes: dict[str, str]
    """The attribute name of each column of ``events`` that holds one, the person first."""
    zone: str


def build_case_details(audit: Audit, case: int) -> CaseDetails:
    result, cases = audit.result, np.array([case], np.int64)
    log, (unfiltered_case,) = get_unfiltered(result.log, cases)
    span, scoped_span = log.get_event_slice(unfiltered_case), result.log.get_event_slice(case)
    # Controls also test the events that the scope removes, so those are listed too.
    is_scoped = np.isin(log.source_rows[span], result.log.source_rows[scoped_span])
    indices = np.flatnonzero(
        is_scoped & np.isin(log.activity_codes[span], result.log.activity_codes[scoped_span])
    )
    moves, breached = (
        result.compare(case),
        [control for control in audit.controls if case in control.breaches],
    )
    names = sorted(log.attributes, key=lambda name: name != log.read_options.person)
    attributes = {f"attribute {name}": name for name in names}

    events = _build_event_table(log, span, attributes)
    marks = _get_event_marks(len(events), indices, moves)
    for control in breached:
        events_in_breach = np.concatenate(control.get_violations(cases)[:2])
        for event in events_in_breach[events_in_breach >= 0].tolist():
            marks.setdefault(event - span.start, (DeviationKind.CONTROL, ""))
    events[["kind", "deviating_attribute"]] = [marks.get(index, ("", "")) for index in range(len(events))]
    events["missing_side"] = _get_missing_sides(len(events), indices, moves)

    size = format_count(len(events), "event")
    if log.timestamps is not None and len(events) > 1:
        size += f" over {format_duration(float(np.ptp(log.get_instants(span).astype(np.int64))) / 1e6)}"
    other_count = int(result.log.variants.counts[result.log.variants.variant_of_case[case]]) - 1
    same_steps = f"same steps as {format_count(other_count, 'other case')}"
    return CaseDetails(
        name=str(result.log.case_ids[case]),
        facts=f"{size} · {same_steps if other_count else 'no other case has these steps'}",
        reason=result.get_reason(case),
        breaches=tuple(_describe_breach(control, cases) for control in breached),
        status=_describe_status(result, case),
        comparison=_build_comparison(result.log, scoped_span.start, indices, moves),
        events=events,
        attributes=attributes,
        zone=log.source.zone_description if log.source else "",
    )


def _describe_status(result: Result, case: int) -> str:
    unflagged = "Not flagged so far: the result is partial. " if result.is_partial else "Not flagged. "
    incomplete = "The start or end of the extract seems to cut this case off."
    return (unflagged * (not result.flagged[case]) + incomplete * bool(result.is_incomplete[case])).strip()


def _describe_breach(control: ControlResult, cases: Ints) -> str:
    sentence = control.explain_breaches(cases)[0].as_py()
    return f"{control.control.name}: {sentence}" if control.control.name else str(sentence)


def _build_event_table(log: EventLog, span: slice, attributes: dict[str, str]) -> pd.DataFrame:
    columns: dict[str, object] = {
        "number": np.arange(1, span.stop - span.start + 1),
        "activity": [log.activities[code] for code in log.activity_codes[span].tolist()],
        "row": log.source_rows[span],
    }
    if log.timestamps is not None:
        columns["time"] = log.timestamps[span]
        columns["gap"] = np.append(np.nan, np.diff(log.get_instants(span)) / np.timedelta64(1, "s"))
    for key, name in attributes.items():
        # Take by code: converting a slice would first convert all categories of the column.
        values = log.attributes[name]
        columns[key] = values.categories.array.take(values.codes[span], allow_fill=True)
    return pd.DataFrame(columns)


def _get_event_marks(count: int, indices: Ints, moves: _Moves) -> dict[int, tuple[str, str]]:
    """Return the deviation kind and the deviating attribute, if any, by event index."""
    marks = dict.fromkeys(np.setdiff1d(np.arange(count), indices).tolist(), (OUT_OF_SCOPE, ""))
    for move in moves:
        if move.position is not None and move.kind:
            marks[int(indices[move.position])] = (move.kind, move.attribute)
    return marks


def _get_missing_sides(count: int, indices: Ints, moves: _Moves) -> list[str]:
    """Return, for each event, "before" or "after" if an activity is missing there, and otherwise ""."""
    missing_side, pending = [""] * count, False
    for move in moves:
        if move.position is None:
            pending |= move.kind is DeviationKind.MISSING
        elif pending:
            missing_side[indices[move.position]], pending = "before", False
    if pending:
        missing_side[indices[-1]] = "after"
    return missing_side


def _build_comparison(log: EventLog, start: int, indices: Ints, moves: _Moves) -> pd.DataFrame:
    rows = []
    for move in moves:
        number, detail = "" if move.position is None else str(indices[move.position] + 1), ""
        if move.position is not None and move.attribute in log.attributes:
            value = log.attributes[move.attribute].get_text(start + move.position)
            detail = f"{move.attribute}: {value or 'blank'}"
        rows.append((number, move.actual or "", move.normal or "", str(move.kind or ""), detail))
    return pd.DataFrame(rows, columns=["number", "actual", "normal", "kind", "detail"])
