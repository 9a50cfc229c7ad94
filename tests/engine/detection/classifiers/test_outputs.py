"""Edits, partial results, cancellation and trivial logs."""

from random import Random

import numpy as np
import pytest

import engine
from benchmarks.assessment import assess_log, compute_rates
from benchmarks.assessment_logs import LOG_KINDS, generate_assessment_logs
from engine.detection.classifiers import by_cost
from engine.detection.classifiers.by_cost import run_iterative, run_threshold
from engine.detection.classifiers.output import find_edits
from engine.detection.classifiers.sampling import run_sampling
from engine.detection.detector_output import TraceEdit, repair_trace
from engine.detection.deviation import DeviationKind
from engine.mining.miner_kernel import Miner
from engine.mining.rewrite import Rewrite
from engine.progress import no_progress
from tests.support.mining import create_empty_model, generate_related_traces, merge_traces

DEFAULTS = engine.DetectOptions()
every_classifier = pytest.mark.parametrize("classifier", [run_sampling, run_threshold, run_iterative])


def find_model_edits(model, trace):
    model, codes = model.encode_activities(trace)
    miner = Miner(model.tokens, model.repeatable, codes, np.array([0, len(codes)]), lambda _: None)
    return find_edits(Rewrite.from_merge(miner, model.tokens, 0), codes, model.repeatable)


@pytest.mark.parametrize(
    ("trace", "edits"),
    [
        ("abcde", []),
        ("ade", [TraceEdit(DeviationKind.MISSING, 1, 1, (1, 2))]),
        ("abxcde", [TraceEdit(DeviationKind.UNEXPECTED, 2, 3)]),
        ("abxde", [TraceEdit(DeviationKind.UNEXPECTED, 2, 3, (2,))]),
        ("abcdde", [TraceEdit(DeviationKind.REPEATED, 4, 5)]),
        ("abcdea", [TraceEdit(DeviationKind.REPEATED, 5, 6)]),
        ("aebcd", [TraceEdit(DeviationKind.ORDER, 1, 2, target=5)]),
        ("xabe", [TraceEdit(DeviationKind.MISSING, 3, 3, (2, 3)), TraceEdit(DeviationKind.UNEXPECTED, 0, 1)]),
    ],
)
def test_edits_are_derived_from_the_rewrite(trace, edits):
    assert list(find_model_edits(create_empty_model("abcdex", repeatable="d").merge("abcde"), trace)) == edits


@pytest.mark.parametrize("seed", range(60))
def test_repaired_trace_fits_the_model(seed):
    random = Random(seed)
    traces = generate_related_traces(random, "abcdefg", 16, length=7)
    empty = create_empty_model("abcdefg", random.sample("abcdefg", seed % 8))
    model = merge_traces(traces[: 1 + seed % 6], empty)
    for trace in traces:
        edits = find_model_edits(model, trace)
        path = repair_trace(tuple(model.encode_activities(trace)[1].tolist()), edits)
        assert model.fits([model.activities[activity] for activity, _ in path])
        assert bool(edits) != model.fits(trace)


@every_classifier
def test_deviating_case_is_flagged_with_its_cost_and_edit(classifier):
    log = engine.EventLog.from_traces(["abcd"] * 30 + ["acbd"] * 20 + ["abcxd"])
    output = classifier(log, DEFAULTS, no_progress)
    assert np.flatnonzero(output.flagged).tolist() == [50]
    assert (output.costs[50], output.get_edits(50)) == (3, (TraceEdit(DeviationKind.UNEXPECTED, 3, 4),))
    assert (output.costs[0], output.get_edits(0)) == (0, ())


@every_classifier
@pytest.mark.parametrize("traces", [[], ["abc"], ["abc"] * 5, ["ab" * 5000]])
def test_log_of_at_most_one_variant_has_no_flags(classifier, traces):
    output = classifier(engine.EventLog.from_traces(traces), DEFAULTS, no_progress)
    assert output.flagged.tolist() == [False] * len(traces)


@every_classifier
def test_a_case_of_ten_thousand_events_is_flagged(classifier):
    long_trace = ["a", *Random(0).choices("bcd", k=10_000), "e"]
    log = engine.EventLog.from_traces(["abcde"] * 20 + ["acbde"] * 20 + [long_trace])
    output = classifier(log, DEFAULTS, no_progress)
    assert np.flatnonzero(output.flagged).tolist() == [40]
    assert output.get_edits(40)


def test_iterative_reports_partial_results(monkeypatch):
    monkeypatch.setattr(by_cost, "PARTIAL_INTERVAL_SECONDS", 0)
    log = engine.EventLog.from_traces(["abcd"] * 30 + ["axyzbcd", "abcvd"])
    reports = []
    output = run_iterative(log, DEFAULTS, no_progress, reports.append)
    assert [np.flatnonzero(report.flagged).tolist() for report in reports] == [[30], [30, 31]]
    assert all(report.is_partial for report in reports)
    assert not output.is_partial


@every_classifier
def test_cancelling_ends_the_work_in_the_threads(classifier):
    random = Random(0)
    log = engine.EventLog.from_traces(random.choices("abcdefghijklmnopqrstuvwxyz", k=400) for _ in range(400))
    is_mining = []

    def cancel_while_mining(done, stage):
        is_mining.append(stage != "Drawing samples")
        if sum(is_mining) == 2:
            raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        classifier(log, DEFAULTS, cancel_while_mining)


def test_the_assessment_logs_are_as_the_paper_describes():
    logs = list(generate_assessment_logs(5))
    assert [log.kind for log in logs] == list("ABCDEF") * 5
    for log in logs:
        distinct, copies = LOG_KINDS[log.kind]
        assert [log.traces.count(trace) for trace in log.anomalies] == [copies] * distinct
        assert len(log.traces) == 80 + distinct * copies


def test_sampling_finds_the_assessments_single_anomalies():
    results = [assess_log(log, "sampling", 0) for log in generate_assessment_logs(8) if not log.is_double]
    _, tpr, fpr = compute_rates(results, "single")
    assert tpr >= 0.95
    assert fpr <= 0.055
