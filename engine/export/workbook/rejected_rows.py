"""The sheet Rows set aside."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.executor import Executor
from engine.export.workbook.columns import build_texts
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import NumberFormat, SheetColumn, TableSheet

MAX_UNGROUPED_ROWS = 10_000
"""Longer lists are grouped, except in format 1: writing takes up to three seconds per 100,000 rows."""
_GROUP_SIZE = 1_000


def build_rejected_rows(context: WorkbookContext) -> TableSheet | None:
    source = context.audit.log.source
    if source is None or not len(rows := source.set_aside):
        return None
    group_columns: tuple[SheetColumn, ...] = ()
    if len(rows) > MAX_UNGROUPED_ROWS and context.metadata.format > 1:
        with Executor(context.progress) as executor:
            executor.report_progress(0, "Listing the rows set aside")
            rows, group_columns = executor.run_task(_group_rows, rows)
    columns = (
        SheetColumn("Source row", rows["row"].to_numpy(), NumberFormat.INDEX, is_key=True),
        build_texts("Reason", rows["reason"].astype("str")),
        SheetColumn("Column", rows["column"].astype("str")),
        SheetColumn("Value", rows["value"].astype("str")),
    )
    return TableSheet(columns + group_columns)


def _group_rows(rows: pd.DataFrame) -> tuple[pd.DataFrame, tuple[SheetColumn, ...]]:
    """Group by reason, column and value. Return each group's first row, and its row numbers as columns."""
    groups = rows.groupby(["reason", "column", "value"], sort=False, dropna=False)
    order = np.argsort(groups.ngroup().to_numpy(), kind="stable")
    starts = np.flatnonzero(groups.cumcount().to_numpy()[order] % _GROUP_SIZE == 0)
    offsets, numbers = np.append(starts, len(rows)), pa.array(rows["row"].to_numpy()[order])
    texts = pc.binary_join(pa.ListArray.from_arrays(offsets, numbers.cast(pa.string())), ", ")
    return rows.iloc[order[starts]], (
        SheetColumn("Rows like it", np.diff(offsets), NumberFormat.COUNT),
        SheetColumn("Their source rows", texts, is_printed=False),
    )
