"""The Reconciliation sheet, which accounts for every source row down to the flagged cases."""

from dataclasses import replace

from engine.arrays import Mask
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import FormRow, FormSheet, RowStyle, build_form


def build_reconciliation(context: WorkbookContext) -> FormSheet:
    """Within each section, the rows above a total add up to it."""
    audit, log, result = context.audit, context.audit.log, context.audit.result
    in_scope = (result.log.event_count, result.log.case_count)
    scope_rows = []
    if log.source is not None:
        counts = {f"Set aside: {reason}": n for reason, n in log.source.rejection_counts.items() if n}
        scope_rows.append(FormRow("Rows read from the file", (log.source.rows_read,)))
        scope_rows += [FormRow(label, (-count,)) for label, count in (counts or {"Set aside": 0}).items()]
    scope_rows.append(FormRow("In the log", (log.event_count, log.case_count), style=RowStyle.TOTAL))
    for number, item in enumerate(audit.filter_results, 1):
        label = f"Removed by filter {number}: {item.description}. {item.note}".rstrip()
        scope_rows.append(FormRow(label, (-item.removed_event_count, -item.removed_case_count)))
    if not audit.filter_results:
        scope_rows.append(FormRow("Removed by filters", (0, 0)))
    scope_rows.append(FormRow("In scope", in_scope, style=RowStyle.TOTAL))

    def count_cases(label: str, mask: Mask, style: RowStyle = RowStyle.NORMAL) -> FormRow:
        sign = 1 if style is RowStyle.TOTAL else -1
        values = (sign * int(result.log.case_lengths[mask].sum()), sign * int(mask.sum()))
        return FormRow(label, values, style=style, is_version_specific=True)

    is_censored = ~audit.is_finding & result.is_incomplete
    result_rows = [
        FormRow("Examined", in_scope),
        count_cases("Complete, with nothing found", ~audit.is_finding & ~is_censored),
        count_cases("Cut off by the start or end of the extract, with nothing found", is_censored),
    ]
    if audit.controls:
        result_rows += [
            count_cases("Flagged or in breach of a control", audit.is_finding, RowStyle.TOTAL),
            count_cases("In breach of a control, but not flagged", audit.is_finding & ~result.flagged),
        ]
    result_rows.append(count_cases("Flagged", result.flagged, RowStyle.TOTAL))
    form = replace(build_form("Reconciliation", (66, 14, 14)), is_right_aligned=True)
    form = form.add_sections({"From the file to the cases in scope": scope_rows}, ("Rows", "Cases"))
    return form.add_sections({"From the cases in scope to the cases flagged": result_rows}, ("Rows", "Cases"))
