"""``traceaudit detect``: from a log or a project to a file of findings."""

from argparse import ArgumentParser, Namespace
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cli.options import add_detect_arguments, add_read_arguments, apply_arguments, format_flag
from engine.errors import LogError
from engine.formatting import format_count
from engine.log.options import ReadOptions

if TYPE_CHECKING:
    from engine.audit.run import Audit


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="LOG|PROJECT", help="a project brings its scope, controls and reviews")
    add("--out", type=Path, required=True, metavar="FILE", help="a .xlsx workbook or a .csv table")
    add("--all", action="store_true", help="list every case, not only the findings")
    add("--controls", type=Path, action="append", default=[], metavar="FILE", help="add a control set")
    add_detect_arguments(parser)
    add_read_arguments(parser)


def run_command(arguments: Namespace) -> int:
    from engine.audit.control_sets import load_controls
    from engine.audit.plan import Plan
    from engine.audit.project import SUFFIX, find_source, load_project
    from engine.audit.run import run_audit
    from engine.export.findings import check_target, export_findings
    from engine.log.read import read_log

    path, options, plan, reviews = arguments.input, ReadOptions(), Plan(), None
    if path.suffix.lower() == SUFFIX:
        project = load_project(path)
        source = find_source(project, path)
        if source is None or not source.unchanged:
            cause = "has changed since the project was saved" if source else "was not found"
            raise LogError(
                f"{path.name}: Its log {project.source_name} {cause}. Put the original log beside the "
                "project, or open the project in the window and choose the log."
            )
        path, options, plan, reviews = source.path, project.options, project.plan, project.reviews
    check_target(arguments.out, path)
    added = dict.fromkeys(control for file in arguments.controls for control in load_controls(file))
    controls = (*plan.controls, *(control for control in added if control not in plan.controls))
    plan = replace(plan, detection=apply_arguments(plan.detection, arguments), controls=controls)
    log = read_log(path, apply_arguments(options, arguments))
    if log.source:
        print(*log.source.notes, log.source.row_summary, sep="\n")
    if log.extract_period:
        suffix = "" if log.read_options.period else " (estimated)"
        print(f"Period of the extract: {log.extract_period}{suffix}")
    partial_audits: deque[Audit] = deque(maxlen=1)
    try:
        audit = run_audit(log, plan, on_partial=partial_audits.append)
    except KeyboardInterrupt:
        if partial_audits:
            export_findings(partial_audits[0], arguments.out, reviews, arguments.all)
            print(f"The findings so far are in {arguments.out}, marked as partial.")
        raise
    export_findings(audit, arguments.out, reviews, arguments.all)
    _print_results(audit)
    result = audit.result
    if reviews and (absent_count := reviews.count_absent_cases(result.log)):
        print(f"Not listed: the reviews of {format_count(absent_count)} outside the scope.")
    print(
        f"{result.flagged.sum():,} of {result.log.case_count:,} cases flagged, in "
        f"{format_count(len(result.patterns), 'pattern')}; {result.is_incomplete.sum():,} incomplete. "
        f"Saved {arguments.out}"
    )
    return 0


def _print_results(audit: Audit) -> None:
    for check in audit.data_checks:
        changes = check.suggested_fix.changes.items() if check.suggested_fix else ()
        flags = " ".join(format_flag(name, value) for name, value in changes)
        print(f"Data check: {check.title}. {check.detail}{f' Use {flags}.' if flags else ''}")
    for filter_result in audit.filter_results:
        removed = format_count(filter_result.removed_case_count)
        print(f"Scope: {filter_result.description}. Removes {removed}. {filter_result.note}".rstrip())
    for control in audit.controls:
        print(f"Control: {control.description}. {control.summary}")
