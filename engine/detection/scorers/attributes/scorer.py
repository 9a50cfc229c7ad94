"""Estimates the odds that each case has an unusual resource or other attribute value."""

from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.scorers.attributes.value_model import ValueModel, ValueRatios
from engine.executor import Executor
from engine.log.event_log import EventLog

MAX_COVARIATES = 3
BATCH_EVENTS = 500_000
PRIOR_CASES, PRIOR_DEVIATION_RATE, MAX_DEVIATION_RATE = 40, 0.1, 0.2
MIN_FURTHER_ODDS = 10
"""The odds, given one deviating value in a case, that each further value needs to be reported."""


class AttributeScorer:
    def __init__(self, log: EventLog, names: tuple[str, ...], executor: Executor) -> None:
        self._log = log
        # A value depends on coarser attributes only. Otherwise two deviating values would explain each other.
        order = sorted(names, key=lambda name: (len(log.attributes[name].categories), name))
        covariates = {name: order[: order.index(name)][-MAX_COVARIATES:] for name in order}
        self._models = list(executor.map_tasks(lambda name: ValueModel(log, name, covariates[name]), order))
        self._fits: list[ValueRatios] = []
        self.odds = np.zeros(log.case_count)
        matches = [model for model in self._models if model.name == log.read_options.person]
        self._resource_model = next(iter(matches or self._models[-1:]), None)

    def update_estimates(self, normal_probs: Floats, executor: Executor) -> None:
        """Run one round. ``normal_probs`` has each case's probability of a normal control flow."""
        if not self._models:
            return
        weights, is_first = normal_probs / (1 + self.odds), not self._fits
        self._fits = list(executor.map_tasks(lambda model: model.fit_ratios(weights, is_first), self._models))
        starts = np.flatnonzero(np.diff(self._log.offsets[:-1] // BATCH_EVENTS, prepend=-1)).tolist()
        batches = [slice(*bounds) for bounds in pairwise([*starts, self._log.case_count])]
        ratios = np.concatenate(list(executor.map_tasks(self._compute_case_ratios, batches)))
        stride = len(ratios) // 100_000 + 1
        rate, sample, weights = 0.02, ratios[::stride], normal_probs[::stride]
        for _ in range(15):
            deviating = (weights - weights / (1 + sample * rate / (1 - rate))).sum()
            rate = (deviating + PRIOR_CASES * PRIOR_DEVIATION_RATE) / (weights.sum() + PRIOR_CASES)
            rate = min(rate, MAX_DEVIATION_RATE)
        self.odds = ratios * rate / (1 - rate)

    def compute_violation_odds(self) -> Floats:
        """Return each case's odds that a resource performed a restricted activity outside its role."""
        if self._resource_model is None:
            return np.zeros(self._log.case_count)
        return self._resource_model.compute_case_violation_odds()

    def _compute_case_ratios(self, cases: slice) -> Floats:
        """Return P(case given at least one changed value) / P(case given none)."""
        offsets, lengths = self._log.offsets[cases.start : cases.stop + 1], self._log.case_lengths[cases]
        ratios = np.zeros(offsets[-1] - offsets[0])
        # The attributes are averaged, so one that duplicates another adds no evidence.
        for model, fit in zip(self._models, self._fits, strict=True):
            model.add_ratios(fit, cases, ratios)
        ratios /= np.repeat(lengths * len(self._models), lengths)
        evidence = np.add.reduceat(np.log1p(ratios), offsets[:-1] - offsets[0])
        return np.expm1(np.minimum(evidence, 200)) / np.expm1(lengths * np.log1p(1 / lengths))

    def compute_insertion_ratios(self, events: Ints) -> Floats:
        """Return the likelihood ratio that each of ``events`` was inserted, from its values alone."""
        if not self._models:
            return np.ones(len(events))
        pairs = zip(self._models, self._fits, strict=True)
        return 0.5 + 0.5 * np.mean([model.get_insertion_ratios(fit, events) for model, fit in pairs], axis=0)

    def find_edits(self, case: int) -> list[TraceEdit]:
        """Return the most probable value deviation of ``case``, then others above ``MIN_FURTHER_ODDS``."""
        length = int(self._log.case_lengths[case])
        ratios = np.zeros((len(self._models), length))
        for model, fit, row in zip(self._models, self._fits, ratios, strict=True):
            model.add_ratios(fit, slice(case, case + 1), row)
            row /= length * len(self._models)
            if model is self._resource_model:
                row += 2 * MIN_FURTHER_ODDS * (model.get_violation_odds(self._log.get_event_slice(case)) > 1)
        odds = ratios.sum(axis=0)
        count = max(int(np.count_nonzero(odds > MIN_FURTHER_ODDS)), int(odds.any()))
        return [
            TraceEdit(DeviationKind.VALUE, k, k + 1, attribute=self._models[ratios[:, k].argmax()].name)
            for k in np.argsort(-odds, kind="stable")[:count].tolist()
        ]
