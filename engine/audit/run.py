"""One audit: scope, then detection, then control tests."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints, Mask
from engine.audit.control_results import Censoring, ControlResult, check_control
from engine.audit.filtering import FilterResult, Population, apply_scope
from engine.audit.plan import Plan
from engine.detection.detect import detect
from engine.detection.deviation import Deviations, Pattern, build_deviation_table
from engine.detection.options import DetectOptions
from engine.detection.result import Result
from engine.log.data_checks import DataCheck, check_data
from engine.log.event_log import EventLog
from engine.progress import Progress, no_progress, scale_progress

_EXPLANATION_BATCH_SIZE = 20_000


@dataclass(frozen=True, eq=False)
class Audit:
    """Cases are indices into ``result.log``, the log in scope."""

    log: EventLog
    """Unfiltered."""
    plan: Plan
    filter_results: tuple[FilterResult, ...]
    result: Result
    controls: tuple[ControlResult, ...]
    _cached_ranks: list[Floats] = field(default_factory=list, init=False, repr=False)

    @cached_property
    def data_checks(self) -> tuple[DataCheck, ...]:
        return check_data(self.log)

    @cached_property
    def in_breach(self) -> Mask:
        no_cases = np.zeros(self.result.log.case_count, bool)
        return np.logical_or.reduce([no_cases, *(control.in_breach for control in self.controls)])

    @cached_property
    def is_finding(self) -> Mask:
        return self.result.flagged | self.in_breach

    @cached_property
    def deviation_records(self) -> tuple[Deviations, ...]:
        """The records of each distinct control, then those of the detection method."""
        distinct = {result.control.deviation_key: result for result in self.controls}.values()
        breaches = (result.build_deviations(self.result.scores) for result in distinct)
        return (*breaches, self.result.deviation_records)

    @cached_property
    def deviations(self) -> pd.DataFrame:
        """``Result.deviations``, preceded by a row for each breach."""
        return build_deviation_table(self.result.log, self.deviation_records)

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        return tuple(pattern for records in self.deviation_records for pattern in records.patterns)

    def build_case_table(self, cases: Ints) -> pd.DataFrame:
        """Return the result's rows for ``cases``, with the column ``breaches``."""
        return self.result.build_case_table(cases).assign(breaches=self.explain_breaches(cases).array)

    def explain_breaches(self, cases: Ints) -> pd.Series[str]:
        """Return for each case a sentence on each control that it breaches, or ""."""
        cases = np.asarray(cases, np.int64)
        texts = pd.Series("", index=range(len(cases)), dtype="str")
        for result in self.controls:
            if len(rows := np.flatnonzero(result.in_breach[cases])):
                name = f"{result.control.name}: " if result.control.name else ""
                sentences = pd.array(result.explain_breaches(cases[rows]), dtype="str")
                addition = (name + pd.Series(sentences, rows)).reindex(texts.index)
                texts = (texts + " " + addition).str.lstrip().fillna(texts)
        return texts

    def explain_cases(self, cases: Ints) -> pd.Series[str]:
        """Return for each case its breaches and why it is flagged, or ""."""
        reasons = pd.Series(self.result.get_reasons(cases))
        return (self.explain_breaches(cases) + " " + reasons).str.strip(" ") if self.controls else reasons

    def rank_explanations(self, progress: Progress = no_progress) -> Floats:
        """Return numbers that sort all cases as their explanations do. NaN for a case without one."""
        if not self._cached_ranks:
            cases = np.flatnonzero(self.is_finding)
            batches = np.array_split(cases, len(cases) // _EXPLANATION_BATCH_SIZE + 1)
            texts = []
            for index, batch in enumerate(batches):
                progress(index / len(batches), "Sorting")
                texts.append(self.explain_cases(batch))
            ranks = np.full(len(self.is_finding), np.nan)
            ranks[cases] = pd.factorize(pd.concat(texts), sort=True)[0]
            self._cached_ranks.append(ranks)
        return self._cached_ranks[0]


def run_audit(
    log: EventLog,
    plan: Plan,
    progress: Progress = no_progress,
    on_partial: Callable[[Audit], None] | None = None,
    previous: Audit | None = None,
) -> Audit:
    """Execute ``plan``, reusing each stage of ``previous`` whose inputs are unchanged.

    Raise ``SettingsError`` if a filter cannot be applied or leaves no cases.
    """
    if previous is not None and previous.log is not log:
        previous = None
    evaluations = {result.control: result.evaluation for result in previous.controls} if previous else {}
    if previous is not None and previous.plan.scope == plan.scope:
        population = Population(previous.result.log, previous.filter_results)
        result = _reuse_result(previous.result, plan.detection)
    else:
        population, result = apply_scope(log, plan.scope, scale_progress(progress, 0, 0.05)), None
        population.require_usable()

    def check_controls(result: Result, control_progress: Progress = no_progress) -> Audit:
        controls = []
        for index, control in enumerate(plan.controls):
            control_progress(index / len(plan.controls), "Testing controls")
            controls.append(
                check_control(result.log, control, get_censoring(result), evaluations.get(control))
            )
            evaluations[control] = controls[-1].evaluation
        return Audit(log, plan, population.filter_results, result, tuple(controls))

    detect_progress = scale_progress(progress, 0.05, 0.95)
    if result is None:
        callback = None if on_partial is None else lambda partial: on_partial(check_controls(partial))
        result = detect(population.log, options=plan.detection, progress=detect_progress, on_partial=callback)
    return check_controls(result.compute_details(detect_progress), scale_progress(progress, 0.95, 1))


def _reuse_result(result: Result, options: DetectOptions) -> Result | None:
    """Return ``result`` under ``options``, or ``None`` if they need a new run."""
    reusable_options = replace(result.options, cutoff=options.cutoff, coverage=options.coverage)
    if result.is_partial or reusable_options != options:
        return None
    return result if result.options == options else replace(result, options=options)


def get_censoring(result: Result) -> Censoring | None:
    """Return the incomplete cases, or ``None`` if they are judged like any other."""
    if not result.options.spare_incomplete:
        return None
    return Censoring(result.is_left_censored, result.is_right_censored)
