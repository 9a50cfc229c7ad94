"""Estimates the odds that each variant deviates, with the edit rates, by expectation-maximisation."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Codes, Floats, Ints, Mask
from engine.detection.scorers.control_flow.concurrency import ConcurrencyModel
from engine.detection.scorers.control_flow.edit_operations import (
    DEFAULT_RATES,
    OPERATION_OF_CLASS,
    EditOperation,
    EditPriors,
    compute_edit_priors,
)
from engine.detection.scorers.control_flow.feature_index import FeatureIndex
from engine.detection.scorers.control_flow.recurrence import MAX_RECURRING_FRACTION, RecurrenceModel
from engine.detection.scorers.control_flow.repair_search import (
    FoldModels,
    Repairs,
    count_activity_events,
    fit_folds,
    search_repairs,
)
from engine.detection.scorers.control_flow.sequence_model import compute_training_weights
from engine.executor import Executor
from engine.log.variants import Variants

# Priors as pseudo-counts, which matter in small logs only.
PRIOR_CASES, PRIOR_DEVIATION_RATE = 40, 0.4
PRIOR_DEVIATIONS, PRIOR_RECURRENCE_RATE = 10, 0.3
"""Deviating cases, and the fraction of them that starts a recurring deviation."""
PRIOR_EDITS, PRIOR_INSERTIONS = 20, 10
"""Edits at the default rates, and inserted events with uniform activities."""

INITIAL_DEVIATION_RATE, MAX_DEVIATION_RATE = 0.3, 0.5
"""The rate starts high, because a deviation that the model has learnt as normal stays normal."""
ITERATIONS, INITIAL_TOLERANCE = 10, 8
"""Iterations in each round. The first allows deviations to be this many times as frequent as estimated."""
SECOND_EDIT_ODDS = 0.2
MAX_REVERSED_FRACTION = 0.3
"""At most this fraction of the deviating cases reverses any one pair of activities."""
TRAINING_TOLERANCE = 3
"""A recurring variant gets a low training weight if deviations this many times as frequent explain it."""
INSERTION_PENALTY = 5
"""An activity that can occur anywhere resembles an inserted one, so its training weight is reduced."""
GROUP_PRIOR_ODDS, MIN_GROUP_GAIN = 0.008, 3.0
"""The odds of a recurring deviation that spans several variants, and the gain that their repairs need."""
CLEAR_RATIO = 150
"""A case with a likelihood ratio above this deviates clearly."""
MAX_RESIDUAL_RATIO = 10
"""A repaired trace with a higher likelihood ratio is still far from normal."""
UNREPAIRED_FRACTIONS, MAX_FLAGGED_FRACTIONS = (0.08, 0.18), (MAX_DEVIATION_RATE, 0.08)
"""As the fraction of such cases rises, the process is unstructured, and fewer cases may be flagged."""


class ControlFlowScorer:
    """In each round, call ``search_variants`` and then ``update_estimates``."""

    def __init__(self, variants: Variants, executor: Executor) -> None:
        self._variants, self._executor = variants, executor
        concurrency = executor.submit_task(ConcurrencyModel, variants)
        self._index = executor.run_task(FeatureIndex, variants)
        self._concurrency = executor.wait_for(concurrency)
        self._recurrence = RecurrenceModel(variants.counts)
        self._cases = variants.counts * self._index.sample_weights
        activity_count = len(variants.activities)
        self._priors = compute_edit_priors(DEFAULT_RATES, np.full(activity_count, 1 / activity_count))
        self._deviation_rate, self._recurrence_rate = INITIAL_DEVIATION_RATE, PRIOR_RECURRENCE_RATE
        # A small log has too few cases to correct a high initial tolerance.
        self._initial_tolerance = INITIAL_TOLERANCE ** (self._cases.sum() / (self._cases.sum() + 300))
        self.normal_probs = variants.counts / (variants.counts + 0.3)
        """By variant: the probability of being normal, which is its training weight."""
        self._normal_prefixes = np.zeros(len(variants), np.int32)

    def search_variants(self, include_all: bool, report: Callable[[float], None]) -> Repairs:
        """Fit the models and search for repairs: of the training variants only, unless ``include_all``."""
        is_rare = self._variants.counts <= 2 * self._recurrence.recurrence_limit
        self.models = self._fit_folds(np.maximum(np.cumsum(is_rare) - 1, 0), is_rare, self._priors)
        selected = (self._cases > 0) | include_all
        self._repairs = search_repairs(self._variants, selected, self.models, self._executor, report)
        return self._repairs

    def _fit_folds(self, groups: Ints, held_out: Mask, priors: EditPriors) -> FoldModels:
        counts = self._variants.counts
        training = compute_training_weights(self._index, counts, self.normal_probs, self._normal_prefixes)
        return fit_folds(self._variants, training, groups, held_out, priors, self._executor)

    def update_estimates(self, evidence: Floats) -> None:
        """Estimate the rates and the odds jointly. ``evidence`` multiplies each variant's ratio."""
        repairs, counts, rates = self._repairs, self._variants.counts, self._priors.rates
        factor = evidence * (1 + SECOND_EDIT_ODDS * repairs.residual_ratios) * self._get_discounts(repairs)
        for iteration in range(ITERATIONS):
            ratio = factor * _dot_rows(repairs.ratios, rates) + 1e-4
            tolerance = self._initial_tolerance ** (_compute_diversity(rates) * (1 - iteration / ITERATIONS))
            odds, recurring = self._compute_odds(ratio, tolerance)
            deviating = self._cases * odds / (1 + odds)
            total = deviating.sum()
            rate = (total + PRIOR_CASES * PRIOR_DEVIATION_RATE) / (counts.sum() + PRIOR_CASES)
            self._deviation_rate = min(rate, MAX_DEVIATION_RATE)
            origins = (deviating * recurring / counts).sum() + PRIOR_DEVIATIONS * PRIOR_RECURRENCE_RATE
            self._recurrence_rate = min(origins / (total + PRIOR_DEVIATIONS), 0.5)
            # The cases of a recurring deviation are not independent.
            edits = deviating * (1 - recurring + recurring / np.sqrt(counts))
            rates = rates * _dot_rows(repairs.ratios.T, edits * factor / ratio) + PRIOR_EDITS * DEFAULT_RATES
            rates /= rates.sum()
        self._priors = compute_edit_priors(rates, self._estimate_insertion_rates(deviating * (1 - recurring)))

        ratio = factor * _dot_rows(repairs.ratios, rates) + 1e-4
        odds = self._compute_odds(ratio, 1)[0]
        self.max_flagged_fraction = self._compute_flag_limit(rates, factor, odds)
        self._threshold = compute_odds_threshold(odds, self._cases, self.max_flagged_fraction)
        self.odds = odds / self._threshold
        insertion_rates = rates * (OPERATION_OF_CLASS == EditOperation.INSERT)
        inserted = factor * _dot_rows(repairs.ratios, insertion_rates) / ratio
        training_odds = self._compute_odds(ratio, TRAINING_TOLERANCE ** _compute_diversity(rates))[0]
        training_odds = training_odds / self._threshold * (1 + INSERTION_PENALTY * inserted)
        # If most variants are unique, most unusual ones are normal too, so their weight has a lower bound.
        unique = (counts == 1) * np.count_nonzero(counts == 1) / counts.sum()
        self.normal_probs = np.maximum(1 / (1 + training_odds), unique * (1 - inserted.clip(0, 1)) ** 2)
        is_repaired = (repairs.residual_ratios < MAX_RESIDUAL_RATIO) & (repairs.operation >= 0)
        self._normal_prefixes = repairs.start * is_repaired

    def _compute_odds(self, ratio: Floats, tolerance: float) -> tuple[Floats, Floats]:
        odds = ratio * self._deviation_rate / (1 - self._deviation_rate)
        expected = self._repairs.expected_counts
        return self._recurrence.compute_odds(odds, odds * self._recurrence_rate, expected, tolerance)

    def _compute_flag_limit(self, rates: Floats, factor: Floats, odds: Floats) -> float:
        """Return the maximum flagged fraction: high only if single repairs suffice and many are clear."""
        unrepaired = np.average(self._repairs.residual_ratios > MAX_RESIDUAL_RATIO, weights=self._cases)
        ratio = factor * _dot_rows(self._repairs.ratios, rates * (OPERATION_OF_CLASS != EditOperation.NOISE))
        is_recurring = (self._variants.counts > 2) & (odds > 1)
        clear = np.average((ratio > CLEAR_RATIO) | is_recurring, weights=self._cases)
        unclear = min(0.02 + 8 / self._cases.sum(), MAX_FLAGGED_FRACTIONS[1])
        limit = np.interp(unrepaired, UNREPAIRED_FRACTIONS, MAX_FLAGGED_FRACTIONS)
        return float(min(limit, unclear + 3 * clear))

    def _get_discounts(self, repairs: Repairs) -> Floats:
        noise_level = max(MAX_REVERSED_FRACTION * self._deviation_rate, MAX_RECURRING_FRACTION)
        return self._concurrency.compute_discounts(repairs, noise_level)

    def _estimate_insertion_rates(self, weights: Floats) -> Floats:
        """Return P(activity given insertion), smoothed towards uniform."""
        size = len(self._variants.activities)
        weights = weights * (self._repairs.operation == EditOperation.INSERT)
        # One is subtracted so that a case is not its own evidence.
        counts = np.maximum(np.bincount(self._get_activities(self._repairs.start), weights, size) - 1, 0)
        return 0.7 * (counts + PRIOR_INSERTIONS / size) / (counts.sum() + PRIOR_INSERTIONS) + 0.3 / size

    def _get_activities(self, positions: Codes) -> Codes:
        offsets = self._variants.offsets
        return self._variants.codes[np.clip(offsets[:-1] + positions, offsets[:-1], offsets[1:] - 1)]

    def compute_group_odds(self, report: Callable[[float], None]) -> Floats:
        """Return each variant's odds when the few others that need the same repair are held out with it."""
        repairs, counts, operation = self._repairs, self._variants.counts, self._repairs.operation
        is_tail_shorter = repairs.stop - repairs.split < repairs.split - repairs.start
        position = np.where((operation == EditOperation.MOVE) & is_tail_shorter, repairs.split, repairs.start)
        activity = self._get_activities(position)
        activity = np.where(operation == EditOperation.SKIP, repairs.first_inserted, activity)
        max_cases = 3 * self._recurrence.recurrence_limit
        selected = (repairs.gains > MIN_GROUP_GAIN) & (counts <= max_cases)
        keys = np.where(selected, activity * len(EditOperation) + operation, -1)
        group = np.unique(keys, return_inverse=True)[1]
        cases = np.bincount(group, counts * selected)[group]
        # A deviation that is rare in the log may be frequent among the cases that have the activity.
        event_counts = count_activity_events(self._variants)[np.maximum(activity, 0)]
        is_inserted = np.isin(operation, (EditOperation.INSERT, EditOperation.REPLACE))
        scaled = np.where(is_inserted, cases, cases * np.clip(counts.sum() / event_counts.clip(1), 1, 10))
        selected &= (cases > counts) & (scaled <= max_cases)
        selected &= np.bincount(group, selected & (self.odds < 1))[group] > 0
        if not selected.any():
            return np.zeros(len(counts))
        groups = np.zeros(len(counts), np.int64)
        groups[selected] = np.unique(group[selected], return_inverse=True)[1]
        priors = compute_edit_priors(DEFAULT_RATES, np.exp(self._priors.insertion_log_probs))
        models = self._fit_folds(groups, selected, priors)
        repairs = search_repairs(self._variants, selected, models, self._executor, report)
        ratio = _dot_rows(repairs.ratios, DEFAULT_RATES) * self._get_discounts(repairs)
        # The evidence concerns the common deviation, so each variant gets its group's highest ratio, capped.
        max_ratios = np.zeros(len(counts))
        np.maximum.at(max_ratios, group, ratio)
        ratio = np.minimum(max_ratios[group], 30 * ratio)
        return GROUP_PRIOR_ODDS * ratio * self._recurrence.compute_taper(scaled) / self._threshold


def _compute_diversity(rates: Floats) -> float:
    """Return 1 if ``rates`` spread over operations, and 0 if one dominates, as normal behaviour would."""
    return float(np.interp(np.bincount(OPERATION_OF_CLASS, rates).max(), (0.55, 0.8), (1, 0)))


def compute_odds_threshold(odds: Floats, weights: Floats, max_flagged_fraction: float) -> float:
    """Return the odds threshold: 1, or the quantile that limits flags to ``max_flagged_fraction``."""
    if np.average(odds > 1, weights=weights) <= max_flagged_fraction:
        return 1
    return float(np.quantile(odds, 1 - max_flagged_fraction, weights=weights, method="inverted_cdf"))


def _dot_rows(rows: Floats, weights: Floats) -> Floats:
    # A matrix product would call BLAS, whose rounding depends on its number of threads.
    return np.einsum("ij,j->i", rows, weights)
