"""Lists the scorers of the Deviation method, and adds their odds."""

import numpy as np

from engine.detection.detector_output import DetectorOutput, OnPartial, TraceEdit
from engine.detection.options import DetectOptions
from engine.detection.scorers.protocol import Scorer
from engine.detection.scorers.traces import score_traces
from engine.executor import Executor
from engine.log.event_log import EventLog
from engine.progress import Progress, scale_progress

SCORERS: tuple[Scorer, ...] = (score_traces,)


def run_scorers(
    log: EventLog, options: DetectOptions, progress: Progress, on_partial: OnPartial = None
) -> DetectorOutput:
    """Score each case by the log of its total odds. The method has no partial results."""
    outputs = []
    for index, scorer in enumerate(SCORERS if log.case_count else ()):
        with Executor(scale_progress(progress, index / len(SCORERS), (index + 1) / len(SCORERS))) as executor:
            outputs.append(scorer(log, options, executor))

    def get_edits(case: int) -> tuple[TraceEdit, ...]:
        """Return the edits of the scorer with the highest odds, then of the others with odds above 1."""
        first, *others = sorted(outputs, key=lambda output: -output.odds[case])
        selected = [first, *(output for output in others if output.odds[case] > 1)]
        return tuple(edit for output in selected for edit in output.get_edits(case))

    scores = np.log(np.maximum(sum((output.odds for output in outputs), np.zeros(log.case_count)), 1e-9))
    attributes = tuple(dict.fromkeys(name for output in outputs for name in output.attributes))
    return DetectorOutput(scores, scores > options.cutoff, get_edits, attributes=attributes)
