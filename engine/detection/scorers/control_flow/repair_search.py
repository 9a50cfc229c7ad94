"""Searches each variant for repairs, under a model that was fitted without it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Codes, Floats, Ints, Mask
from engine.detection.scorers.control_flow.edit_operations import EditPriors
from engine.detection.scorers.control_flow.recurrence import MAX_RECURRING_FRACTION
from engine.detection.scorers.control_flow.search_kernel import REPAIR_FIELD_COUNT, RepairSearcher
from engine.detection.scorers.control_flow.sequence_model import (
    SequenceModel,
    TrainingWeights,
    fit_sequence_model,
)
from engine.detection.scorers.views import get_views
from engine.executor import Executor
from engine.log.variants import Variants

FIT_BUDGET = 100_000
"""The number of folds times the number of distinct decisions, so that small logs get more folds."""
MIN_FOLDS, MAX_FOLDS = 4, 32
MIN_BRANCH_CASES, MIN_BRANCH_EVENTS, MIN_BRANCH_COUNT = 3, 3, 5
BATCH_EVENTS = 10_000


@dataclass(frozen=True, eq=False)
class FoldModels:
    training: TrainingWeights
    folds: Ints
    """Each variant's index in ``models``."""
    models: list[SequenceModel]
    priors: EditPriors

    def create_searcher(self, fold: int, max_length: int, cache_size: int) -> RepairSearcher:
        return RepairSearcher(self.training, self.models[fold], self.priors, max_length, cache_size)


@dataclass(frozen=True, eq=False)
class Repairs:
    """The results of the search, with a row for each variant."""

    expected_counts: Floats
    """The number of normal cases of the variant that the model predicts."""
    ratios: Floats
    """By edit class: P(variant given such an edit) / P(variant given no edit)."""
    residual_ratios: Floats
    """The same ratio over all classes, for the trace after the best repair."""
    gains: Floats
    """The increase in log likelihood from the best repair."""
    operation: Codes
    """Of the best repair, or -1. It changes ``start:stop``; a move brings ``split:stop`` forward."""
    start: Codes
    stop: Codes
    split: Codes
    first_inserted: Codes
    """The first activity that the best repair inserts, if there is one."""


def fit_folds(
    variants: Variants,
    training: TrainingWeights,
    groups: Ints,
    held_out: Mask,
    priors: EditPriors,
    executor: Executor,
) -> FoldModels:
    """Partition the ``groups`` of variants into folds, and fit a model without each fold's ``held_out``."""
    budget = FIT_BUDGET // (len(training.index.observed_candidates) + 500)
    fold_count = min(max(budget, MIN_FOLDS), MAX_FOLDS, int(groups.max()) + 1)
    folds = groups % fold_count
    held_out = held_out & ~_find_branches(variants, folds, held_out)
    masks = (held_out & (folds == fold) for fold in range(fold_count))
    models = executor.map_tasks(lambda mask: fit_sequence_model(training, mask), masks)
    return FoldModels(training, folds, list(models), priors)


def count_activity_events(variants: Variants) -> Floats:
    cases = np.repeat(variants.counts, np.diff(variants.offsets))
    return np.bincount(variants.codes, cases, len(variants.activities)).astype(float)


def _find_branches(variants: Variants, folds: Ints, held_out: Mask) -> Mask:
    """Return the recurring variants that are separate branches of the process, not edits of another.

    Such a variant has activities that occur only in its fold: several, or one if that is too frequent for a
    recurring deviation or the log has many such branches. Holding it out would make them unseen activities.
    """
    event_folds = np.repeat(np.where(held_out, folds, -1), np.diff(variants.offsets))
    last_fold = np.zeros(len(variants.activities), np.int64)
    last_fold[variants.codes] = event_folds
    is_exclusive = np.bincount(variants.codes, event_folds != last_fold[variants.codes], len(last_fold)) == 0
    limit = max(MIN_BRANCH_CASES, MAX_RECURRING_FRACTION * variants.counts.sum())
    is_frequent = is_exclusive & (count_activity_events(variants) > limit)
    counts = np.add.reduceat(is_exclusive[variants.codes], variants.offsets[:-1], dtype=np.int64)
    counts *= (variants.counts >= MIN_BRANCH_CASES) & held_out
    min_count = 1 if np.count_nonzero(counts) >= MIN_BRANCH_COUNT else MIN_BRANCH_EVENTS
    return (counts >= min_count) | np.logical_or.reduceat(is_frequent[variants.codes], variants.offsets[:-1])


def search_repairs(
    variants: Variants,
    selected: Mask,
    models: FoldModels,
    executor: Executor,
    report: Callable[[float], None],
) -> Repairs:
    """Search the ``selected`` variants. The others get no repairs."""
    count, lengths, rates = len(variants), np.diff(variants.offsets), models.priors.rates
    log_likelihoods, gains, residuals = np.zeros((3, count))
    ratios = np.zeros((count, len(rates)))
    best = np.full((count, REPAIR_FIELD_COUNT), -1, np.int32)
    inputs = get_views(variants.codes, variants.offsets, variants.counts)
    outputs = get_views(log_likelihoods, ratios, gains, best, residuals)

    def search_batch(batch: Ints) -> None:
        searcher = models.create_searcher(int(models.folds[batch[0]]), int(lengths[batch].max()), 4096)
        searcher.score_variants(*inputs, *get_views(batch), *outputs)

    batches = []
    for fold in range(len(models.models)):
        members = np.flatnonzero(selected & (models.folds == fold))
        starts = np.flatnonzero(np.diff(np.cumsum(lengths[members]) // BATCH_EVENTS, prepend=-1))
        batches += np.split(members, starts)[1:]
    for index, _ in enumerate(executor.map_tasks(search_batch, batches)):
        report(index / len(batches))
    operation, start, stop, split, _, first_inserted = best.T
    expected = models.training.effective_case_count * np.exp(np.maximum(log_likelihoods, -300))
    return Repairs(expected, ratios / rates, residuals, gains, operation, start, stop, split, first_inserted)
