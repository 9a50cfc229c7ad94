from random import Random

import numpy as np
import pytest

from engine import EventLog
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.scorers.attributes.selection import select_attributes
from tests.support.deviation import add_columns, assign_resources, generate_normal_traces, score_log

TRACES = generate_normal_traces(3000)
BASE_LOG = EventLog.from_traces(TRACES)
ACTIVITIES = [activity for trace in TRACES for activity in trace]


def create_log(changes):
    """Return a log with resources. ``changes`` maps (case, position) to a replacement resource."""
    resources = assign_resources(TRACES)
    for (case, position), resource in changes.items():
        resources[BASE_LOG.offsets[case] + position] = resource
    return add_columns(BASE_LOG, user=resources)


@pytest.mark.parametrize("case_count", [1, 8])
def test_resource_from_another_team_is_flagged(case_count):
    output = score_log(create_log({(case, 2): "Clerk a0" for case in range(case_count)}))
    assert np.flatnonzero(output.flagged).tolist() == list(range(case_count))
    assert output.get_edits(0) == (TraceEdit(DeviationKind.VALUE, 2, 3, attribute="user"),)


def test_infrequent_resource_is_not_flagged():
    assert not score_log(create_log({(case, 2): "Relief clerk" for case in range(5)})).flagged.any()


def test_new_resource_that_handles_a_whole_case_is_not_flagged():
    owners = [f"Clerk {case % 10}" if case else "Newcomer" for case in range(len(TRACES))]
    resources = np.where(np.array(ACTIVITIES) == "h", "Manager", np.take(owners, BASE_LOG.case_of_event))
    output = score_log(add_columns(BASE_LOG, user=resources))
    assert output.attributes == ("user",)
    assert not output.flagged.any()


def test_change_of_a_case_constant_value_is_flagged():
    suppliers = [f"Supplier {case % 20}" for case in BASE_LOG.case_of_event]
    suppliers[3] = "Supplier 7"
    output = score_log(add_columns(BASE_LOG, supplier=suppliers))
    assert np.flatnonzero(output.flagged).tolist() == [0]
    assert output.get_edits(0)[0] == TraceEdit(DeviationKind.VALUE, 3, 4, attribute="supplier")


def test_blanks_are_not_scored():
    assert not score_log(create_log({(0, 2): None, (1, 0): None})).flagged.any()


def test_control_flow_and_value_deviations_are_both_reported():
    traces = ["abcdeh", *TRACES]
    resources = assign_resources(traces)
    resources[1] = "Clerk h0"
    output = score_log(add_columns(EventLog.from_traces(traces), user=resources))
    assert [edit.kind for edit in output.get_edits(0)] == [DeviationKind.MISSING, DeviationKind.VALUE]


def create_excluded_columns():
    random, events = Random(0), range(len(ACTIVITIES))
    return {
        "noise": ([random.choice("pqrst") for _ in events], "do not follow"),
        "id": ([f"E{event}" for event in events], "seldom recur"),
        "day": ([f"{1 + case % 28}/03/2025" for case in BASE_LOG.case_of_event], "dates"),
        "price": ([f"{ord(activity)}.{random.choice('05')}0" for activity in ACTIVITIES], "amounts"),
        "note": ([f"we did {a} as we were asked, {random.choice('pq')}" for a in ACTIVITIES], "free text"),
        "region": ([f"Region {case % 7}" for case in BASE_LOG.case_of_event], "describes the case"),
        "phase": (["early" if a < "d" else "late" for a in ACTIVITIES], "follows from the step"),
        "status": (["done"] * len(ACTIVITIES), "one value"),
        "nothing": ([None] * len(ACTIVITIES), "empty"),
    }


def test_excluded_columns_have_a_reason_and_do_not_affect_scores():
    log, columns = create_log({(0, 2): "Clerk a0"}), create_excluded_columns()
    columns["login"] = ([name.swapcase() for name in log.attributes["user"].to_categorical()], "same as user")
    extended = add_columns(log, **{name: values for name, (values, _) in columns.items()})
    exclusions = select_attributes(extended)
    assert exclusions.pop("user") == ""
    assert {name: text for name, text in exclusions.items() if columns[name][1] not in text} == {}
    assert score_log(extended).scores.tolist() == score_log(log).scores.tolist()


def test_selected_duplicate_column_does_not_count_twice():
    log = create_log({(0, 2): "Clerk a0"})
    extended = add_columns(log, login=list(log.attributes["user"].to_categorical()))
    duplicated = score_log(extended, attributes=("user", "login"))
    assert duplicated.scores[0] <= score_log(log).scores[0] + 0.1


def test_any_column_or_none_can_be_selected():
    columns = create_excluded_columns()
    log = add_columns(create_log({(0, 2): "Clerk a0"}), **{name: pair[0] for name, pair in columns.items()})
    assert not score_log(log, attributes=()).flagged.any()
    for name in columns:
        output = score_log(log, attributes=(name,))
        assert np.isfinite(output.scores).all()
        assert not output.flagged.any(), name


def test_numeric_resource_ids_of_any_length_are_selected():
    resources = assign_resources(TRACES)
    numbers = {
        resource: str(int(1.7**index) + index) for index, resource in enumerate(sorted(set(resources)))
    }
    log = add_columns(BASE_LOG, approver=[numbers[resource] for resource in resources])
    assert select_attributes(log) == {"approver": ""}


def test_activity_alias_with_blanks_is_excluded():
    log = EventLog.from_traces(["abcdefghijkl"] * 50)
    names = [None] * 12 + list("ABCDEFGHIJKL") * 49
    assert select_attributes(add_columns(log, name=names)) == {"name": "It is another name for the step."}
