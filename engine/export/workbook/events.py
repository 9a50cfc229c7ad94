"""The Events sheet: the events of the exported cases, with each deviation labelled."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Codes, Ints, compute_offsets, concatenate_ranges, repeat_values
from engine.audit.filtering import get_unfiltered
from engine.detection.alignment import AlignmentMove
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.result import Result
from engine.errors import SettingsError
from engine.export.workbook.columns import build_amounts, build_texts, build_times, decode_labels, to_yes_no
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import NumberFormat, SheetColumn, TableSheet
from engine.formatting import format_list
from engine.log.amounts import get_event_currencies
from engine.log.event_log import EventLog
from engine.progress import Progress, scale_progress

_KIND_LABELS = {
    DeviationKind.ORDER: "Out of order",
    DeviationKind.REPEATED: "Repeated",
    DeviationKind.UNEXPECTED: "Unexpected",
}
_MAX_PRINTED_ATTRIBUTES, _MAX_PRINTED_ROWS = 4, 2_000


def build_events(context: WorkbookContext) -> TableSheet:
    """Include the events that the scope hides, because a control breach may cite them."""
    result, scoped, progress = context.audit.result, context.audit.result.log, context.progress
    cases = np.concatenate([context.listed_cases, context.other_cases])
    labels, label_codes = _label_events(result, cases, scale_progress(progress, 0, 0.8))
    log, origins = get_unfiltered(scoped, cases)
    events = concatenate_ranges(log.offsets[origins], log.case_lengths[origins])
    progress(0.8, "Listing the events")
    case_codes = repeat_values(np.arange(len(cases), dtype=np.int32), log.case_lengths[origins])
    positions = events - log.offsets[origins][case_codes]
    columns = [
        SheetColumn("Case", decode_labels(log.case_ids.take(origins), case_codes), is_key=True),
        SheetColumn("Step", positions + 1, NumberFormat.INDEX, is_key=True),
        SheetColumn("Activity", decode_labels(log.activities, log.activity_codes[events])),
    ]
    progress(0.85, "Listing the events")
    if log.timestamps is not None:
        columns.append(build_times("Time", log.timestamps[events]))
    columns.append(SheetColumn("Source row", log.source_rows[events], NumberFormat.INDEX))
    if len(label_codes) < len(events):
        scoped_events = concatenate_ranges(scoped.offsets[cases], scoped.case_lengths[cases])
        in_scope = np.isin(log.source_rows[events], scoped.source_rows[scoped_events])
        columns.append(SheetColumn("In scope", to_yes_no(in_scope)))
        label_codes = np.where(in_scope, label_codes[np.cumsum(in_scope) - 1], -1)
    deviations = build_texts("Deviation", decode_labels(labels, label_codes), 40)
    columns.append(replace(deviations, highlights_row=True, is_version_specific=True))
    # The person, the amount and the scored attributes come first, and only they are printed.
    roles = (log.read_options.person, log.read_options.amount, *result.scored_attributes)
    leading = [name for name in dict.fromkeys(roles) if name and name in log.attributes]
    for index, name in enumerate(dict.fromkeys((*leading, *log.attributes))):
        progress(0.9 + 0.1 * index / len(log.attributes), "Listing the events")
        is_printed = index < min(len(leading), _MAX_PRINTED_ATTRIBUTES)
        columns += [replace(column, is_printed=is_printed) for column in _build_attribute(log, name, events)]
    return TableSheet(tuple(columns), _MAX_PRINTED_ROWS)


def _build_attribute(log: EventLog, name: str, events: Ints) -> list[SheetColumn]:
    """An amount column that is not numeric throughout stays text, and the summary says why."""
    if name == log.read_options.amount:
        with suppress(SettingsError):
            numbers = log.get_numbers(name, events)
            currencies, codes = get_event_currencies(log)
            codes = np.zeros(len(events), np.int64) if codes is None else codes[events]
            used = np.flatnonzero(np.bincount(codes[~np.isnan(numbers)])).tolist()
            amounts = {currencies[code]: np.where(codes == code, numbers, np.nan) for code in used}
            return build_amounts(name, amounts or {"": numbers})
    attribute = log.attributes[name]
    return [SheetColumn(name, decode_labels(attribute.categories, attribute.codes[events]))]


def _label_events(result: Result, cases: Ints, progress: Progress) -> tuple[list[str], Codes]:
    """Return the distinct labels, and for each event of ``cases`` its label's index or -1."""
    offsets = compute_offsets(result.log.case_lengths[cases])
    codes = np.full(offsets[-1], -1, np.int32)
    labels: dict[str, int] = {}
    cache: dict[tuple[int, tuple[TraceEdit, ...]], dict[int, str]] = {}
    flagged = np.flatnonzero(result.flagged[cases])
    for count, index in enumerate(flagged.tolist()):
        if not count % 20:
            progress(count / len(flagged), "Marking the deviations")
        case = int(cases[index])
        key = (int(result.log.variants.variant_of_case[case]), result.case_scores.get_edits(case))
        if key not in cache:
            cache[key] = label_deviations(result.compare(case))
        for position, label in cache[key].items():
            codes[offsets[index] + position] = labels.setdefault(label, len(labels))
    return list(labels), codes


def label_deviations(moves: tuple[AlignmentMove, ...]) -> dict[int, str]:
    """Return a label for each deviating event by position. A missing activity is noted on its neighbour."""
    labels: dict[int, list[str]] = {}
    missing: list[str] = []
    position = 0
    for move in moves:
        if move.position is None:
            if move.kind is DeviationKind.MISSING and move.normal is not None:
                missing.append(move.normal)
            continue
        position = move.position
        if missing:
            labels[position] = [f"Missing before this step: {format_list(missing, 'and')}"]
            missing = []
        if move.kind is not None:
            labels.setdefault(position, []).append(_KIND_LABELS.get(move.kind) or f"Unusual {move.attribute}")
    if missing:
        labels.setdefault(position, []).append(f"Missing after this step: {format_list(missing, 'and')}")
    return {position: ". ".join(parts) for position, parts in labels.items()}
