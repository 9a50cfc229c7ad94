"""A small synthetic process with choices, concurrent activities and a team for each activity."""

from dataclasses import replace
from random import Random

from engine import DetectOptions, EventLog
from engine.detection.detector_output import repair_trace
from engine.detection.scorers.combined import run_scorers
from engine.log.schema import AttributeColumn
from engine.progress import no_progress


def generate_normal_traces(case_count, seed=0):
    random = Random(seed)
    interleavings = ("de", "de", "ed")
    return [
        "a"
        + random.choice(("b", "b", "B"))
        + "c"
        + random.choice(interleavings)
        + random.choice(("", "fg"))
        + "hi"
        for _ in range(case_count)
    ]


def add_columns(log, **columns):
    added = {name: AttributeColumn.from_values(name, values) for name, values in columns.items()}
    return replace(log, attributes={**log.attributes, **added})


def assign_resources(traces, seed=0):
    """Return a resource for each event: one of three who perform only that activity."""
    random = Random(seed)
    return [f"Clerk {activity}{random.randrange(3)}" for trace in traces for activity in trace]


def score_log(log, **settings):
    if not isinstance(log, EventLog):
        log = EventLog.from_traces(log)
    return run_scorers(log, DetectOptions(**settings), no_progress)


def get_normal_path(log, output, case):
    trace = tuple(log.activity_codes[log.get_event_slice(case)].tolist())
    return "".join(log.activities[activity] for activity, _ in repair_trace(trace, output.get_edits(case)))
