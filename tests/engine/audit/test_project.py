import json
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from engine import DetectOptions, EventLog, SaveError, TraceAuditError, read_log
from engine.audit.conditions import Condition, Operator
from engine.audit.control_sets import load_controls, save_controls
from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.project import Project, SourceMatch, find_source, load_project, save_project
from engine.audit.reviews import Reviews
from engine.audit.run import run_audit
from engine.audit.scope import ActivityFilter, EndpointFilter, PeriodFilter, Scope, ValueFilter
from engine.export.findings import export_findings
from engine.mining.constraints.rules import Rule
from engine.storage.documents import DocumentError
from tests.support.audit import NOON, build_purchase_cases, write_csv

VERSION_1 = Path(__file__).parents[2] / "fixtures/version-1/all-settings.traceaudit"
LARGE = Condition("amount", Operator.ABOVE, number=1000)
PLAN = Plan(
    Scope(
        (
            PeriodFilter(date(2025, 1, 1), date(2025, 3, 31)),
            ValueFilter(Condition("user", Operator.IS_NOT, ("Robot", ""))),
            ActivityFilter(("Print",), keep=False),
            EndpointFilter(("Order",), ("Pay",)),
        )
    ),
    DetectOptions(seed=3, attributes=("user",), cutoff=0.5),
    (
        Control(Rule.CONTAINS, "Approve", condition=LARGE, name="P2P-01"),
        Control(Rule.BEFORE, "Approve", "Pay"),
        Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve"),
        Control(Rule.AT_MOST, "Pay", max_count=1),
        Control(Rule.WITHIN, "Order", "Pay", delay=30),
        Control(Rule.NOT_SOONER, "Order", "Approve", delay=1.5, unit="minutes"),
    ),
)
NOTE = 'Zoë said "no",\nthen 承認 \\ 🙂'


def build_reviewed_project(log):
    reviews = Reviews().mark_cases(log, np.array([10, 20]), "finding", NOTE, "Auditor 1", NOON)
    return Project.from_source(
        log.source, PLAN, reviews.mark_cases(log, np.array([50]), "explained", "", "Auditor 2", NOON)
    )


@pytest.fixture
def log(tmp_path):
    return read_log(write_csv(tmp_path / "work" / "data" / "log.csv", build_purchase_cases()))


@pytest.fixture
def saved(log, tmp_path):
    path = tmp_path / "work" / "audit.traceaudit"
    save_project(build_reviewed_project(log), path)
    return path


def test_a_project_comes_back_as_it_was_saved(log, saved):
    project, loaded = build_reviewed_project(log), load_project(saved)
    assert replace(loaded, reviews=project.reviews, nearby=None) == project
    cases = np.arange(log.case_count)
    assert loaded.reviews.build_table(log, cases).equals(project.reviews.build_table(log, cases))


def test_a_large_pattern_comes_back_as_one_review(log, saved):
    large, cases = EventLog.from_traces(["a"] * 25_000), np.arange(25_000)
    reviews = Reviews().mark_cases(large, cases, "finding", NOTE, "", NOON)
    save_project(Project.from_source(log.source, Plan(), reviews), saved)
    summary = load_project(saved).reviews.summarize_cases(large, cases)
    assert (summary.status_counts, summary.shared.note, summary.changed_count) == (
        {"finding": 25_000},
        NOTE,
        0,
    )


def test_a_version_1_project_keeps_opening(tmp_path):
    """The fixture is never rewritten. Its fingerprints must keep their meaning too."""
    project = load_project(VERSION_1)
    assert project.plan == PLAN
    newer = write_csv(tmp_path / "log.csv", build_purchase_cases({"PO-20": [("Order", 480)]}))
    table = project.reviews.build_table(read_log(newer, project.options), np.array([10, 20, 50]))
    assert list(table.status) == ["finding", "finding", "explained"]
    assert list(table.note) == [NOTE, NOTE, ""]
    assert list(table.changed) == [False, True, False]


def test_the_log_is_found_after_the_folder_moves(saved, tmp_path):
    moved = saved.parent.rename(tmp_path / "archive") / saved.name
    assert find_source(load_project(moved), moved) == SourceMatch(moved.parent / "data" / "log.csv", True)


def test_the_log_is_found_where_it_was_or_beside_the_project(log, saved, tmp_path):
    copy = Path(shutil.copy(saved, tmp_path))
    assert find_source(load_project(copy), copy) == SourceMatch(log.source.path, True)
    beside = Path(shutil.copy(log.source.path, tmp_path))
    write_csv(log.source.path, {"1": "ab"})
    assert find_source(load_project(copy), copy) == SourceMatch(beside, True)


def test_a_changed_or_missing_log_is_noticed(log, saved):
    write_csv(log.source.path, {"1": "ab"})
    assert find_source(load_project(saved), saved) == SourceMatch(log.source.path, False)
    log.source.path.unlink()
    assert find_source(load_project(saved), saved) is None


def test_the_log_is_never_overwritten(log):
    with pytest.raises(SaveError, match="the log itself"):
        save_project(build_reviewed_project(log), log.source.path)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[: len(text) // 2], "cannot be read past line"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "{}", "not a TraceAudit project"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer TraceAudit"),
        (lambda text: text.replace('"reviews"', '"other"'), "missing required field 'reviews'"),
        (lambda text: text.replace('"finding"', '"fine"'), r"'reviews\[0\].review.status' is not valid"),
        (lambda text: text.replace('"PO-20"', '"PO-10"'), "two reviews"),
        (lambda text: text.replace('"seed": 3', '"seed": -3'), "'seed' must be at least 0, not -3"),
        (lambda text: text.replace('"seed": 3', '"seed": "3"'), "'plan.detection.seed' is not valid"),
        (lambda text: text.replace('"zone"', '"zome"'), "'mapping.zome' is not known"),
        (lambda text: text.replace('"delay": 30', '"delay": -1'), r"'plan.controls\[4\].delay' is not valid"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_message(saved, corrupt, message):
    saved.write_text(corrupt(saved.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(DocumentError, match=f"audit.traceaudit.*{message}"):
        load_project(saved)


def test_a_control_set_is_reusable_and_is_not_a_project(saved, tmp_path):
    save_controls(PLAN.controls, tmp_path / "p2p.controls")
    assert load_controls(tmp_path / "p2p.controls") == PLAN.controls
    with pytest.raises(DocumentError, match="not a TraceAudit control set"):
        load_controls(saved)


def iter_entries(node):
    for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
        yield node, key
        yield from iter_entries(node[key])


def test_an_invalid_value_is_refused_by_key_and_any_other_can_be_run(saved):
    generator, data, refused_count = random.Random(0), json.loads(saved.read_bytes()), 0
    data["plan"]["scope"]["filters"].pop(1)
    values = [None, True, -1, 10**30, 1e400, "", "x", "\0", [], [1], {}, {"x": 1}]
    for node, key in list(iter_entries(data)):
        original = node[key]
        for node[key] in generator.sample(values, 3):
            saved.write_text(json.dumps(data), encoding="utf-8")
            try:
                project = load_project(saved)
            except DocumentError as error:
                refused_count += 1
                assert isinstance(key, int) or key == "format" or key in error.message
                continue
            with suppress(TraceAuditError):
                if source := find_source(project, saved):
                    audit = run_audit(read_log(source.path, project.options), project.plan)
                    export_findings(audit, saved.with_suffix(".csv"), project.reviews)
        node[key] = original
    assert refused_count > 300


def test_a_released_project_keeps_utc_so_that_no_review_reads_as_changed():
    path = VERSION_1.with_name("orders.traceaudit")
    project = load_project(path)
    log = read_log(find_source(project, path).path, project.options)
    table = project.reviews.build_table(log, np.arange(log.case_count)).query("note != ''")
    assert sorted(table.note) == ["Approved on paper", "No approval exists", "Price agreed by telephone"]
    assert (project.options.zone, table.changed.any()) == ("UTC", False)
    assert project.plan.controls == load_controls(path.with_suffix(".controls"))


def test_stored_keys_do_not_follow_python_names(saved):
    current, released = (
        {key for _, key in iter_entries(json.loads(path.read_bytes())) if isinstance(key, str)}
        for path in (saved, VERSION_1)
    )
    assert current == released | {"currency", "period"}
