"""Builds an ``EventLog`` from a ``RawTable``."""

from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Codes, Ints, Mask
from engine.errors import LogError, SettingsError, SuggestedFix
from engine.executor import Executor
from engine.formatting import quote_excerpt
from engine.log.event_log import EventLog
from engine.log.importing.currency_column import find_currency_column
from engine.log.importing.labels import join_columns, merge_near_duplicates, strip_zero_fractions
from engine.log.importing.lifecycle import select_counted_events
from engine.log.importing.limits import check_memory
from engine.log.importing.raw_table import UNNAMED_PREFIX, EncodedColumn, RawTable
from engine.log.importing.rejected_rows import ABORTED_STEP, COUNTED_STEP, RejectedRows, find_rejected_rows
from engine.log.importing.roles import find_roles
from engine.log.importing.timestamps import ParsedTimestamps, localize_timestamps, parse_timestamps
from engine.log.options import DATE_FORMATS, ReadOptions, as_name_tuple
from engine.log.schema import AttributeColumn, ColumnSchema, ColumnType, infer_column_type
from engine.log.source import Source

_MAX_SORTED_VALUES = 200_000
"""A column with more distinct values is an identifier, and is left unsorted to save time."""


def assemble_log(path: Path, table: RawTable, requested: ReadOptions, executor: Executor) -> EventLog:
    options, notes, role_error = find_roles(table, requested)
    if not len(table.rows):
        raise RejectedRows(table).get_first_error() or LogError("The log has no events.")
    if role_error:
        raise role_error

    executor.report_progress(0.05, "Reading times")
    futures = [executor.submit_task(join_columns, table, names) for names in (options.case, options.activity)]
    timestamps = parse_timestamps(table, options, executor) if options.timestamp else None
    notes = (*table.notes, *notes, *_describe_timestamps(table, options, timestamps))

    executor.report_progress(0.35, "Finding cases")
    cases = executor.run_task(strip_zero_fractions, executor.wait_for(futures.pop(0)))
    activities = executor.wait_for(futures.pop())
    if options.merge_names:
        activities = executor.run_task(merge_near_duplicates, activities)
    rejected_rows = executor.run_task(find_rejected_rows, table, options, cases, activities, timestamps)
    error = rejected_rows.get_first_error()
    if not rejected_rows.is_usable.any() or (error and not options.set_aside):
        raise error or LogError("The log has no events.")

    executor.report_progress(0.5, "Putting events in order")
    sort_key = timestamps.values if timestamps and table.kind != "xes" else None
    order = executor.run_task(_sort_events, table.rows, rejected_rows.is_usable, cases.codes, sort_key)
    order = executor.run_task(_apply_lifecycle, table, options, order, cases, activities, rejected_rows)
    case_ids, offsets = executor.run_task(_compute_case_offsets, cases, order)
    activities = executor.run_task(activities.take_rows, order)
    times, utc_offsets, zone = None, None, ""
    if timestamps and timestamps.has_dates:
        times, utc_offsets, zone = executor.run_task(localize_timestamps, timestamps, order, options.zone)
    options = replace(options, date_format=timestamps.date_format) if timestamps else options
    del cases, timestamps, sort_key

    executor.report_progress(0.7, "Reading the other columns")
    attributes = _encode_attributes(table, options, order, times is not None, executor)
    rows = executor.run_task(table.rows.take, order)
    rows_read = len(table.rows) + len(table.malformed_rows)
    set_aside = executor.run_task(rejected_rows.to_frame)
    source = Source(path, table.sha256, options, zone, rows_read, set_aside, notes)
    names = tuple(activities.values.to_pylist())
    log = EventLog(case_ids, offsets, names, activities.codes, rows, times, attributes, source, utc_offsets)
    return executor.run_task(_resolve_amount, log, source, requested.amount is not None)


def _apply_lifecycle(
    table: RawTable,
    options: ReadOptions,
    order: Ints,
    cases: EncodedColumn,
    activities: EncodedColumn,
    rejected_rows: RejectedRows,
) -> Ints:
    name = options.lifecycle_column
    if name is None or options.lifecycle == "all" or name in as_name_tuple(options.activity):
        return order
    transitions = table.columns[name].encode_values().take_rows(order)
    is_counted, is_aborted = select_counted_events(
        cases.codes[order], activities.codes[order], transitions, options.lifecycle
    )
    if not is_counted.any():
        raise LogError(
            f"According to the column {quote_excerpt(name)}, every step was aborted or skipped.",
            [SuggestedFix("Count every lifecycle event", {"lifecycle": "all"})],
        )
    rejected_rows.add_rows(order[is_aborted], ABORTED_STEP, name)
    rejected_rows.add_rows(order[~is_counted], COUNTED_STEP, name)
    return order[is_counted]


def _compute_case_offsets(cases: EncodedColumn, order: Ints) -> tuple[pd.Index, Ints]:
    codes = cases.codes[order]
    starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
    return _to_index(cases.values.take(codes[starts])), np.append(starts, len(order))


def _encode_attributes(
    table: RawTable, options: ReadOptions, order: Ints, has_dates: bool, executor: Executor
) -> dict[str, AttributeColumn]:
    """Encode the remaining columns, including the parts of a joined label and a numeric sort key."""
    required = {options.person, options.amount, options.currency}
    consumed = {names for names in (options.case, options.activity) if isinstance(names, str)}
    consumed |= {*options.ignore, *(as_name_tuple(options.timestamp) if has_dates else ())}
    names = [name for name in table.columns if name in required or name not in consumed]
    columns = executor.map_tasks(partial(_encode_attribute, table, order, options), names)
    return {
        name: values
        for name, values in zip(names, columns, strict=True)
        if name in required or len(values.categories) or not name.startswith(f"{UNNAMED_PREFIX} ")
    }


def _encode_attribute(table: RawTable, order: Ints, options: ReadOptions, name: str) -> AttributeColumn:
    check_memory(3 * table.columns[name].texts.nbytes + 12 * len(order))
    encoded = table.columns[name].encode_values()
    codes, values = encoded.take_rows(order, sort=len(encoded.values) <= _MAX_SORTED_VALUES)
    categories = _to_index(values)
    codes = codes.astype(np.min_scalar_type(-len(values) - 2), copy=False)
    column_type = ColumnType.CATEGORY if name == options.person else infer_column_type(categories, codes)
    schema = ColumnSchema(name, column_type, categories, options.decimal, options.date_format)
    return AttributeColumn(schema, codes)


def _to_index(texts: pa.Array) -> pd.Index:
    return pd.Index(pd.array(texts, dtype="str"), copy=False)


def _describe_timestamps(
    table: RawTable, options: ReadOptions, timestamps: ParsedTimestamps | None
) -> list[str]:
    if timestamps is None:
        return [] if table.kind == "xes" else ["No time column is used, so events are in row order."]
    name = quote_excerpt(as_name_tuple(options.timestamp)[0])
    if not timestamps.has_dates:
        return [f"The column {name} holds no dates. It only gives the order of events."]
    if options.date_format is None and timestamps.date_format is not None:
        return [f"The times in {name} were read as: {DATE_FORMATS[timestamps.date_format]}."]
    return []


def _resolve_amount(log: EventLog, source: Source, is_named: bool) -> EventLog:
    """Type the amount column and find its currency. A detected column that is not numeric loses the role."""
    options, notes = source.options, source.notes
    if not (name := options.amount):
        return log
    column = log.attributes[name]
    amounts = replace(column, schema=replace(column.schema, type=ColumnType.AMOUNT))
    typed_log = replace(log, attributes={**log.attributes, name: amounts})
    try:
        typed_log.get_numbers(name, slice(0))
    except SettingsError as error:
        if is_named:
            fixes = error.fixes or [SuggestedFix("Go on without an amount", {"amount": ""})]
            raise LogError(error.message, fixes) from error
        notes += (f"No column is used as the amount. {error.message}",)
        return replace(log, source=replace(source, options=replace(options, amount=None), notes=notes))
    if options.currency is None and (currency := find_currency_column(typed_log.attributes, name)):
        options = replace(options, currency=currency)
        notes += (f"Amounts are totalled for each currency in the column {quote_excerpt(currency)}.",)
    return replace(typed_log, source=replace(source, options=options, notes=notes))


def _sort_events(rows: Ints, is_usable: Mask, cases: Codes, times: Ints | None) -> Ints:
    """Return the usable row indices, sorted by first appearance of the case, then time, then row number."""
    order = np.flatnonzero(is_usable)
    is_identity = len(order) == len(rows)
    if (rows[1:] < rows[:-1]).any():
        order, is_identity = order[np.argsort(rows[order], kind="stable")], False
    case_codes = pa.array(cases if is_identity else cases[order]).dictionary_encode().indices.to_numpy()
    if (case_codes[1:] < case_codes[:-1]).any():
        # Sorting packed (case, index) keys is several times as fast as a stable argsort.
        keys = case_codes.astype(np.int64)
        keys <<= 32
        keys |= np.arange(len(order), dtype=np.int32)
        keys.sort()
        case_codes = np.right_shift(keys, 32, out=np.empty_like(case_codes), casting="unsafe")
        keys &= 0xFFFFFFFF
        order = keys if is_identity else order[keys]
    if times is not None:
        case_starts = np.searchsorted(case_codes, case_codes[:: 1 << 18])
        for batch in starmap(slice, pairwise(np.unique([0, *case_starts, len(order)]))):
            _sort_by_time(order[batch], case_codes[batch], times[order[batch]])
    return order


def _sort_by_time(order: Ints, case_codes: Codes, times: Ints) -> None:
    if ((times[1:] < times[:-1]) & (case_codes[1:] == case_codes[:-1])).any():
        # Complex numbers sort lexicographically in one pass, which exploits the presorted cases.
        # float64 is exact to the microsecond until the year 2255.
        order[:] = order[np.argsort(case_codes + 1j * times, kind="stable")]
