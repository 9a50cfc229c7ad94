"""The sheets with one row per case: the findings, all cases, and the other reviewed cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, compute_offsets
from engine.audit.run import Audit
from engine.export.case_table import iter_case_batches
from engine.export.workbook.columns import build_amounts, build_texts, build_times, decode_labels, to_yes_no
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import Match, NumberFormat, SheetColumn, TableSheet, mark_version_specific


def build_findings(context: WorkbookContext) -> TableSheet | None:
    if context.metadata.all_cases:
        return None
    return TableSheet(_build_columns(context, context.listed_cases), int(context.is_finding.sum()))


def build_all_cases(context: WorkbookContext) -> TableSheet | None:
    if not context.metadata.all_cases:
        return None
    max_printed_rows = max(int(context.is_finding.sum()), TableSheet.max_printed_rows)
    return TableSheet(_build_columns(context, context.listed_cases), max_printed_rows)


def build_other_cases(context: WorkbookContext) -> TableSheet | None:
    if not len(context.other_cases):
        return None
    omitted = ("Reason", "Control breaches", "Kind", "Pattern", "Keys")
    columns = _build_columns(context, context.other_cases)
    return TableSheet(tuple(item for item in columns if item.title not in omitted), len(context.other_cases))


def _build_columns(context: WorkbookContext, cases: Ints) -> tuple[SheetColumn, ...]:
    audit, result = context.audit, context.audit.result
    table = pa.concat_tables(iter_case_batches(audit, cases, context.progress))
    columns = [SheetColumn("Case", table["case_id"], is_key=True)]
    if context.metadata.all_cases or audit.controls:
        columns += mark_version_specific(SheetColumn("Flagged", to_yes_no(result.flagged[cases])))
    reasons = build_texts("Reason", table["reason"], 48 if audit.controls else 80)
    columns += mark_version_specific(reasons)
    if audit.controls:
        columns.append(build_texts("Control breaches", table["breaches"], 32))
    columns += mark_version_specific(
        SheetColumn("Score", table["score"], NumberFormat.DECIMAL),
        SheetColumn("Cost", table["cost"], NumberFormat.COUNT),
    )
    if (amounts := context.totals.case_amounts) is not None:
        blank = {amounts.currencies[0]: np.full(len(cases), np.nan)}
        columns += build_amounts("Amount", amounts.get_columns(cases) or blank)
    columns += _build_review_columns(context.reviews.build_table(result.log, cases))
    time_names = () if result.log.timestamps is None else ("start", "end")
    details = (
        *(build_times(name.capitalize(), table[name].to_numpy()) for name in time_names),
        SheetColumn("Steps", table["steps"], NumberFormat.COUNT),
        *mark_version_specific(
            SheetColumn("Incomplete", to_yes_no(result.is_incomplete[cases])),
            SheetColumn("Kind", table["kind"]),
            SheetColumn("Pattern", table["pattern"], match=Match.WORDING),
            SheetColumn("Keys", _join_keys(audit).take(cases)),
        ),
        SheetColumn("Trace", table["trace"]),
    )
    return (*columns, *(replace(column, is_printed=False) for column in details))


def _join_keys(audit: Audit) -> pa.Array:
    """Return the keys of each case's breaches and deviations as one text."""
    records = audit.deviation_records
    keys = [pa.array(map(str, item.keys), pa.large_string()).take(item.key_indices) for item in records]
    cases = np.concatenate([item.cases for item in records])
    offsets = compute_offsets(np.bincount(cases, minlength=audit.result.log.case_count))
    lists = pa.LargeListArray.from_arrays(offsets, pa.concat_arrays(keys).take(cases.argsort(kind="stable")))
    return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))


def _build_review_columns(reviews: pd.DataFrame) -> list[SheetColumn]:
    # The reviewer's local time without its offset: a spreadsheet's times have no zone.
    codes, texts = pd.factorize(reviews["reviewed_at"])
    times = pd.to_datetime(texts.str[:19], format="%Y-%m-%d %H:%M:%S", errors="coerce")
    columns = [
        SheetColumn("Review", reviews["status"].str.capitalize()),
        build_texts("Note", reviews["note"], 28),
        SheetColumn("Reviewer", reviews["reviewer"]),
        SheetColumn("Reviewed at", times.to_numpy("M8[us]")[codes], NumberFormat.TIME),
    ]
    if (is_changed := reviews["changed"].to_numpy()).any():
        values = decode_labels(["Yes"], np.where(is_changed, 0, -1))
        columns.append(SheetColumn("Changed since review", values, highlights_row=True))
    return [replace(column, match=Match.NONE) for column in columns]
