"""Export of the findings workbook."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.export.diagrams.graphviz_process import LayoutError
from engine.export.diagrams.model_image import render_model_pages
from engine.export.workbook.context import build_context
from engine.export.workbook.metadata import build_metadata
from engine.export.workbook.registry import MODEL_SHEET, build_sheets
from engine.export.xlsx.sheets import FormRow, FormSheet, RowStyle
from engine.export.xlsx.writer import write_workbook
from engine.progress import Progress, scale_progress
from engine.version import NAME

_PARTIAL_RUN = "Partial run: detection was stopped before it finished, so more cases might have been flagged."


def write_findings_workbook(
    audit: Audit, path: Path, reviews: Reviews, all_cases: bool, progress: Progress
) -> None:
    metadata = build_metadata(audit, reviews, all_cases)
    audit.result.compute_details(scale_progress(progress, 0, 0.05))
    context = build_context(audit, reviews, metadata, scale_progress(progress, 0.05, 0.1))
    sheets = build_sheets(context, scale_progress(progress, 0.1, 0.3))
    model = sheets[MODEL_SHEET]
    assert isinstance(model, FormSheet)
    try:
        images = render_model_pages(audit.result.model, scale_progress(progress, 0.3, 0.35))
        sheets[MODEL_SHEET] = replace(model, images=images)
    except LayoutError as error:
        warning = FormRow(f"No picture. {error.message}", style=RowStyle.WARNING)
        sheets[MODEL_SHEET] = replace(model, rows=(*model.rows, warning))
    title = f"Findings in {metadata.source_name or 'the log'}"
    write_workbook(
        path,
        sheets,
        header=f"PARTIAL RUN. {title}" if metadata.is_partial else title,
        footer=f"Exported from {NAME} {metadata.version} on {datetime.now():%Y-%m-%d at %H:%M}",
        warning=_PARTIAL_RUN if metadata.is_partial else "",
        progress=scale_progress(progress, 0.35, 1),
    )
