"""The sheet Incomplete cases."""

import numpy as np

from engine.export.workbook.columns import build_times, decode_labels, to_yes_no
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import NumberFormat, SheetColumn, TableSheet


def build_incomplete_cases(context: WorkbookContext) -> TableSheet | None:
    result, log = context.audit.result, context.audit.result.log
    if not len(cases := np.flatnonzero(result.is_incomplete)):
        return None
    columns = [SheetColumn("Case", log.case_ids.take(cases), is_key=True)]
    for end, events in (("First", log.offsets[cases]), ("Last", log.offsets[cases + 1] - 1)):
        columns.append(SheetColumn(f"{end} step", decode_labels(log.activities, log.activity_codes[events])))
        if log.timestamps is not None:
            columns.append(build_times(f"{end} time", log.timestamps[events]))
    columns.append(SheetColumn("Steps", log.case_lengths[cases], NumberFormat.COUNT))
    return TableSheet((*columns, SheetColumn("Flagged", to_yes_no(result.flagged[cases]))))
