"""The Summary sheet: what was examined and found, and what that does and does not prove."""

import numpy as np

from engine.arrays import Mask
from engine.audit.overview import group_by_kind
from engine.audit.reviews import Status
from engine.detection.deviation import DeviationKind
from engine.export.case_table import match_case_ids
from engine.export.workbook.columns import add_currency, get_time_format
from engine.export.workbook.context import WorkbookContext
from engine.export.xlsx.sheets import (
    FormRow,
    FormSheet,
    Match,
    NumberFormat,
    build_form,
    build_note,
    mark_version_specific,
)
from engine.log.amounts import AMOUNT_RULE

_LIMITATIONS = {
    "A flag shows": "That a case departs from how the other cases in this log run. It is a reason to look at "
    "the case.",
    "A flag does not prove": "An error, a fraud or a failed control. An unusual case may be authorised and "
    "correct.",
    "No flag does not prove": "That a case is right. A wrong practice that is common looks normal, and "
    "what the log does not record cannot be seen. Control tests find breaches however common they are.",
    "This is not a sample": "Flagged cases are chosen for being unusual, so what is found in them cannot be "
    "projected to the population.",
}


def build_summary(context: WorkbookContext) -> FormSheet:
    checks = [build_note(f"Data check: {item.title}", item.detail) for item in context.audit.data_checks]
    checks = checks or [build_note("Data checks", "All passed")]
    limitations = [build_note(*item, Match.NONE) for item in _LIMITATIONS.items()]
    sections = {
        "Examined": _list_scope(context),
        "Found": _list_findings(context),
        "Review at export": _list_reviews(context),
        "Quality of the data": mark_version_specific(*checks),
        "What a flag does and does not prove": limitations,
        "Sign-off": [FormRow(f"{role} by, and date", match=Match.NONE) for role in ("Prepared", "Reviewed")],
    }
    return build_form("Unusual cases: working paper", (38, 72)).add_sections(sections)


def _list_amounts(label: str, totals: dict[str, float]) -> list[FormRow]:
    return [FormRow(add_currency(label, key), (n,), NumberFormat.DECIMAL) for key, n in totals.items()]


def _list_scope(context: WorkbookContext) -> list[FormRow]:
    log, totals, name = context.audit.log, context.totals, context.metadata.source_name
    rows = [FormRow("Log", (name,))] if name else []
    if totals.first_timestamp is not None and totals.last_timestamp is not None:
        times = np.array([totals.first_timestamp.to_datetime64(), totals.last_timestamp.to_datetime64()])
        origin = "as set by the auditor" if log.read_options.period else "estimated from the log's dates"
        rows += mark_version_specific(
            build_note("Period of the extract", f"{log.extract_period}, {origin}"),
            FormRow("First event", (times[0],), get_time_format(times)),
            FormRow("Last event", (times[1],), get_time_format(times)),
        )
    rows += [
        FormRow("Cases in scope", (totals.case_count,)),
        FormRow("Events in scope", (totals.event_count,)),
        FormRow("Distinct traces", (totals.variant_count,)),
        FormRow("Cut off by the extract", (totals.incomplete_count,), is_version_specific=True),
    ]
    if context.audit.filter_results:
        rows.append(FormRow("Cases out of scope", (log.case_count - totals.case_count,)))
    return rows + _list_amounts("Amount in scope", totals.in_scope)


def _list_findings(context: WorkbookContext) -> list[FormRow]:
    audit, totals, kinds = context.audit, context.totals, group_by_kind(context.audit)
    flagged_fraction = totals.flagged_count / max(totals.case_count, 1)
    kind_counts = zip(kinds.labels, kinds.finding_counts.tolist(), strict=True)
    rows = [FormRow("Detection method", (audit.result.options.method.capitalize(),))]
    rows += mark_version_specific(
        FormRow("Cases flagged", (totals.flagged_count,)),
        *(FormRow(f"    {kind}", (count,)) for kind, count in kind_counts if kind != DeviationKind.CONTROL),
        FormRow("Share of cases flagged", (flagged_fraction,), NumberFormat.PERCENT),
    )
    if audit.controls:
        untested_count = sum(bool(control.error) for control in audit.controls)
        rows += [
            FormRow("Controls tested", (len(audit.controls) - untested_count,)),
            *([FormRow("Controls that could not be tested", (untested_count,))] if untested_count else []),
            FormRow("Cases in breach of a control", (totals.breach_count,)),
            FormRow("Cases flagged or in breach", (totals.finding_count,), is_version_specific=True),
        ]
    rows += mark_version_specific(*_list_amounts("Amount at stake", totals.at_stake))
    if totals.missing_amount_count:
        rows += mark_version_specific(FormRow("Cases found with no amount", (totals.missing_amount_count,)))
    if totals.at_stake:
        rows.append(build_note("How amounts are added", AMOUNT_RULE, Match.NONE))
    elif totals.amount_error:
        rows.append(build_note("Amounts were not added", totals.amount_error, Match.NONE))
    return rows


def _list_reviews(context: WorkbookContext) -> list[FormRow]:
    reviews, log, is_finding = context.reviews, context.audit.result.log, context.audit.is_finding

    def count_statuses(mask: Mask, prefix: str = "") -> dict[str, int]:
        summary = reviews.summarize_cases(log, np.flatnonzero(mask))
        counts = {prefix + status.capitalize(): summary.status_counts.get(status, 0) for status in Status}
        return counts | {f"{prefix}Changed since review": summary.changed_count}

    is_reviewed = match_case_ids(log, reviews.case_ids)
    counts = count_statuses(is_finding) | {"Other cases reviewed": int((is_reviewed & ~is_finding).sum())}
    counts |= count_statuses(is_reviewed & ~is_finding, "    ")
    counts["Reviews outside the scope, not listed"] = len(reviews) - int(is_reviewed.sum())
    rows = [(label, count) for label, count in counts.items() if count or label.lower() in Status]
    return [FormRow(label, (count,), match=Match.NONE) for label, count in rows]
