"""The model of normal traces: the probability of the next activity, given the prefix."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.arrays import Codes, Floats, Ints, Mask
from engine.detection.scorers.control_flow.feature_index import FeatureIndex
from engine.detection.scorers.control_flow.fit_kernel import fit_level
from engine.detection.scorers.views import get_views

COUNT_EXPONENTS = (0.8, 0.5)
"""A variant's weight is its count to this power, at variability 0 and 1. The model must predict unseen
variants, which resemble the rare ones more than the frequent ones."""
TRANSITION_SMOOTHING = 8.0
"""At variability 1, the pseudo-count of each activity being followed by an arbitrary one."""
FACTOR_SMOOTHING = 1.4
"""At variability 1, the pseudo-count added to the observed and expected counts of every feature."""
VARIABILITY_SCALE, MIN_VARIABILITY = 30, 0.005
"""``VARIABILITY_SCALE`` normal cases with unique variants give a variability of about a third."""


@dataclass(frozen=True, eq=False)
class TrainingWeights:
    index: FeatureIndex
    event_weights: Floats
    """For each event of ``index``."""
    variability: float
    """Near 1 if normal cases often have new variants, and near 0 if they have few variants."""
    effective_case_count: float
    """The number of normal cases that the model generates. The rest are recurrences of known variants."""
    recurrence_log_probs: Floats
    """At variant + 1: the log probability of its recurring, on the model's scale. Entry 0 is -inf."""


@dataclass(frozen=True, eq=False)
class SequenceModel:
    base_probs: Floats
    """P(slot given the last activity), without further context."""
    factors: Floats
    """By feature."""
    overflow_fractions: Floats
    """At index + 1 of each pair without a slot: its fraction of the "any other" slot. Entry 0 is 0."""
    backoff_weights: Floats
    """By activity: the fraction of its "any other" slot that is distributed by ``unigram_probs``."""
    unigram_probs: Floats
    max_probs: Floats
    """By activity: a cap, so that an activity absent from training gains nothing from having a slot."""


def compute_training_weights(
    index: FeatureIndex, counts: Ints, normal_probs: Floats, normal_prefixes: Codes
) -> TrainingWeights:
    """Weight each variant by ``normal_probs``. Its first ``normal_prefixes`` events weigh at least 1."""
    unique_count = (normal_probs * index.sample_weights)[counts == 1].sum() + 0.5
    variability = max((unique_count / (unique_count + VARIABILITY_SCALE)) ** 1.5, MIN_VARIABILITY)
    damped = counts ** np.interp(variability**0.5, (0, 1), COUNT_EXPONENTS)
    weights = normal_probs * damped * index.sample_weights
    variant = index.variant_of_event
    event_weights = np.maximum(weights[variant], index.position_of_event < normal_prefixes[variant])
    total = max(float(weights.sum()), 1e-3)
    recurring = normal_probs * (counts - damped)
    log_probs = np.log(recurring / total, out=np.full(len(counts), -np.inf), where=recurring > 1e-3)
    return TrainingWeights(index, event_weights, variability, total, np.append(-np.inf, log_probs))


def fit_sequence_model(training: TrainingWeights, held_out: Mask) -> SequenceModel:
    """Fit a model to all variants except those that are ``held_out``."""
    index, smoothing = training.index, TRANSITION_SMOOTHING * training.variability
    weights = np.bincount(index.decision_of_event, training.event_weights * ~held_out[index.variant_of_event])
    pair_counts = np.bincount(index.pair_of_decision, weights)
    counts = np.bincount(index.pair_targets, pair_counts, index.boundary + 2)
    unigram = (counts + 0.1) ** 0.4
    unigram[-1] = 0
    if counts.any():  # The unseen activities together are at most as probable as the seen ones.
        unigram[counts == 0] *= min(1, unigram[counts > 0].sum() / max(unigram[counts == 0].sum(), 1))
    unigram /= unigram.sum()
    other_slots = index.slot_offsets[1:] - 1
    prior = unigram[index.slot_activities]
    prior[other_slots] = np.maximum(1 - np.add.reduceat(prior, index.slot_offsets[:-1]), 1e-9)
    base = np.bincount(index.slot_of_pair, pair_counts, len(prior)) + smoothing * prior

    factors, expected = np.ones(index.level_bounds[-1]), np.zeros(index.level_bounds[-1])
    probs = base[index.slot_of_candidate]
    views = get_views(index.candidate_offsets, index.observed_candidates, weights, probs, factors, expected)
    for features, (start, stop) in zip(index.features, pairwise(index.level_bounds), strict=True):
        fit_level(start, stop, FACTOR_SMOOTHING * training.variability**0.5, features.data, *views)
    overflow = np.append(0, (pair_counts / base[index.slot_of_pair])[index.is_overflow])
    totals = np.repeat(np.add.reduceat(base, index.slot_offsets[:-1]), np.diff(index.slot_offsets))
    max_probs = np.where(counts > 0, 1, unigram)
    return SequenceModel(base / totals, factors, overflow, smoothing / base[other_slots], unigram, max_probs)
