"""Explains a variant's count: a normal variant, independent equal deviations, or a recurring deviation."""

import numpy as np

from engine.arrays import Floats, Ints

MAX_RECURRING_FRACTION = 0.004
"""A deviation can recur in about this fraction of the cases, and at least twice, before it is normal."""


class RecurrenceModel:
    def __init__(self, counts: Ints) -> None:
        self._counts = counts.astype(float)
        self.recurrence_limit = max(1, 0.6 + MAX_RECURRING_FRACTION * float(counts.sum()))
        self._recurs = counts > 1
        # Given that a normal variant occurs, its count follows a power law.
        self._normal_likelihoods = np.where(self._recurs, 0.7 * self._counts**-1.5, 1)
        # An improbable normal variant seldom occurs many times, whereas a recurring deviation does.
        self._recurring_weights = self._recurs * np.minimum(counts / 2, 4) * self.compute_taper(self._counts)

    def compute_taper(self, case_counts: Floats) -> Floats:
        """Return about 1 for ``case_counts`` up to ``recurrence_limit``, and about 0 from twice that."""
        return 1 / (1 + (case_counts / max(3, 1.5 * self.recurrence_limit)) ** 8)

    def compute_odds(
        self, independent_odds: Floats, recurring_odds: Floats, expected_counts: Floats, tolerance: float
    ) -> tuple[Floats, Floats]:
        """Return the odds that a case of each variant deviates, and the fraction due to recurrence.

        The odds passed in are those of the variant's first case, and ``expected_counts`` is the number of
        normal cases that the model predicts. Deviations may be ``tolerance`` times as frequent as estimated.
        """
        counts = self._counts
        mean = np.maximum(independent_odds * expected_counts, 1e-300)
        mean = np.maximum(mean, np.minimum(mean * tolerance, counts - 1))
        # A negative binomial of order 2, since deviations are overdispersed.
        half = mean / 2
        likelihood = (counts + 1) / 2 * (half / (1 + half)) ** (counts - 1) / (1 + half) ** 3
        independent = mean / expected_counts * likelihood * (1 + expected_counts) / self._normal_likelihoods
        recurring = recurring_odds * self._recurring_weights
        # A normal variant also contains the cases that deviated into it.
        contamination = self._recurs * mean / (np.maximum(counts, mean) + expected_counts + 0.1)
        total = independent + recurring + contamination
        return total / np.maximum(1 - contamination, 1e-9), recurring / total.clip(1e-300)
