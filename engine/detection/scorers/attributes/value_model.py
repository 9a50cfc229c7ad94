"""The model of one attribute: the probability of each value, given its activity and the rest of its case."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Codes, Floats, Ints
from engine.detection.scorers.attributes import values_kernel as kernel
from engine.detection.scorers.control_flow.recurrence import MAX_RECURRING_FRACTION
from engine.detection.scorers.views import get_views
from engine.log.event_log import EventLog

ACTIVITY_SMOOTHING, CONTEXT_SMOOTHING = 0.5, 3.0
"""Pseudo-counts of unseen values for an activity and a finer context, added to those of its rare values."""
MIN_ACTIVITY_WEIGHT = 20
"""An activity with a lower total training weight has no value distribution of its own."""
PRIOR_EVENTS = 10
"""Each stratum's mixture weights start from this many events with the weights of the whole log."""
RARE_VALUE_FRACTION = 0.05
"""Initially a value has weight 1/2 at this fraction of its activity, over the root of the value count."""
MAX_WORKLOAD_FRACTION = 0.1
"""An activity that is at most this fraction of a resource's events is outside the resource's role."""
RESTRICTED_FRACTION = 0.005
"""An activity is restricted if resources outside their role perform at most this fraction of it in total."""
SAMPLE_EVENTS = 100_000
"""A context is too sparse if a sample of this many events has more than a quarter as many distinct rows."""


@dataclass(frozen=True, eq=False)
class ValueRatios:
    """Each array has an entry for each event class."""

    ratios: Floats
    """P(value given a deviation) / P(value given none)."""
    base_fractions: Floats
    """The fraction of the value's probability that is not due to repeating an earlier value of the case."""
    repeat_gains: Floats
    """The factor by which the probability would rise if the previous event had the same value."""
    insertion_ratios: Floats
    """As ``ratios``, but for rare activities at least the ratio under the marginal distribution."""


def factorize_rows(*columns: NDArray[np.integer | np.bool_]) -> Codes:
    """Return a code for each distinct row of ``columns``, in order of appearance."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        radix = int(column.max(initial=0)) + 2
        if size * radix >= 1 << 62:
            key, distinct = pd.factorize(key)
            size = len(distinct)
        key *= radix
        key += column
        size *= radix
    return pd.factorize(key, size_hint=1024)[0].astype(np.int32)


class ValueModel:
    """Events that the model cannot distinguish form one *event class*. All arithmetic is on classes."""

    def __init__(self, log: EventLog, name: str, covariates: Sequence[str] = ()) -> None:
        """``covariates`` names other attributes of the same event that the value may depend on."""
        self.name, self._offsets = name, log.offsets
        values = log.attributes[name].codes.astype(np.int32)
        self._code_count = int(values.max(initial=0)) + 1
        flags, previous = np.zeros(len(values), np.uint8), np.empty(len(values), np.int32)
        scratch = np.full(len(log.activities), -1, np.int32), np.zeros(self._code_count, np.int32)
        kernel.find_repeats(*get_views(log.offsets, log.activity_codes, values, flags, previous, *scratch))
        # If the value seldom changes, the repeat flags say as much as the previous value, with less noise.
        changes_often = bool(10 * np.count_nonzero(values != previous) > len(values) + 9 * log.case_count)
        contexts = [
            context
            for context in [previous] * changes_often + [log.attributes[other].codes for other in covariates]
            if not _is_sparse(log.activity_codes, values, context)
        ]
        self._classes = factorize_rows(log.activity_codes, values, flags, previous < 0, *contexts)
        examples = np.empty(int(self._classes.max()) + 1, np.int64)
        examples[self._classes] = np.arange(len(values))

        self._values, self._activities = values[examples], log.activity_codes[examples]
        self._has_value = self._values >= 0
        self.event_counts = self._sum_weights(np.ones(log.case_count))
        """By event class; 0 for blanks."""
        bits = flags[examples].astype(np.int64)
        same_as_previous, repeated_activity, same_as_last, unit = kernel.REPEAT_FLAGS
        self._repeat_probs = np.array(
            [bits & same_as_previous > 0, bits & same_as_last > 0, (bits >= unit) * 1.5 / 2 ** (bits // unit)]
        )
        self._is_independent = bits & same_as_last == 0
        self._strata = factorize_rows(self._activities, bits & repeated_activity, previous[examples] < 0)
        levels = [factorize_rows(self._activities, context[examples]) for context in contexts]
        self._levels = [(level, factorize_rows(level, self._values)) for level in (self._activities, *levels)]
        component_count = len(self._levels) + len(self._repeat_probs)
        self._mixture = np.full((component_count, int(self._strata.max()) + 1), 1 / component_count)
        self._value_count = max(len(np.unique(self._values[self._has_value])), 1)

    def _sum_weights(self, case_weights: Floats) -> Floats:
        totals = np.zeros(len(self._values))
        kernel.add_weights(*get_views(self._offsets, self._classes, case_weights, totals))
        return totals * self._has_value

    def _estimate_probs(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each class's probability, the part not due to repeats, and its value's marginal probability.

        ``weights`` is by class. Estimates are leave-one-out: an event's own weight is subtracted from counts.
        """
        own = weights / np.maximum(self.event_counts, 1)
        values, activity_pairs = self._values + 1, self._levels[0][1]
        # An activity repeated with the same value counts once, so that a case is not its own evidence.
        independent = weights * self._is_independent
        marginal = _sum_others(values, independent, own) + 0.5
        marginal /= independent.sum() + 0.5 * self._value_count
        # A value that is new to an activity is as likely to be new to the log as to be frequent in it.
        unseen_probs = (marginal + 1 / self._value_count) / 2
        level_probs: list[Floats] = []
        for context, pair in self._levels:
            escapes = _estimate_escape(np.bincount(pair, independent).astype(float))
            count = _sum_others(pair, independent, own)
            context_of_pair = np.zeros(len(escapes), np.int64)
            context_of_pair[pair] = context
            escape = np.bincount(context_of_pair, escapes)[context] - escapes[pair] + _estimate_escape(count)
            smoothing = np.maximum(escape, 0) + (CONTEXT_SMOOTHING if level_probs else ACTIVITY_SMOOTHING)
            backoff = level_probs[0] if level_probs else unseen_probs
            total = _sum_others(context, independent, own)
            level_probs.append((count + smoothing * backoff) / (total + smoothing))
        # A repeat within the case does not explain a frequent value at an activity that it never has.
        expected = _sum_others(values, weights, own) * _sum_groups(self._activities, weights)
        expected /= max(weights.sum(), 1)
        eligibility = np.minimum((_sum_others(activity_pairs, weights, own) + 1) / (0.3 * expected + 1), 1)
        components = np.vstack([level_probs, self._repeat_probs * eligibility])
        for _ in range(3):
            responsibilities = components * self._mixture[:, self._strata]
            responsibilities *= weights / responsibilities.sum(axis=0)
            mixture = np.array([np.bincount(self._strata, row) for row in responsibilities])
            mixture += PRIOR_EVENTS * mixture.sum(axis=1, keepdims=True) / max(mixture.sum(), 1) + 1e-3
            self._mixture = mixture / mixture.sum(axis=0)
        components *= self._mixture[:, self._strata]
        return components.sum(axis=0), components[: len(level_probs)].sum(axis=0), marginal

    def compute_information_gain(self) -> float:
        """Return the information about the value in its activity and case, in nats per event."""
        probs, _, marginal = self._estimate_probs(self.event_counts)
        return float(np.average(np.log(probs / marginal), weights=self.event_counts))

    def fit_ratios(self, case_weights: Floats, discount_rare: bool) -> ValueRatios:
        """Fit the model. If ``discount_rare``, values that are rare for their activity get less weight."""
        weights = self._sum_weights(case_weights)
        if discount_rare:
            pair_counts, activity_counts = self._count_pairs()
            fraction = pair_counts / activity_counts.clip(1)
            weights *= fraction**2 / (fraction**2 + RARE_VALUE_FRACTION**2 / self._value_count)
        probs, base_probs, marginal = self._estimate_probs(weights)
        ratios = 1 / (self._value_count * probs)
        is_rare = _sum_groups(self._activities, weights) < MIN_ACTIVITY_WEIGHT
        insertion_ratios = np.maximum(ratios, is_rare / (self._value_count * marginal))
        gains = np.where(self._has_value, self._mixture[len(self._levels), self._strata] / probs, 1).clip(1)
        return ValueRatios(ratios, base_probs / probs, gains, insertion_ratios)

    def _count_pairs(self) -> tuple[Floats, Floats]:
        """Return, by class, the number of events with its activity and value, and with its activity."""
        counts = self.event_counts
        return _sum_groups(self._levels[0][1], counts), _sum_groups(self._activities, counts)

    def add_ratios(self, fit: ValueRatios, cases: slice, totals: Floats) -> None:
        """Add the likelihood ratio of each event of ``cases`` to ``totals``."""
        offsets, scratch = self._offsets[cases.start : cases.stop + 1], np.ones(self._code_count)
        by_class = self._values, fit.ratios, fit.base_fractions, fit.repeat_gains
        kernel.add_ratios(*get_views(offsets, self._classes, *by_class, scratch, totals))

    @cached_property
    def _violation_odds(self) -> Floats:
        """By class: the odds of a role violation, where a resource performs a restricted activity.

        With counts alone, a few such cases would be evidence that the others are normal.
        """
        pair_counts, activity_counts = self._count_pairs()
        is_outside = self._has_value & (pair_counts <= MAX_RECURRING_FRACTION * activity_counts)
        is_outside &= pair_counts <= MAX_WORKLOAD_FRACTION * _sum_groups(self._values + 1, self.event_counts)
        outside_counts = _sum_groups(self._activities, self.event_counts * is_outside)
        return is_outside * RESTRICTED_FRACTION * activity_counts / outside_counts.clip(1)

    def compute_case_violation_odds(self) -> Floats:
        """Return the highest odds of a role violation in each case."""
        events = np.flatnonzero((self._violation_odds > 0)[self._classes])
        odds = np.zeros(len(self._offsets) - 1)
        cases = np.searchsorted(self._offsets, events, "right") - 1
        np.maximum.at(odds, cases, self.get_violation_odds(events))
        return odds

    def get_violation_odds(self, events: Ints | slice) -> Floats:
        return self._violation_odds[self._classes[events]]

    def get_insertion_ratios(self, fit: ValueRatios, events: Ints) -> Floats:
        """Return the ratio of each of ``events``, regardless of later events; 1 for a blank."""
        classes = self._classes[events]
        return np.where(self._has_value[classes], fit.insertion_ratios[classes], 1)


def _is_sparse(*columns: NDArray[np.integer]) -> bool:
    stride = len(columns[0]) // SAMPLE_EVENTS
    return stride > 0 and 4 * int(factorize_rows(*(each[::stride] for each in columns)).max()) > SAMPLE_EVENTS


def _sum_groups(groups: NDArray[np.integer], weights: Floats) -> Floats:
    """Return the total weight of each element's group."""
    return np.bincount(groups, weights)[groups]


def _sum_others(groups: NDArray[np.integer], weights: Floats, own: Floats) -> Floats:
    return np.maximum(_sum_groups(groups, weights) - own, 0)


def _estimate_escape(counts: Floats) -> Floats:
    """Return the pseudo-count of unseen values that a value with each of ``counts`` contributes."""
    return np.minimum(counts, 1) / np.sqrt(np.maximum(counts, 1)) / 2
