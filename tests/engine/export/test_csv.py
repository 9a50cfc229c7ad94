import codecs
import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from engine.audit.plan import Plan
from engine.audit.run import run_audit
from engine.export import case_table
from engine.export.findings import export_findings
from engine.log.event_log import EventLog
from tests.support.export import (
    PAID_TWICE,
    SELF_APPROVED,
    SKIPPED,
    audit_file,
    make_reviews,
    write_purchase_log,
)


@pytest.fixture(scope="module", name="audit")
def make_audit(tmp_path_factory):
    return audit_file(write_purchase_log(tmp_path_factory.mktemp("log")))


def export_rows(audit, directory, **options):
    path = directory / "findings.csv"
    export_findings(audit, path, **options)
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + b"case_id,flagged,score,cost,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_it_lists_the_cases_that_are_flagged_or_in_breach(audit, tmp_path):
    skipped, twice, self_approved = export_rows(audit, tmp_path)
    assert [row["case_id"] for row in (skipped, twice, self_approved)] == [
        SKIPPED,
        f"'{PAID_TWICE}",
        SELF_APPROVED,
    ]
    assert list(skipped) == [*audit.result.cases.columns, "breaches"]
    assert skipped["trace"] == "Order → Receive → Invoice → Pay"
    assert (skipped["start"], skipped["end"]) == ("2024-02-10 09:00:00", "2024-02-10 12:00:00")
    assert (skipped["flagged"], skipped["cost"], skipped["reason"]) == (
        "True",
        "2",
        audit.result.get_reason(39),
    )
    assert float(skipped["score"]) == audit.result.scores[39]
    assert self_approved["flagged"] == "False"
    assert "Buyer 01" in self_approved["breaches"]


def test_a_reviewed_case_that_is_not_flagged_is_listed_with_its_note(audit, tmp_path):
    other, *findings = export_rows(audit, tmp_path, reviews=make_reviews(audit.log, {"0020": "Split order"}))
    assert (other["case_id"], other["flagged"], other["note"]) == ("0020", "False", "Split order")
    assert len(findings) == 3


def test_reviews_stay_aligned_across_batches(audit, tmp_path, monkeypatch):
    reviews = make_reviews(audit.log, {SELF_APPROVED: "=x"})
    rows = export_rows(audit, tmp_path, reviews=reviews, all_cases=True)
    monkeypatch.setattr(case_table, "_BATCH_EVENTS", 50)
    assert export_rows(audit, tmp_path, reviews=reviews, all_cases=True) == rows
    assert len(rows) == 150
    assert [(row["case_id"], row["note"]) for row in rows if row["status"] == "finding"] == [("0090", "'=x")]


def test_text_like_a_formula_gets_an_apostrophe_and_other_text_is_untouched(tmp_path):
    formulas = ["=1+1", "+44", "-1+1", "@A1", "\t=1", "\r=1", " =1", "'=1", "＝1"]
    texts = ["007", "-5", "a=b", 'say "so", twice', "two\nlines", "'plain", "müller"]
    log = EventLog.from_traces([["=a", "b"]] * len(formulas + texts))
    log = replace(log, case_ids=pd.Index(formulas + texts, dtype="str"))
    rows = export_rows(run_audit(log, Plan()), tmp_path, all_cases=True)
    assert [row["case_id"] for row in rows] == [f"'{text}" for text in formulas] + texts
    assert {(row["trace"], row["start"]) for row in rows} == {("'=a → b", "")}


def test_with_nothing_flagged_there_is_still_a_header(tmp_path):
    assert export_rows(run_audit(EventLog.from_traces([["a", "b"]] * 20), Plan()), tmp_path) == []


def test_another_process_gives_the_same_bytes_without_loading_the_workbook_libraries(tmp_path):
    log = write_purchase_log(tmp_path)
    export_findings(audit_file(log, Plan()), tmp_path / "here.csv", all_cases=True)
    script = (
        "import sys; from cli.parser import run_cli; run_cli(sys.argv[1:]);"
        "sys.exit('xlsxwriter' in sys.modules or 'python_calamine' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "detect", log, "--all", "--out", tmp_path / "there.csv"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3])
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()
