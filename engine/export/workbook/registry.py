"""The table of sheets, in workbook order."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from engine.export.workbook.cases import build_all_cases, build_findings, build_other_cases
from engine.export.workbook.context import WorkbookContext
from engine.export.workbook.controls import build_controls
from engine.export.workbook.events import build_events
from engine.export.workbook.incomplete_cases import build_incomplete_cases
from engine.export.workbook.metadata import SETTINGS_SHEET, build_settings
from engine.export.workbook.method import build_method
from engine.export.workbook.model import build_model
from engine.export.workbook.patterns import build_patterns
from engine.export.workbook.reconciliation import build_reconciliation
from engine.export.workbook.rejected_rows import build_rejected_rows
from engine.export.workbook.summary import build_summary
from engine.export.xlsx.limits import get_base_name, split_sheet
from engine.export.xlsx.sheets import FormRow, FormSheet, Match, Sheet, TableSheet
from engine.formatting import format_count
from engine.progress import Progress, scale_progress


class SheetSpec(NamedTuple):
    description: str
    """For the contents on the Summary sheet."""
    builder: Callable[[WorkbookContext], Sheet | None]
    """Returns ``None`` to omit the sheet."""
    is_version_specific: bool = False


SUMMARY_SHEET, FINDINGS_SHEET, MODEL_SHEET = "Summary", "Flagged cases", "Model"
SHEETS = {
    SUMMARY_SHEET: SheetSpec("This sheet", build_summary),
    "Patterns": SheetSpec("Each deviation once, with its cases and evidence", build_patterns, True),
    FINDINGS_SHEET: SheetSpec("The cases flagged or in breach: reason, cost and review", build_findings),
    "All cases": SheetSpec("Every case in scope: reason, cost and review", build_all_cases),
    "Other reviewed cases": SheetSpec("Reviewed cases that are not flagged or in breach", build_other_cases),
    "Events": SheetSpec("The events of these cases, with source rows and deviations", build_events),
    "Controls": SheetSpec("The result of each control test", build_controls),
    "Reconciliation": SheetSpec("From the rows read to the cases flagged", build_reconciliation),
    "Rows set aside": SheetSpec("Rows that are not events of the log, and why", build_rejected_rows),
    "Incomplete cases": SheetSpec("Cases cut off by the extract", build_incomplete_cases, True),
    MODEL_SHEET: SheetSpec("A picture of how the process normally runs", build_model, True),
    "Method": SheetSpec("The source's hash, the mapping, the scope and every parameter", build_method),
    SETTINGS_SHEET: SheetSpec("What verification reads", lambda context: build_settings(context.metadata)),
}


def build_sheets(context: WorkbookContext, progress: Progress) -> dict[str, Sheet]:
    """Build every sheet within Excel's limits, and append the contents to the summary."""
    sheets: dict[str, Sheet] = {}
    for index, (name, spec) in enumerate(SHEETS.items()):
        sheet_progress = scale_progress(progress, index / len(SHEETS), (index + 1) / len(SHEETS))
        sheet_progress(0, f"Preparing the sheet {name}")
        if (sheet := spec.builder(replace(context, progress=sheet_progress))) is not None:
            sheets |= split_sheet(name, sheet)
    summary = sheets.pop(SUMMARY_SHEET)
    assert isinstance(summary, FormSheet)
    contents = [_describe_sheet(*item) for item in sheets.items()]
    return {SUMMARY_SHEET: summary.add_sections({"In this workbook": contents})} | sheets


def _describe_sheet(name: str, sheet: Sheet) -> FormRow:
    text = SHEETS[name].description if name in SHEETS else f"{get_base_name(name)}, continued"
    if isinstance(sheet, TableSheet) and name != SETTINGS_SHEET:
        text += f" ({format_count(len(sheet), 'row')})"
    return FormRow(name, (text,), match=Match.NONE)
