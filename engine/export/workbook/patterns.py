"""The Patterns sheet."""

import numpy as np

from engine.export.workbook.columns import build_texts, build_totals
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import NumberFormat, SheetColumn, TableSheet


def build_patterns(context: WorkbookContext) -> TableSheet:
    patterns, case_ids = context.audit.patterns, context.audit.result.log.case_ids
    groups = [pattern.cases for pattern in patterns]
    columns = (
        build_texts("Pattern", [pattern.title for pattern in patterns]),
        SheetColumn("Rank", np.arange(len(patterns)) + 1, NumberFormat.INDEX),
        SheetColumn("Kind", [str(pattern.kind) for pattern in patterns]),
        SheetColumn("Cases", list(map(len, groups)), NumberFormat.COUNT),
        *build_totals(groups, context.totals.case_amounts),
        build_texts("Evidence", [pattern.evidence for pattern in patterns]),
        SheetColumn("Example case", case_ids.take([cases[0] for cases in groups])),
        SheetColumn("Key", [str(item.key) for item in patterns], is_key=True, is_printed=False),
    )
    return TableSheet(columns, max_printed_rows=len(patterns))
