"""The source rows that do not become events, each with a reason."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, Mask
from engine.errors import LogError, SuggestedFix
from engine.formatting import format_count, quote_excerpt
from engine.log.importing.column_names import TOTAL_WORDS
from engine.log.importing.raw_table import ERROR_VALUE, EncodedColumn, RawTable
from engine.log.importing.timestamps import MISSING, ParsedTimestamps
from engine.log.options import ReadOptions, as_name_tuple

COUNTED_STEP, ABORTED_STEP = "Step already counted", "Step aborted or skipped"
_EMPTY, _HEADER, _UNITS, _TOTAL = "Empty row", "Repeated header", "Row of units", "Total row"
_BENIGN_REASONS = (_EMPTY, _HEADER, _UNITS, _TOTAL, COUNTED_STEP, ABORTED_STEP)
_SCHEMA = pa.schema({"row": "int64", "reason": "string", "column": "string", "value": "string"})
_SEPARATOR_LINE = r"^(?:[-=_+|`]*|\x1a)$"


class RejectedRows:
    """Collects rejected rows by table index. The first reason given for a row applies."""

    def __init__(self, table: RawTable) -> None:
        self._table = table
        self.is_usable = np.ones(len(table.rows), bool)
        self._tables = [_SCHEMA.empty_table()]
        for reason in sorted({malformed.reason for malformed in table.malformed_rows}):
            rows = [malformed for malformed in table.malformed_rows if malformed.reason == reason]
            self._add_table([row.row for row in rows], reason, "", [row.value for row in rows])

    def _add_table(self, rows: Ints | list[int], reason: str, column: str, values: pa.Array) -> None:
        reasons, columns = pa.repeat(reason, len(rows)), pa.repeat(column, len(rows))
        self._tables.append(pa.table([rows, reasons, columns, values], schema=_SCHEMA))

    def add_rows(self, indices: Ints, reason: str, column: str = "") -> None:
        indices = indices[self.is_usable[indices]]
        if len(indices):
            self.is_usable[indices] = False
            values = self._table.columns[column].get_cells(indices) if column else pa.repeat("", len(indices))
            self._add_table(self._table.rows[indices], reason, column, values)

    def to_frame(self) -> pd.DataFrame:
        """Return the columns row, reason, column and value, in file order."""
        return pa.concat_tables(self._tables).sort_by("row").to_pandas()

    def get_first_error(self) -> LogError | None:
        """Return an error for the first unreadable row, if any."""
        tables = [table for table in self._tables[1:] if table["reason"][0].as_py() not in _BENIGN_REASONS]
        if not tables:
            return None
        unreadable = pa.concat_tables(tables)
        count, first = len(unreadable), unreadable["row"].to_numpy().argmin()
        row, reason, column, value = (cells[first].as_py() for cells in unreadable.columns)
        noun = "event" if self._table.kind == "xes" else "row"
        location = f" in the column {quote_excerpt(column)}" if column else ""
        excerpt = f": {quote_excerpt(value)}" if value else ""
        summary = f" In all, {count:,} {noun}s cannot be read." if count > 1 else ""
        if reason.endswith("time") and not self.is_usable.any():
            return LogError(
                f"None of the times{location} can be read{excerpt} in {noun} {row:,}.",
                [SuggestedFix(f"Use the order of the {noun}s instead", {"timestamp": ""})],
                settings=["date_format"],
            )
        fix = SuggestedFix(f"Set aside {format_count(count, noun)} and go on", {"set_aside": True})
        cause = reason.lower().replace("unreadable", "an unreadable")
        message = f"{noun.capitalize()} {row:,} has {cause}{location}{excerpt}.{summary}"
        return LogError(message, [fix] if self.is_usable.any() else [])


def find_rejected_rows(
    table: RawTable,
    options: ReadOptions,
    cases: EncodedColumn,
    activities: EncodedColumn,
    timestamps: ParsedTimestamps | None,
) -> RejectedRows:
    """Reject the rows that lack a valid case, activity or timestamp."""
    case, activity = as_name_tuple(options.case)[0], as_name_tuple(options.activity)[0]
    no_case, no_activity = cases.codes < 0, activities.codes < 0
    rejected_rows = RejectedRows(table)
    if timestamps is None:
        # Without timestamps, repeated headers and separator lines would be valid events.
        is_suspect = no_case | no_activity | _match_rows(activities, "^---+$")
        is_suspect |= np.append(pc.equal(activities.values, activity), False)[activities.codes]
    else:
        is_suspect = timestamps.values == MISSING
    if table.kind != "xes" and is_suspect.any():
        _reject_layout_rows(rejected_rows, table, np.flatnonzero(is_suspect), no_case, no_activity)
        if timestamps is not None:
            _reject_unit_and_total_rows(rejected_rows, table, no_case & no_activity & is_suspect)
    rejected_rows.add_rows(np.flatnonzero(no_case), "No case", case)
    rejected_rows.add_rows(np.flatnonzero(no_activity), "No activity", activity)
    for names, labels in ((options.case, cases), (options.activity, activities)):
        # Some part of a joined label is an error value only if the label contains "#".
        if pc.any(pc.match_substring(labels.values, "#")).as_py():
            for name in as_name_tuple(names):
                is_error = _match_rows(table.columns[name].encode_values(), ERROR_VALUE)
                rejected_rows.add_rows(np.flatnonzero(is_error), "A spreadsheet error", name)
    if timestamps is not None and len(untimed := np.flatnonzero(is_suspect & rejected_rows.is_usable)):
        names = as_name_tuple(options.timestamp)
        for name in names:
            is_blank = np.asarray(pc.equal(table.columns[name].get_cells(untimed), ""))
            rejected_rows.add_rows(untimed[is_blank], "No time", name)
        if timestamps.has_invalid_time is not None:
            rejected_rows.add_rows(untimed[timestamps.has_invalid_time[untimed]], "Unreadable time", names[1])
        rejected_rows.add_rows(untimed, "Unreadable time", names[0])
    return rejected_rows


def _match_rows(column: EncodedColumn, pattern: str) -> Mask:
    return np.append(pc.match_substring_regex(column.values, pattern), False)[column.codes]


def _reject_layout_rows(
    rejected_rows: RejectedRows, table: RawTable, indices: Ints, no_case: Mask, no_activity: Mask
) -> None:
    """Reject those of ``indices`` that are empty rows, repeated headers or totals."""
    filled_counts, name_counts, total_counts = np.zeros((3, len(indices)), np.int16)
    for name, column in table.columns.items():
        cells = column.get_cells(indices)
        total = pc.match_substring_regex(cells, f"^(?:{TOTAL_WORDS.pattern})", ignore_case=True)
        total_counts += np.asarray(total) & (filled_counts == 0)
        name_counts += np.asarray(pc.equal(cells, name))
        filled_counts += ~np.asarray(pc.match_substring_regex(cells, _SEPARATOR_LINE))
    rejected_rows.add_rows(indices[filled_counts == 0], _EMPTY)
    rejected_rows.add_rows(indices[(name_counts > 1) & (2 * name_counts > filled_counts)], _HEADER)
    rejected_rows.add_rows(indices[(total_counts > 0) & (no_case[indices] | no_activity[indices])], _TOTAL)


def _reject_unit_and_total_rows(rejected_rows: RejectedRows, table: RawTable, is_blank: Mask) -> None:
    """Reject a first or last row without case, activity and timestamp as units or an unlabelled total."""
    if (is_blank & rejected_rows.is_usable).any():
        indices = np.flatnonzero(rejected_rows.is_usable)
        for end, reason in ((table.rows[indices].argmin(), _UNITS), (table.rows[indices].argmax(), _TOTAL)):
            rejected_rows.add_rows(indices[[end]][is_blank[indices[[end]]]], reason)
