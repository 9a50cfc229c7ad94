import gc
import threading
import weakref
from random import Random

import pytest

import engine
from engine.detection.classifiers.by_cost import run_iterative, run_threshold
from engine.detection.classifiers.sampling import run_sampling
from engine.detection.scorers.combined import run_scorers
from engine.mining.frequent import compute_variant_costs, mine_frequent
from tests.support.deviation import add_columns, assign_resources
from tests.support.mining import generate_related_traces


@pytest.fixture
def disabled_gc():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("disabled_gc")
@pytest.mark.parametrize("run_method", [run_scorers, run_sampling, run_threshold, run_iterative])
def test_log_and_output_are_freed_by_reference_counting(run_method):
    def report_progress(done, stage):
        pass

    traces = generate_related_traces(Random(1), "abcdefg", 150, length=7)
    log = add_columns(engine.EventLog.from_traces(traces), user=assign_resources(traces))
    variants, threads = log.variants, set(threading.enumerate())
    output = run_method(log, engine.DetectOptions(), report_progress)
    assert sum(len(output.get_edits(case)) for case in range(log.case_count)) > 0
    compute_variant_costs(mine_frequent(variants, variants.counts, None, report_progress)[0], variants)
    # A worker thread holds its last task until it exits.
    for thread in set(threading.enumerate()) - threads:
        thread.join()

    callback = weakref.ref(report_progress)
    del report_progress
    assert callback() is None
    references = [weakref.ref(each) for each in (log, log.offsets, variants, variants.codes, output)]
    del log, variants, output
    assert [reference() for reference in references] == [None] * 5
