"""A small purchasing log with known deviations, for the tests of diagrams, charts and the case view."""

import csv
from datetime import datetime, timedelta

from engine import DetectOptions, detect, read_log
from engine.audit.plan import Plan

NORMAL = ["Order", "Approve", "Receive", "Invoice", "Pay"]
UNAPPROVED_CASE, BANK_CHANGE_CASE, SELF_APPROVED_CASE = 100, 101, 102
"""The cases without an approval, with a change of bank details, and approved by their buyer."""
MARKUP_NAME = "Change <b>bank</b> & \\N"


def read_purchase_log(directory):
    """Return 200 cases, one a day from Monday 6 January 2025. Case ``n`` has the amount ``n``."""
    traces = {UNAPPROVED_CASE: NORMAL[:1] + NORMAL[2:], BANK_CHANGE_CASE: [*NORMAL[:4], MARKUP_NAME, "Pay"]}
    path = directory / "purchases.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["case", "activity", "timestamp", "user", "amount"])
        for case in range(200):
            for index, activity in enumerate(traces.get(case, NORMAL)):
                time = datetime(2025, 1, 6, 9) + timedelta(days=case, minutes=90 * index)
                user = (
                    "Order clerk"
                    if (case, activity) == (SELF_APPROVED_CASE, "Approve")
                    else f"{activity} clerk"
                )
                writer.writerow(
                    [f"PO-{case}", activity, time, "Pay clerk" if activity == MARKUP_NAME else user, case]
                )
    return read_log(path, person="user", amount="amount")


def make_exact_plan(log):
    """Return a plan whose cutoff flags exactly the three injected cases."""
    scores = detect(log).scores
    cutoff = float(scores[UNAPPROVED_CASE : SELF_APPROVED_CASE + 1].min() + scores[0]) / 2
    return Plan(detection=DetectOptions(cutoff=cutoff))
