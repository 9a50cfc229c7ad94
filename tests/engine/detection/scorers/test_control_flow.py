from random import Random

import numpy as np
import pytest

from benchmarks.assessment_logs import generate_assessment_logs
from engine import Cancelled, DetectOptions, EventLog
from engine.detection.deviation import DeviationKind
from engine.detection.scorers.combined import run_scorers
from engine.detection.scorers.control_flow import feature_index
from tests.support.deviation import generate_normal_traces, get_normal_path, score_log

NORMAL = generate_normal_traces(3000)


@pytest.mark.parametrize(
    ("trace", "kinds", "path"),
    [
        ("abdehi", [DeviationKind.MISSING], "abcdehi"),
        ("abcdefg", [DeviationKind.MISSING], "abcdefghi"),
        ("abcdexhi", [DeviationKind.UNEXPECTED], "abcdehi"),
        ("abxdehi", [DeviationKind.UNEXPECTED], "abcdehi"),
        ("abcdehihi", [DeviationKind.REPEATED], "abcdehi"),
        ("ahbcdei", [DeviationKind.ORDER], "abcdehi"),
        ("ibcdeha", [DeviationKind.ORDER, DeviationKind.ORDER], "abcdehi"),
        ("axbcdefghii", [DeviationKind.REPEATED, DeviationKind.UNEXPECTED], "abcdefghi"),
    ],
)
def test_deviation_is_flagged_and_repaired(trace, kinds, path):
    log = EventLog.from_traces([trace, *NORMAL])
    output = score_log(log)
    assert np.flatnonzero(output.flagged).tolist() == [0]
    assert sorted(edit.kind for edit in output.get_edits(0)) == kinds
    assert get_normal_path(log, output, 0) == path


def test_clean_log_has_no_flags():
    output = score_log(NORMAL)
    assert not output.flagged.any()
    assert output.get_edits(int(np.argmin(output.scores))) == ()


@pytest.mark.parametrize("unusual", ["axyd", "abxycd", "abcxd", "abd", "dcba", "x"])
def test_one_deviating_case_in_a_hundred_is_flagged(unusual):
    log = EventLog.from_traces([unusual] + ["abcd"] * 99)
    output = score_log(log)
    assert np.flatnonzero(output.flagged).tolist() == [0]
    assert get_normal_path(log, output, 0) == "abcd"


@pytest.mark.parametrize("bases", [["abcdehi"] * 12, NORMAL[:12]], ids=["one variant", "many variants"])
def test_recurring_deviation_is_not_learnt_as_normal(bases):
    output = score_log([base.replace("c", "") for base in bases] + NORMAL)
    assert np.flatnonzero(output.flagged).tolist() == list(range(12))


def test_frequent_deviations_are_flagged_and_repaired_to_normal_traces():
    random, normal = Random(1), set(NORMAL)
    traces = []
    for trace in NORMAL:
        activities = list(trace)
        if random.random() < 0.35:
            position = random.randrange(len(activities))
            activity = activities.pop(position)
            for index in random.choice([[], [position, position], [random.randrange(len(activities))]]):
                activities.insert(index, activity)
        traces.append("".join(activities))
    log = EventLog.from_traces(traces)
    output, deviating = score_log(log), np.array([trace not in normal for trace in traces])
    assert output.flagged[deviating].mean() > 0.9
    assert not output.flagged[~deviating].any()
    assert {get_normal_path(log, output, case) for case in np.flatnonzero(output.flagged).tolist()} <= normal


def test_optional_repeated_activities_are_not_flagged():
    random = Random(2)

    def draw_activities(activities):
        return random.choice(activities) + draw_activities(activities) if random.random() < 0.35 else ""

    traces = [f"a{draw_activities('vwxyz')}bc{draw_activities('de')}fg" for _ in range(30_000)]
    assert score_log(traces).flagged.mean() < 0.002


def test_unseen_interleaving_of_concurrent_activities_is_not_flagged():
    orders = ["abcdz", "acbdz", "acdbz", "abdcz", "adbcz"]
    assert not score_log(["adcbz"] + orders * 16).flagged.any()


def test_small_separate_processes_are_each_normal():
    traces = [[f"{process}.{activity}" for activity in range(6)] for process in range(200)] * 20
    output = score_log([traces[0][:2] + traces[0][3:], *traces])
    assert np.flatnonzero(output.flagged).tolist() == [0]


def test_length_alone_is_not_unusual():
    traces = ["s" + "abc" * (1 + case % 5) + "e" for case in range(300)]
    assert not score_log(["s" + "abc" * 3333 + "e", *traces]).flagged.any()


def test_unstructured_log_has_few_flags():
    random = Random(3)
    assert score_log([random.choices("abcdefghijkl", k=8) for _ in range(300)]).flagged.mean() < 0.2


def test_accuracy_on_the_assessment_logs():
    true_positives, false_positives = [], []
    for log in generate_assessment_logs(25):
        flagged = dict(zip(log.traces, score_log(log.traces).flagged, strict=True))
        true_positives += [flagged.pop(trace) for trace in log.anomalies]
        false_positives += flagged.values()
    assert np.mean(true_positives) >= 0.95
    assert np.mean(false_positives) <= 0.055


@pytest.mark.parametrize("traces", [[], ["a"], ["abc"], ["abc"] * 50, ["ab", "ba"]])
def test_trivial_logs_have_no_flags(traces):
    output = score_log(traces)
    assert output.flagged.tolist() == [False] * len(traces)
    assert np.isfinite(output.scores).all()


def test_scores_do_not_depend_on_the_order_of_cases():
    traces = ["abdehi", "ahbcdei", "abcdehihi", *NORMAL[:500]]
    assert score_log(traces).scores.tolist() == score_log(traces[::-1]).scores[::-1].tolist()


def test_all_cases_are_scored_when_training_is_subsampled(monkeypatch):
    monkeypatch.setattr(feature_index, "MAX_TRAINING_EVENTS", 160)
    unusual = [trace[:k] + "x" + trace[k:] for trace in ("abcdehi", "aBcedhi") for k in range(7)]
    assert np.flatnonzero(score_log(unusual + NORMAL).flagged).tolist() == list(range(len(unusual)))


def test_scoring_can_be_cancelled():
    def cancel_later(done, stage):
        if done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_scorers(EventLog.from_traces(NORMAL), DetectOptions(), cancel_later)


@pytest.mark.parametrize("length", [3, 100, 10_000])
def test_case_of_only_unseen_activities_is_flagged(length):
    output = score_log([[f"x{activity}" for activity in range(length)]] + ["abcd"] * 50)
    assert np.flatnonzero(output.flagged).tolist() == [0]
    assert output.get_edits(0)
