"""A small purchase log with known deviations, and readers for the workbooks exported from it."""

import csv
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import openpyxl

from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.reviews import Reviews
from engine.audit.run import run_audit
from engine.detection.options import DetectOptions
from engine.log.read import read_log
from engine.mining.constraints.rules import Rule

NORMAL = ["Order", "Approve", "Receive", "Invoice", "Pay"]
SKIPPED, PAID_TWICE, SELF_APPROVED = "0040", "=0070+1", "0090"
DUTIES = Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve", name="C1")


def write_purchase_log(directory, name="purchases.csv"):
    """Case n starts on day n, and has the amount 100.50 + n."""
    rows = []
    for number in range(1, 151):
        case = PAID_TWICE if number == 70 else f"{number:04}"
        activities = {SKIPPED: [NORMAL[0], *NORMAL[2:]], PAID_TWICE: [*NORMAL, "Pay"]}.get(case, NORMAL)
        for hour, activity in enumerate(activities):
            time = datetime(2024, 1, 1, 9) + timedelta(days=number, hours=hour)
            is_manager = activity == "Approve" and case != SELF_APPROVED
            rows.append(
                [case, activity, time, "Manager 01" if is_manager else "Buyer 01", f"{100 + number}.50"]
            )
    path = directory / name
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["case", "activity", "timestamp", "user", "amount"], *rows])
    return path


def audit_file(path, plan=None, **options):
    plan = plan or Plan(detection=DetectOptions(attributes=()), controls=(DUTIES,))
    return run_audit(read_log(path, **options), plan)


def read_table(path, sheet):
    header, *rows = openpyxl.load_workbook(path)[sheet].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_form(path, sheet):
    return {row[0]: row[1:] for row in openpyxl.load_workbook(path)[sheet].values if row[0]}


def mark_partial(audit):
    """Return ``audit`` as if its run had been stopped just before the end."""
    case_scores = copy(audit.result.case_scores)
    case_scores.is_partial = True
    return replace(audit, result=replace(audit.result, case_scores=case_scores))


def make_reviews(log, notes):
    """Mark each case id in ``notes`` as a finding with its note."""
    reviews = Reviews()
    for case_id, note in notes.items():
        cases = np.array([log.case_ids.get_loc(case_id)])
        reviews = reviews.mark_cases(log, cases, "finding", note, "Senior 01", datetime(2025, 1, 2))
    return reviews
