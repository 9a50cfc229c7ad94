"""The entry point of detection."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engine.detection.case_scores import CaseScores, score_cases
from engine.detection.options import DetectOptions
from engine.detection.result import Result
from engine.log.event_log import EventLog
from engine.progress import Progress, no_progress, scale_progress


def detect(
    log: EventLog,
    method: str | None = None,
    *,
    options: DetectOptions | None = None,
    progress: Progress = no_progress,
    on_partial: Callable[[Result], None] | None = None,
    **settings: Any,
) -> Result:
    """Find the cases that depart from how the process normally runs.

    ``method`` and ``settings`` replace the fields of ``options`` with the same names. The Iterative method
    passes its intermediate results to ``on_partial``.

    >>> log = EventLog.from_traces(["abcd"] * 99 + ["abd"])
    >>> detect(log).get_reason(99)
    'c is missing before d; 99 of 100 cases with d have it first'
    """
    if method is not None:
        settings["method"] = method
    resolved = replace(options or DetectOptions(), **settings)

    def report_partial(case_scores: CaseScores) -> None:
        if on_partial:
            on_partial(Result(log, resolved, case_scores))

    stage = scale_progress(progress, 0, 0.85)
    case_scores = score_cases(log, resolved, stage, report_partial if on_partial else None)
    return Result(log, resolved, case_scores).compute_details(scale_progress(progress, 0.85, 1))
