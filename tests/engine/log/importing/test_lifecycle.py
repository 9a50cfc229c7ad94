import random

import pytest

from engine import LogError
from tests.support.log import get_traces, read_content, xes_attribute, xes_document, xes_event, xes_trace

ABORTED = "Step aborted or skipped"


def read_events(tmp_path, *events, column="lifecycle", **settings):
    rows = "".join(f"1,{text.replace(' ', ',', 1)}\n" for text in events)
    return read_content(tmp_path, f"case,activity,{column}\n{rows}", **settings)


@pytest.mark.parametrize(
    ("lifecycle", "expected"), [("complete", "badac"), ("start", "abdac"), ("all", "aabbadac")]
)
def test_activity_instance_counts_once(tmp_path, lifecycle, expected):
    events = ["a SCHEDULE", "a START", "b start", "b complete", "a COMPLETE"]
    events += ["d start", "a start", "c complete"]
    log = read_events(tmp_path, *events, lifecycle=lifecycle)
    assert get_traces(log) == {"1": list(expected)}
    assert len(log.source.set_aside) == len(events) - len(expected)


def test_unknown_transition_is_a_separate_instance(tmp_path):
    assert get_traces(read_events(tmp_path, "a Queued", "a Waiting", "b complete")) == {"1": ["a", "a", "b"]}


@pytest.mark.parametrize("lifecycle", ["complete", "start"])
@pytest.mark.parametrize(
    "transition",
    [
        *["ate_abort", "PI_ABORT", "withdraw", "autoskip", "manualskip", "Cancelled", "aborted"],
        *["Closed.Cancelled", "Closed.Cancelled.Obsolete", "Closed.Completed.Failed", "Completed.Failed"],
    ],
)
def test_aborted_instance_does_not_count(tmp_path, transition, lifecycle):
    events = ["a complete", "b schedule", "b start", f"b {transition}", f"c {transition}", "d complete"]
    log = read_events(tmp_path, *events, lifecycle=lifecycle)
    assert get_traces(log) == {"1": ["a", "d"]}
    assert log.source.rejection_counts == {ABORTED: 4}


@pytest.mark.parametrize("seed", range(20))
def test_instances_count_unless_aborted(tmp_path, seed):
    rng = random.Random(seed)
    instances = {
        ("start", "complete"): True,
        ("complete",): True,
        ("start", "start", "complete", "ate_abort"): True,
        ("Open.Running.InProgress", "Open.Running.Suspended", "Open.Running", "Closed.Completed"): True,
        ("start", "suspend", "resume", "ate_abort"): False,
        ("start", "start", "ate_abort", "ate_abort"): False,
        ("schedule", "withdraw"): False,
        ("Open.Running", "Open.NotRunning.Assigned", "Open.Running", "Closed.Cancelled.Error"): False,
    }
    sequence = [(rng.choice("abc"), rng.choice(list(instances))) for _ in range(15)]
    events = [f"{name} {transition}" for name, transitions in sequence for transition in transitions]
    log = read_events(tmp_path, *events, "z start")
    assert get_traces(log) == {
        "1": [*(name for name, transitions in sequence if instances[transitions]), "z"]
    }


def test_xes_lifecycle_state_counts_once(tmp_path):
    states = ["Open.NotRunning.Assigned", "Open.Running.InProgress", "Closed.Completed"]
    events = [xes_event("a", xes_attribute("lifecycle:state", state)) for state in states]
    log = read_content(tmp_path, xes_document(xes_trace("1", *events)))
    assert list(log.source_rows) == [3]


def test_log_of_only_aborted_events_is_rejected_with_a_fix(tmp_path):
    with pytest.raises(LogError, match=r"aborted or skipped.*lifecycle='all'"):
        read_events(tmp_path, "a start", "a ate_abort")


def test_status_column_is_a_lifecycle_only_if_it_varies_within_cases(tmp_path):
    log = read_events(tmp_path, "a Started", "a Completed", "b Started", "b Cancelled", column="status")
    assert get_traces(log) == {"1": ["a"]}
    log = read_content(
        tmp_path, "case,activity,status\n1,a,Started\n2,a,Completed\n3,a,Cancelled\n3,b,Cancelled\n"
    )
    assert log.event_count == 4
