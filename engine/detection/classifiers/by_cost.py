"""Threshold and Iterative: flag variants by their inclusion cost in a model of the other variants."""

from time import monotonic

import numpy as np

from engine.arrays import Ints, Mask
from engine.detection.classifiers.leave_one_out import LeaveOneOut
from engine.detection.classifiers.output import build_output
from engine.detection.detector_output import DetectorOutput, OnPartial
from engine.detection.options import DetectOptions
from engine.log.event_log import EventLog
from engine.mining.model import find_repeatable_activities
from engine.mining.rewrite import Rewrite
from engine.progress import Progress

STAGE = "Comparing each variant with the rest"
PARTIAL_INTERVAL_SECONDS = 0.5
"""The minimum time between two partial results of Iterative."""


def run_threshold(
    log: EventLog, options: DetectOptions, progress: Progress, on_partial: OnPartial = None
) -> DetectorOutput:
    """Figure 6: flag each infrequent variant whose cost in a model of all others exceeds ``cost_limit``."""
    repeatable, candidates, tester = _prepare_candidates(log, options)
    rewrites = tester.find_rewrites(candidates, lambda done: progress(done, STAGE))
    flagged = [variant for variant, rewrite in rewrites.items() if rewrite.cost > options.cost_limit]
    return build_output(log.variants, repeatable, rewrites, flagged)


def run_iterative(
    log: EventLog, options: DetectOptions, progress: Progress, on_partial: OnPartial = None
) -> DetectorOutput:
    """Figure 5: flag and remove the costliest infrequent variant, until none exceeds ``cost_limit``.

    In a tie, the rarest variant is removed first. A flagged variant keeps its cost at removal.
    """
    repeatable, candidates, tester = _prepare_candidates(log, options)
    flagged: dict[int, Rewrite] = {}
    done, next_report = 0.0, 0.0

    def report_progress(fraction: float) -> None:
        progress(done, f"{STAGE}: {len(flagged):,} flagged so far")

    while True:
        rewrites = tester.find_rewrites(candidates, report_progress)
        costs = {variant: rewrite.cost for variant, rewrite in rewrites.items()}
        excessive = [(cost, variant) for variant, cost in costs.items() if cost > options.cost_limit]
        if not excessive:
            return build_output(log.variants, repeatable, rewrites | flagged, flagged)
        _, costliest = max(excessive)
        flagged[costliest] = rewrites[costliest]
        candidates = candidates[candidates != costliest]
        done = max(done, len(flagged) / (len(flagged) + len(excessive)))
        if on_partial and monotonic() >= next_report:
            on_partial(build_output(log.variants, repeatable, rewrites | flagged, flagged, is_partial=True))
            next_report = monotonic() + PARTIAL_INTERVAL_SECONDS


def _prepare_candidates(log: EventLog, options: DetectOptions) -> tuple[Mask, Ints, LeaveOneOut]:
    """Return the repeatable activities, the infrequent variants and their leave-one-out tester."""
    variants = log.variants
    repeatable = find_repeatable_activities(variants, variants.counts)
    frequent_count = int(np.count_nonzero(variants.counts / max(log.case_count, 1) >= options.frequent_share))
    candidates = np.arange(frequent_count, len(variants), dtype=np.int64)
    return repeatable, candidates, LeaveOneOut(variants, repeatable, frequent_count)
