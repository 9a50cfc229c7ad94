"""Suggested controls: rules that the log nearly always obeys. They describe habit, not policy."""

from dataclasses import asdict
from itertools import chain, islice, zip_longest

from engine.audit.control_results import Censoring, ControlResult, check_control
from engine.audit.controls import Control
from engine.log.event_log import EventLog
from engine.mining.constraints.base import MIN_CONFIDENCE
from engine.mining.constraints.discovery import MIN_CASE_COUNT, DiscoverySample
from engine.mining.constraints.rules import Rule
from engine.progress import Progress, no_progress

_MAX_PER_RULE = 4
_STAGE = "Looking for controls"


def suggest_controls(
    log: EventLog, censoring: Censoring | None = None, progress: Progress = no_progress
) -> tuple[ControlResult, ...]:
    """Return a few controls for each rule, interleaved by rule. Those with breaches come first."""
    sample, by_rule = DiscoverySample(log), []
    # Segregation of duties leads, as it matters most to auditors.
    for rule in sorted(Rule, key=lambda rule: rule is not Rule.DIFFERENT_PEOPLE):
        progress(0, _STAGE)
        constraints = islice(rule.constraint_type.discover_candidates(sample), _MAX_PER_RULE)
        by_rule.append([Control(rule, **asdict(constraint)) for constraint in constraints])
    candidates = [control for control in chain(*zip_longest(*by_rule)) if control]
    results = []
    for index, control in enumerate(candidates):
        progress(index / len(candidates), _STAGE)
        result = check_control(log, control, censoring)
        count = result.tested_count
        if count >= MIN_CASE_COUNT and 1 - len(result.breaches) / count >= MIN_CONFIDENCE:
            results.append(result)
    return tuple(sorted(results, key=lambda result: not len(result.breaches)))
