"""The Controls sheet."""

from engine.export.workbook.columns import build_texts, build_totals
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import NumberFormat, SheetColumn, TableSheet


def build_controls(context: WorkbookContext) -> TableSheet | None:
    if not (results := context.audit.controls):
        return None
    # An untested control has no breach count: a zero would read as a pass.
    counts = [None if item.error else len(item.breaches) for item in results]
    rates = [None if item.error else len(item.breaches) / item.tested_count for item in results]
    outcomes = ["Not tested" if count is None else "Breached" if count else "No breach" for count in counts]
    keys = [str(item.control.deviation_key) for item in results]
    columns = (
        build_texts("Control", [item.description for item in results]),
        SheetColumn("Result", outcomes),
        SheetColumn("Cases tested", [item.tested_count for item in results], NumberFormat.COUNT),
        SheetColumn("In breach", counts, NumberFormat.COUNT),
        SheetColumn("Breach rate", rates, NumberFormat.PERCENT),
        SheetColumn("Undecided", [len(item.undecided) for item in results], NumberFormat.COUNT),
        *build_totals([item.breaches for item in results], context.totals.case_amounts),
        build_texts("Detail", [item.summary for item in results]),
        SheetColumn("Key", keys, is_key=True, is_printed=False),
    )
    return TableSheet(columns, max_printed_rows=len(results))
