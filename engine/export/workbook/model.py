"""The Model sheet. Its images are added on export, because verification does not compare them."""

from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import FormRow, FormSheet, NumberFormat, build_form


def build_model(context: WorkbookContext) -> FormSheet:
    result = context.audit.result
    coverage = "Model coverage: the share of complete, unflagged cases whose traces it was mined from"
    coverage_row = FormRow(coverage, (result.model_coverage,), NumberFormat.PERCENT)
    size_row = FormRow("Model size: its steps, splits and joins", (result.model.size,))
    return build_form("How the process normally runs", (90, 26), coverage_row, size_row)
