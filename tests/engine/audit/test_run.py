from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from engine import DetectOptions, SettingsError
from engine.audit import run
from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.run import run_audit
from engine.audit.scope import ActivityFilter, PeriodFilter, Scope
from engine.mining.constraints.rules import Rule
from tests.support.audit import build_log, build_purchase_cases

LOG = build_log(build_purchase_cases())
DUTIES = Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve", person="who", name="C1")
PLAN = Plan(
    detection=DetectOptions(attributes=()),
    controls=(DUTIES, Control(Rule.CONTAINS, "Approve"), Control(Rule.BEFORE, "Approve", "Pay")),
)


def test_breaches_are_among_the_findings():
    audit = run_audit(LOG, PLAN)
    assert list(np.flatnonzero(audit.is_finding)) == [10, 20, 50]
    assert [pattern.kind for pattern in audit.patterns] == ["control breach"] * 3 + ["missing"]
    assert list(audit.build_case_table(np.array([50, 0, 10])).breaches) == [
        "The case has no “Approve”. “Pay” (row 153) was done with no “Approve”.",
        "",
        "C1: Buyer 01 did both “Order” (row 32) and “Approve” (row 33).",
    ]
    assert audit.build_case_table(np.array([], int)).empty


def test_changing_a_control_or_the_cutoff_does_not_detect_again(monkeypatch):
    audit = run_audit(LOG, PLAN)
    monkeypatch.setattr(run, "detect", None)
    assert run_audit(LOG, replace(PLAN, controls=(DUTIES,)), previous=audit).result is audit.result
    strict = replace(PLAN, detection=replace(PLAN.detection, cutoff=1e6))
    assert not run_audit(LOG, strict, previous=audit).result.flagged.any()


def test_reusing_an_audit_under_another_scope_gives_the_same_as_starting_afresh():
    plan = replace(PLAN, scope=Scope((PeriodFilter(date(2025, 1, 15), date(2025, 4, 1)),)))
    reused, fresh = run_audit(LOG, plan, previous=run_audit(LOG, PLAN)), run_audit(LOG, plan)
    assert list(reused.result.log.case_ids[reused.in_breach]) == ["PO-20", "PO-50"]
    cases = np.arange(fresh.result.log.case_count)
    assert reused.build_case_table(cases).equals(fresh.build_case_table(cases))


def test_an_empty_scope_is_refused():
    with pytest.raises(SettingsError, match="leaves no cases"):
        run_audit(LOG, Plan(Scope((ActivityFilter(LOG.activities, keep=False),))))


@pytest.mark.parametrize("controls", [(), PLAN.controls])
def test_ranks_sort_cases_as_their_explanations_do(controls, monkeypatch):
    monkeypatch.setattr(run, "_EXPLANATION_BATCH_SIZE", 2)
    audit, cases = run_audit(LOG, replace(PLAN, controls=controls)), np.arange(LOG.case_count)
    texts, ranks = audit.explain_cases(cases), audit.rank_explanations()
    assert texts[50] == f"{audit.explain_breaches(cases)[50]} {audit.result.get_reason(50)}".strip()
    assert list(texts != "") == list(~np.isnan(ranks)) == list(audit.is_finding)
    assert list(texts[np.argsort(ranks)[: audit.is_finding.sum()]]) == sorted(filter(None, texts))


def test_an_audit_without_findings_has_no_ranks():
    audit = run_audit(LOG, Plan(detection=DetectOptions(cutoff=1e6)))
    assert np.isnan(audit.rank_explanations()).all()
