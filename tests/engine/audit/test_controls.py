import random
from dataclasses import replace

import numpy as np
import pytest

from engine import read_log
from engine.audit.conditions import Condition, Operator
from engine.audit.control_results import Censoring, check_control
from engine.audit.controls import Control
from engine.audit.filtering import apply_scope
from engine.audit.scope import ActivityFilter, Scope
from engine.audit.suggestions import suggest_controls
from engine.errors import SettingsError
from engine.log.event_log import EventLog
from engine.mining.constraints.rules import Rule
from tests.support.audit import (
    build_log,
    build_purchase_cases,
    draw_cases,
    draw_condition,
    matches_condition,
    write_csv,
)


def check_trace(trace, control, log_end):
    """Reference implementation: return pass, breach, undecided, or None if the case is not tested."""
    if control.condition and not matches_condition(trace, control.condition):
        return None
    a = [index for index, event in enumerate(trace) if event.activity == control.first]
    b = [index for index, event in enumerate(trace) if event.activity == control.second]
    results = set()
    match control.rule:
        case Rule.CONTAINS:
            results.add("pass" if a else "breach")
        case Rule.BEFORE:
            results.update("pass" if any(i < j for i in a) else "breach" for j in b)
        case Rule.AT_MOST if a or control.max_count == 0:
            results.add("pass" if len(a) <= control.max_count else "breach")
        case Rule.DIFFERENT_PEOPLE:
            who = [(event.who or "").strip().lower() for event in trace]
            for one, other in [(who[i], who[j]) for i in a for j in b if i != j]:
                results.add("undecided" if not one or not other else "breach" if one == other else "pass")
        case Rule.WITHIN:
            for i in a:
                due = trace[i].hours + control.delay
                if later := [j for j in b if j > i]:
                    results.add("pass" if trace[later[0]].hours <= due else "breach")
                else:
                    results.add("undecided" if log_end <= due else "breach")
        case Rule.NOT_SOONER:
            for j in b:
                if earlier := [i for i in a if i < j]:
                    gap = trace[j].hours - trace[earlier[-1]].hours
                    results.add("pass" if gap >= control.delay else "breach")
    return next((verdict for verdict in ("breach", "undecided", "pass") if verdict in results), None)


@pytest.mark.parametrize("rule", Rule)
def test_each_rule_agrees_with_a_reference_implementation(rule):
    seen = set()
    for seed in range(120):
        generator, cases = random.Random(seed), draw_cases(seed)
        control = Control(
            rule,
            "a",
            "b" if rule in (Rule.BEFORE, Rule.WITHIN) else generator.choice("abb"),
            max_count=generator.randint(0, 3),
            delay=generator.choice([0, 6, 24, 72]),
            unit="hours",
            person="who",
            condition=draw_condition(generator) if seed % 2 else None,
        )
        log = build_log(cases)
        if seed % 3 == 0:
            log = apply_scope(log, Scope((ActivityFilter(("b", "c")),))).log
        end = max(event.hours for trace in cases.values() for event in trace)
        expected = np.array([check_trace(cases[case], control, end) or "" for case in log.case_ids])
        result = check_control(log, control)
        assert sorted(result.breaches) == list(np.flatnonzero(expected == "breach")), seed
        assert list(result.undecided) == list(np.flatnonzero(expected == "undecided")), seed
        assert result.tested_count == np.isin(expected, ["pass", "breach"]).sum(), seed
        assert bool(result.error) == (result.tested_count == 0)
        assert len([text for text in result.explain_breaches(result.breaches).to_pylist() if text]) == len(
            result.breaches
        )
        seen.update(expected)
    assert {"pass", "breach"} <= seen


@pytest.mark.parametrize(
    ("control", "trace", "text"),
    [
        (Control(Rule.CONTAINS, "a"), "b", "The case has no “a”."),
        (Control(Rule.BEFORE, "a", "b"), "b", "“b” (row 2) was done with no “a”."),
        (Control(Rule.BEFORE, "a", "b"), [("b", 0), ("a", 1)], "“b” (row 2) came before “a” (row 3)."),
        (
            Control(Rule.BEFORE, "a", "b"),
            "ba",
            "“b” (row 2) came before “a” (row 3), going by row order: their times are equal.",
        ),
        (
            Control(Rule.DIFFERENT_PEOPLE, "a", "b", person="who"),
            [("a", 0, "P2"), ("b", 0, "P1"), ("a", 0, "P1")],
            "P1 did both “a” (row 4) and “b” (row 3).",
        ),
        (
            Control(Rule.AT_MOST, "a", max_count=2),
            "aaaa",
            "“a” occurs 4 times; the limit of 2 is passed at row 4.",
        ),
        (
            Control(Rule.WITHIN, "a", "b", delay=9, unit="hours"),
            [("a", 0), ("a", 1), ("b", 26.5)],
            "“b” (row 4) came 1 day 2 hours after “a” (row 2): "
            "17 hours 30 minutes over the limit of 9 hours.",
        ),
        (
            Control(Rule.WITHIN, "a", "b", delay=1),
            [("a", 23), ("b", 48.5)],
            "“b” (row 3) came 2 days after “a” (row 2): 1 day over the limit of 1 day.",
        ),
        (
            Control(Rule.NOT_SOONER, "a", "b", delay=1),
            [("a", 0), ("b", 23)],
            "“b” (row 3) came on the same day as “a” (row 2): 1 day short of 1 day.",
        ),
        (
            Control(Rule.WITHIN, "a", "b", delay=1),
            [("a", 0), ("c", 72)],
            "No “b” followed “a” (row 2) in the 3 days until the log ends: 2 days over the limit of 1 day.",
        ),
        (
            Control(Rule.NOT_SOONER, "a", "b", delay=2, unit="hours"),
            [("a", 0), ("b", 0.5)],
            "“b” (row 3) came 30 minutes after “a” (row 2): 1 hour 30 minutes short of 2 hours.",
        ),
    ],
)
def test_a_breach_is_explained_with_its_rows(control, trace, text):
    result = check_control(build_log({"1": trace, "2": "ab"}), control)
    assert result.explain_breaches(np.array([0])).to_pylist() == [text]


def test_the_worst_breach_comes_first():
    result = check_control(build_log({"1": "aa", "2": "aaaa", "3": "aaa"}), Control(Rule.AT_MOST, "a"))
    assert list(result.breaches) == [1, 2, 0]


@pytest.mark.parametrize(
    ("control", "message"),
    [
        (Control(Rule.AT_MOST, "Pay"), "no activity “Pay”"),
        (Control(Rule.BEFORE, "a", "Pay"), "no activity “Pay”"),
        (Control(Rule.DIFFERENT_PEOPLE, "a", "b"), "No column is marked as the person"),
        (Control(Rule.DIFFERENT_PEOPLE, "a", "b", person="User"), "no column “User”"),
        (Control(Rule.CONTAINS, "a", condition=Condition("Type", values=("x",))), "no column “Type”"),
        (Control(Rule.CONTAINS, "a", condition=Condition("who", values=("P9",))), "who is never “P9”"),
        (Control(Rule.CONTAINS, "a", condition=Condition("who", Operator.ABOVE)), "not all numbers"),
        (Control(Rule.WITHIN, "a", "b"), "no dates or times"),
    ],
)
def test_a_control_that_cannot_be_tested_never_passes(control, message):
    log = replace(build_log({"1": [("a", 0, "P1"), ("b", 0, "P2")]}), timestamps=None)
    result = check_control(log, control)
    assert result.error
    assert result.summary.startswith("Not tested.")
    assert message in result.summary


def test_incomplete_cases_are_spared_only_the_steps_that_they_have_not_reached():
    log = EventLog.from_traces(["a", "ac", "cd", "acd", "cbd"] + ["abcd"] * 60)
    censoring = Censoring(np.isin(np.arange(65), [2, 3, 4]), np.isin(np.arange(65), [0, 1]))
    contains = check_control(log, Control(Rule.CONTAINS, "b"), censoring)
    assert (list(contains.breaches), list(contains.undecided)) == ([1, 3], [0, 2])
    before = check_control(log, Control(Rule.BEFORE, "b", "c"), censoring)
    assert (list(before.breaches), list(before.undecided)) == ([1, 3, 4], [2])
    assert "1 case undecided" in before.summary


@pytest.mark.parametrize(
    "settings", [{"second": "a"}, {"second": ""}, {"delay": -1}, {"delay": float("nan")}, {"delay": 1e12}]
)
def test_an_invalid_control_is_refused(settings):
    with pytest.raises(SettingsError):
        Control(**{"rule": Rule.WITHIN, "first": "a", "second": "b", **settings})


def test_suggestions_are_nearly_always_obeyed(tmp_path):
    suggestions = suggest_controls(read_log(write_csv(tmp_path / "log.csv", build_purchase_cases())))
    breaches = {each.control: len(each.breaches) for each in suggestions}
    assert suggestions[0].control == Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve")
    assert breaches[suggestions[0].control] == 2
    assert breaches[Control(Rule.BEFORE, "Approve", "Pay")] == 1
    assert breaches[Control(Rule.CONTAINS, "Approve")] == 1
    assert breaches[Control(Rule.AT_MOST, "Pay")] == 0
    assert all(len(each.breaches) <= 0.05 * each.tested_count for each in suggestions)


@pytest.mark.parametrize("traces", [["a"], ["ab", "ba", "c", "cc"] * 30])
def test_nothing_is_suggested_for_a_tiny_or_unordered_log(traces):
    suggested = suggest_controls(EventLog.from_traces(traces))
    assert [each for each in suggested if each.control.rule is not Rule.AT_MOST] == []


@pytest.mark.parametrize("name", ["NONE", "null", "Unknown", "N/A"])
def test_a_placeholder_is_not_a_person(name):
    log = build_log({"1": [("a", 0, name), ("b", 1, name)]})
    result = check_control(log, Control(Rule.DIFFERENT_PEOPLE, "a", "b", person="who"))
    assert (list(result.breaches), list(result.undecided)) == ([], [0])
