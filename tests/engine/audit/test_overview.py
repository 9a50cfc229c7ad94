import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.audit import overview
from engine.audit.controls import Control
from engine.audit.run import run_audit
from engine.log import statistics
from engine.log.schema import AttributeColumn
from engine.mining.constraints.rules import Rule
from tests.support.purchase_log import (
    BANK_CHANGE_CASE,
    SELF_APPROVED_CASE,
    UNAPPROVED_CASE,
    make_exact_plan,
    read_purchase_log,
)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return read_purchase_log(tmp_path_factory.mktemp("overview"))


@pytest.fixture(scope="module")
def plan(log):
    return make_exact_plan(log)


@pytest.fixture(scope="module")
def audit(log, plan):
    return run_audit(log, replace(plan, controls=(Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve"),)))


def with_log(audit, **changes):
    return replace(audit, result=replace(audit.result, log=replace(audit.result.log, **changes)))


def test_totals_count_a_case_and_its_amount_once(audit):
    totals = overview.compute_totals(audit)
    assert (totals.case_count, totals.event_count, totals.variant_count, totals.activity_count) == (
        200,
        1000,
        3,
        6,
    )
    assert (totals.first_timestamp, totals.last_timestamp) == (
        pd.Timestamp("2025-01-06 09:00"),
        pd.Timestamp("2025-07-24 15:00"),
    )
    assert (totals.flagged_count, totals.breach_count, totals.finding_count) == (3, 1, 3)
    assert (totals.in_scope, totals.at_stake) == (
        {"": sum(range(200))},
        {"": UNAPPROVED_CASE + BANK_CHANGE_CASE + SELF_APPROVED_CASE},
    )


def test_an_amount_that_is_no_number_is_named_and_not_added_up(audit):
    totals = overview.compute_totals(
        with_log(audit, attributes={"amount": AttributeColumn.from_values("amount", ["5"] * 999 + ["tbc"])})
    )
    assert not totals.at_stake
    assert "tbc" in totals.amount_error


def test_kinds_include_breaches(audit):
    kinds = overview.group_by_kind(audit)
    assert {name: list(kinds.get_cases(bar)) for bar, name in enumerate(kinds.labels)} == {
        "missing": [UNAPPROVED_CASE],
        "unexpected": [BANK_CHANGE_CASE],
        "unusual value": [SELF_APPROVED_CASE],
        "control breach": [SELF_APPROVED_CASE],
    }


@pytest.mark.parametrize(
    ("minutes", "period", "frequency", "first"),
    [
        (5, "hour", "h", "6 Jan 1965 09:00"),
        (300, "day", "D", "6 Jan 1965"),
        (1440, "week", "W", "4 Jan 1965"),
        (7000, "month", "M", "Jan 1965"),
        (30_000, "quarter", "Q", "Q1 1965"),
        (100_000, "year", "Y", "1965"),
    ],
)
def test_periods_follow_the_calendar(audit, minutes, period, frequency, first):
    starts = np.datetime64("1965-01-06T09:00", "us") + np.arange(200) * np.timedelta64(minutes, "m")
    periods = overview.group_by_period(with_log(audit, timestamps=np.repeat(starts, audit.log.case_lengths)))
    expected = pd.DatetimeIndex(starts).to_period(frequency).factorize()[0]
    assert (periods.dimension, periods.labels[0]) == (period, first)
    assert list(periods.case_counts) == list(np.bincount(expected))
    for bar, count in enumerate(periods.finding_counts):
        assert list(periods.get_cases(bar)) == list(np.flatnonzero(audit.is_finding & (expected == bar)))
        assert count == len(periods.get_cases(bar))


@pytest.mark.parametrize("seed", range(5))
def test_values_agree_with_counting_case_by_case(audit, seed, monkeypatch):
    monkeypatch.setattr(statistics, "_BATCH_EVENT_COUNT", 37)
    cells = random.Random(seed).choices(["x", "y", "z", None], [1, 1, 1, 9], k=1000)
    values = overview.group_by_attribute(
        with_log(audit, attributes={"who": AttributeColumn.from_values("who", cells)}), "who"
    )
    case_values = [
        set(cells[audit.log.get_event_slice(case)]) - {None} or {overview.BLANK} for case in range(200)
    ]
    findings = np.flatnonzero(audit.is_finding)
    assert dict(zip(values.labels, values.finding_counts, strict=True)) == Counter(
        v for c in findings for v in case_values[c]
    )
    for bar, name in enumerate(values.labels):
        assert values.case_counts[bar] == sum(name in each for each in case_values)
        assert list(values.get_cases(bar)) == [case for case in findings if name in case_values[case]]


def test_a_mistyped_year_gets_its_own_group(audit):
    timestamps = audit.log.timestamps.copy()
    timestamps[0] = np.datetime64("2005-01-06")
    periods = overview.group_by_period(with_log(audit, timestamps=timestamps))
    assert (periods.dimension, periods.labels[:2], periods.case_counts[0]) == (
        "week",
        ("Earlier", "6 Jan 2025"),
        1,
    )
