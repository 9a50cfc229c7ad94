"""The scorer for control flow and categorical attributes, whose models are trained jointly."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats, concatenate_ranges
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.options import DetectOptions
from engine.detection.scorers.attributes.scorer import AttributeScorer
from engine.detection.scorers.attributes.selection import select_attributes
from engine.detection.scorers.control_flow.edit_operations import EditOperation
from engine.detection.scorers.control_flow.edits import EditFinder
from engine.detection.scorers.control_flow.repair_search import Repairs
from engine.detection.scorers.control_flow.scorer import ControlFlowScorer, compute_odds_threshold
from engine.detection.scorers.protocol import ScorerOutput
from engine.executor import Executor
from engine.log.event_log import EventLog
from engine.progress import scale_progress

ROUNDS = 3
RECURRING_EXPONENT = 0.3
"""A deviation that several cases have may be legitimate, so its log odds are scaled by this."""
STAGE = "Comparing each case with the others"


def score_traces(log: EventLog, options: DetectOptions, executor: Executor) -> ScorerOutput:
    names = options.attributes
    if names is None:
        exclusions = select_attributes(log, scale_progress(executor.report_progress, 0, 0.05))
        names = tuple(name for name, reason in exclusions.items() if not reason)

    def create_reporter(index: int) -> Callable[[float], None]:
        return lambda done: executor.report_progress(0.15 + 0.85 * (index + done) / (ROUNDS + 1), STAGE)

    executor.report_progress(0.05, STAGE)
    variants = executor.run_task(lambda: log.variants)
    flow, values = ControlFlowScorer(variants, executor), AttributeScorer(log, names, executor)
    for index in range(ROUNDS):
        repairs = flow.search_variants(index == ROUNDS - 1, create_reporter(index))
        values.update_estimates(flow.normal_probs[variants.variant_of_case], executor)
        executor.run_task(flow.update_estimates, _compute_insertion_evidence(log, repairs, values))
    variant_odds = np.maximum(flow.odds, _temper_odds(flow.compute_group_odds(create_reporter(ROUNDS))))
    value_odds = np.maximum(values.odds, _temper_odds(executor.run_task(values.compute_violation_odds)))
    odds = variant_odds[variants.variant_of_case] + value_odds
    threshold = compute_odds_threshold(odds, np.ones(len(odds)), flow.max_flagged_fraction)
    finder = EditFinder(variants, flow.models)

    def get_edits(case: int) -> tuple[TraceEdit, ...]:
        variant = int(variants.variant_of_case[case])
        by_flow, by_value = float(variant_odds[variant] / threshold), float(value_odds[case] / threshold)
        edits = finder.get_edits(variant, by_flow > 1) if by_flow > min(by_value, 1) else ()
        if by_value <= (1 if edits else by_flow):
            return edits
        return edits + tuple(edit for edit in values.find_edits(case) if not _is_affected(edit.start, edits))

    return ScorerOutput(odds / threshold, get_edits, names)


def _compute_insertion_evidence(log: EventLog, repairs: Repairs, values: AttributeScorer) -> Floats:
    """Return each rare variant's likelihood ratio from the values of the events that its repair deletes."""
    variants = log.variants
    is_selected = (repairs.operation == EditOperation.INSERT) & (variants.counts < 4)
    cases = np.flatnonzero(is_selected[variants.variant_of_case])
    variant = variants.variant_of_case[cases]
    sizes = (repairs.stop - repairs.start)[variant]
    events = concatenate_ranges(log.offsets[cases] + repairs.start[variant], sizes)
    evidence = np.log(values.compute_insertion_ratios(events))
    return np.exp(np.bincount(np.repeat(variant, sizes), evidence, len(variants)) / variants.counts)


def _temper_odds(odds: Floats) -> Floats:
    return np.minimum(odds, odds**RECURRING_EXPONENT)


def _is_affected(position: int, edits: tuple[TraceEdit, ...]) -> bool:
    """Return whether one of ``edits`` involves the event at ``position`` or changes its predecessor."""
    return any(
        edit.start <= position <= edit.stop or (edit.kind is DeviationKind.ORDER and position == edit.target)
        for edit in edits
    )
