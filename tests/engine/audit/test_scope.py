import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from engine.audit.conditions import Condition
from engine.audit.filtering import apply_scope
from engine.audit.scope import ActivityFilter, EndpointFilter, PeriodFilter, Scope, Timing, ValueFilter
from engine.errors import SettingsError
from tests.support.audit import START, build_log, draw_cases, draw_condition, matches_condition


def draw_filter(generator):
    first_day = START.date() + timedelta(generator.randint(0, 6))
    return generator.choice(
        [
            PeriodFilter(
                first_day, first_day + timedelta(generator.randint(0, 8)), generator.choice(list(Timing))
            ),
            ValueFilter(draw_condition(generator)),
            ActivityFilter(tuple(generator.sample("abc", generator.randint(1, 2))), generator.random() < 0.5),
            EndpointFilter(
                tuple(generator.sample("abc", generator.randint(0, 2))), tuple(generator.sample("abc", 2))
            ),
        ]
    )


def filter_trace(trace, scope_filter):
    """The events of one case that a filter keeps."""
    match scope_filter:
        case ActivityFilter():
            return [
                event for event in trace if (event.activity in scope_filter.activities) == scope_filter.keep
            ]
        case ValueFilter():
            keep = matches_condition(trace, scope_filter.condition)
        case EndpointFilter():
            keep = trace[0].activity in (scope_filter.first or "abc") and trace[-1].activity in (
                scope_filter.last or "abc"
            )
        case PeriodFilter():
            days = sorted((START + timedelta(hours=event.hours)).date() for event in trace)
            inside = [scope_filter.first_day <= day <= scope_filter.last_day for day in days]
            ways = {
                "STARTED": inside[0],
                "ENDED": inside[-1],
                "CONTAINED": all(inside),
                "ACTIVE": any(inside),
            }
            keep = ways[scope_filter.timing.name]
    return trace if keep else []


def test_stacked_filters_agree_with_a_reference_implementation():
    for seed in range(300):
        generator, cases = random.Random(seed), draw_cases(seed)
        log = build_log(cases)
        filters = tuple(draw_filter(generator) for _ in range(generator.randint(1, 3)))
        population = apply_scope(log, Scope(filters))
        for scope_filter, filter_result in zip(filters, population.filter_results, strict=True):
            left = {
                case: kept for case, trace in cases.items() if (kept := filter_trace(trace, scope_filter))
            }
            assert ("leaves no cases" in filter_result.error) == (not left), seed
            if left:
                assert filter_result.removed_case_count == len(cases) - len(left), seed
                assert filter_result.removed_event_count == sum(map(len, cases.values())) - sum(
                    map(len, left.values())
                ), seed
                cases = left
        scoped = population.log
        assert list(scoped.case_ids) == list(log.case_ids[scoped.origins]) == list(cases), seed
        steps = [event.activity for trace in cases.values() for event in trace]
        assert [scoped.activities[code] for code in scoped.activity_codes] == steps, seed


@pytest.mark.parametrize(
    ("scope_filter", "message"),
    [
        (ValueFilter(Condition("Plant", values=("1",))), "no column “Plant”"),
        (PeriodFilter(date(2025, 1, 1), date(2025, 1, 2)), "no dates or times"),
        (ActivityFilter(("Pay",)), "no activity “Pay”. It leaves no cases"),
    ],
)
def test_a_filter_that_cannot_be_applied_stops_the_audit(scope_filter, message):
    population = apply_scope(replace(build_log({"1": "ab"}), timestamps=None), Scope((scope_filter,)))
    with pytest.raises(SettingsError, match=f"Filter 1 .*{message}"):
        population.require_usable()


def test_a_filter_says_which_of_its_names_the_log_lacks():
    filters = (ActivityFilter(("b", "Pay"), keep=False), EndpointFilter(("a", "Order")))
    filter_results = apply_scope(build_log({"1": "ab"}), Scope(filters)).filter_results
    assert [each.note for each in filter_results] == [
        f"This log has no activity “{name}”." for name in ("Pay", "Order")
    ]
    assert filter_results[0].removed_event_count == 1


def test_a_period_may_run_to_the_last_possible_day():
    filter_results = apply_scope(
        build_log({"1": "ab"}), Scope((PeriodFilter(date.min, date.max),))
    ).filter_results
    assert (filter_results[0].removed_case_count, filter_results[0].error) == (0, "")
