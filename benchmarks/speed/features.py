"""Each reader, method, filter, control and output, through the API and the command line."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.process import (
    TRACEAUDIT,
    Command,
    build_command,
    print_heading,
    print_row,
    time_command,
)
from cli.sample_files import WRITERS, write_sample
from engine import EventLog, detect, read_log
from engine.audit.conditions import Condition, Operator
from engine.audit.control_results import Censoring, check_control
from engine.audit.controls import Control
from engine.audit.filtering import apply_scope
from engine.audit.plan import Plan
from engine.audit.project import Project, load_project, save_project
from engine.audit.reviews import Reviews
from engine.audit.run import run_audit
from engine.audit.scope import ActivityFilter, EndpointFilter, PeriodFilter, Scope, ValueFilter
from engine.audit.suggestions import suggest_controls
from engine.detection.methods import METHODS
from engine.export.diagrams.model_image import render_model_pages
from engine.export.findings import export_findings
from engine.export.verify import verify
from engine.log.statistics import count_cases_by_activity, get_date_range
from engine.mining.constraints.rules import Rule

_PATTERN_SIZE = 50_000

Feature = tuple[str, Callable[[], object], Command | None]


def time_readers(temp_dir: Path) -> None:
    paths = {name: write_sample(name, temp_dir) for name in WRITERS}
    output = temp_dir / "findings.csv"
    entries = ((name, partial(read_log, path), build_command(path, output)) for name, path in paths.items())
    _print_timings("Readers, on the sample", entries)


def time_features(path: Path, temp_dir: Path) -> None:
    _print_timings(f"Features, on {path.name}", _list_features(path, temp_dir))


def _list_features(path: Path, temp_dir: Path) -> Iterator[Feature]:
    table, workbook = temp_dir / "findings.csv", temp_dir / "findings.xlsx"
    yield "read", partial(read_log, path), None
    log = read_log(path)
    for method in METHODS:
        yield method, partial(detect, log, method), build_command(path, table, "--method", method)
    yield from ((name, call, None) for name, call in _list_audit_calls(log, temp_dir))
    audit = run_audit(log, Plan())
    yield "lay out and draw the model", partial(render_model_pages, audit.result.model), None
    export_all = partial(export_findings, audit, table, all_cases=True)
    yield "CSV of all cases", export_all, build_command(path, table, "--all")
    yield "workbook", partial(export_findings, audit, workbook), build_command(path, workbook)
    yield "verify", partial(verify, workbook, path), [*TRACEAUDIT, "verify", workbook, path]


def _list_audit_calls(log: EventLog, temp_dir: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    a, b = count_cases_by_activity(log).index[:2]
    first, last = get_date_range(log)
    amount = log.read_options.amount
    condition = Condition(amount, Operator.ABOVE, number=35) if amount else None
    filters = [
        PeriodFilter(first, last - (last - first) / 4),
        *([ValueFilter(condition)] if condition else []),
        ActivityFilter((b,), keep=False),
        EndpointFilter(last=tuple(name for name in log.activities if name != b)),
    ]
    for scope_filter in filters:
        yield f"filter: {type(scope_filter).__name__}", partial(apply_scope, log, Scope((scope_filter,)))
    censoring = Censoring(np.arange(log.case_count) % 50 == 0, np.arange(log.case_count) % 50 == 1)
    for rule in Rule:
        control = Control(rule, a, b, delay=30, condition=condition)
        yield f"control: {rule}", partial(check_control, log, control, censoring)
    yield "suggestions", partial(suggest_controls, log)
    cases = np.arange(min(_PATTERN_SIZE, log.case_count))
    mark = partial(Reviews().mark_cases, log, cases, "finding", "A note", "Reviewer", datetime.now(UTC))
    yield f"mark {len(cases):,} cases", mark
    path = temp_dir / "benchmark.traceaudit"
    yield "save that project", partial(save_project, Project.from_source(log.source, Plan(), mark()), path)
    yield "load that project", partial(load_project, path)


def _print_timings(title: str, entries: Iterator[Feature]) -> None:
    print_heading(title, "Feature", "API call, s", "API call, CPU s", "Whole command, s")
    for name, call, command in entries:
        start, cpu_start = time.perf_counter(), time.process_time()
        call()
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        print_row(name, seconds, cpu_seconds, time_command(command).seconds if command else "")
