"""The edit operations that turn a normal trace into a deviating one, and their prior probabilities.

An edit has an operation, a size and a distance. Similar edits share an *edit class*, whose rate is learnt.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from engine.arrays import Codes, Floats


class EditOperation(IntEnum):
    SKIP = 0
    """``size`` events were omitted."""
    INSERT = 1
    """``size`` events were added."""
    REPEAT = 2
    """``size`` events were repeated, ``distance`` events later."""
    MOVE = 3
    """``size`` events were exchanged with the ``distance`` adjacent events."""
    REPLACE = 4
    """``size`` events replaced ``distance`` others."""
    SWAP = 5
    """Two events with ``distance`` others between them were exchanged."""
    NOISE = 6
    """A ``NOISE_FRACTION`` of the events was drawn at random: too many edits for one repair to help."""


NOISE_FRACTION = 0.35
MAX_BLOCK_SIZE = 8
"""For skipped or repeated events."""
MAX_INSERT_SIZE = 3
"""For inserted, replaced or moved events."""
MAX_DISTANCE = 20

# Inclusive ranges of sizes and distances.
_ZERO, _ONE, _TWO, _THREE = ((value, value) for value in range(4))
_ANY, _LONG = (1, MAX_DISTANCE), (4, MAX_BLOCK_SIZE)
_EDIT_CLASSES = [
    (EditOperation.SKIP, _ONE, _ZERO, 0.15),
    (EditOperation.SKIP, _TWO, _ZERO, 0.06),
    (EditOperation.SKIP, _THREE, _ZERO, 0.02),
    (EditOperation.SKIP, _LONG, _ZERO, 0.005),
    (EditOperation.INSERT, _ONE, _ZERO, 0.17),
    (EditOperation.INSERT, _TWO, _ZERO, 0.02),
    (EditOperation.INSERT, _THREE, _ZERO, 0.005),
    *(
        (EditOperation.REPEAT, sizes, distances, rate / 2)
        for sizes, rate in ((_ONE, 0.08), (_TWO, 0.05), (_THREE, 0.03), (_LONG, 0.01))
        for distances in (_ZERO, _ANY)
    ),
    *(
        (EditOperation.MOVE, sizes, distances, rate * fraction)
        for sizes, rate in ((_ONE, 0.2), (_TWO, 0.08), (_THREE, 0.02))
        for distances, fraction in ((_ONE, 0.35), (_TWO, 0.2), ((3, 5), 0.33), ((6, MAX_DISTANCE), 0.12))
        if distances[1] >= sizes[1]
    ),
    (EditOperation.REPLACE, _ONE, _ONE, 0.08),
    (EditOperation.REPLACE, _ONE, (2, MAX_INSERT_SIZE), 0.005),
    (EditOperation.REPLACE, (2, MAX_INSERT_SIZE), (1, MAX_INSERT_SIZE), 0.005),
    (EditOperation.SWAP, _ONE, _ANY, 0.04),
    (EditOperation.NOISE, _ZERO, _ZERO, 0.05),
]


def _tabulate_classes() -> tuple[Codes, Floats]:
    shape = (len(EditOperation), MAX_BLOCK_SIZE + 1, MAX_DISTANCE + 1)
    classes, fractions = np.zeros(shape, np.int32), np.full(shape, 1e-30)
    for index, (operation, sizes, distances, _) in enumerate(_EDIT_CLASSES):
        size, distance = np.ogrid[sizes[0] : sizes[1] + 1, distances[0] : distances[1] + 1]
        # Within a class, the probability decays with size and distance.
        weights = 0.6**size * 0.8**distance
        classes[operation, size, distance] = index
        fractions[operation, size, distance] = weights / weights.sum()
    return classes, fractions


EDIT_CLASS, _FRACTION_OF_CLASS = _tabulate_classes()
"""Indexed by operation, size and distance."""
OPERATION_OF_CLASS = np.array([operation for operation, *_ in _EDIT_CLASSES])
DEFAULT_RATES: Floats = np.array([rate for *_, rate in _EDIT_CLASSES])
DEFAULT_RATES /= sum(DEFAULT_RATES.tolist())

_size, _distance = np.indices(EDIT_CLASS.shape[1:], np.int32)
EXTENT = np.array([_size, 0 * _size, _size + _distance, _size + _distance, _distance, _distance + 2, _size])
"""By operation, size and distance: the number of events of the normal trace that the edit spans."""


@dataclass(frozen=True, eq=False)
class EditPriors:
    """The distribution of edits, given that a case deviates."""

    rates: Floats
    """P(edit class)."""
    log_priors: Floats
    """log P(operation, size, distance)."""
    feasible_fractions: Floats
    """By operation and trace length: the fraction of the operation's edits that fit in the trace."""
    insertion_log_probs: Floats
    """log P(activity given insertion)."""


def compute_edit_priors(rates: Floats, insertion_rates: Floats) -> EditPriors:
    priors = rates[EDIT_CLASS] * _FRACTION_OF_CLASS
    # A skip must leave at least one event.
    min_lengths = [EXTENT[op].ravel() + (op is EditOperation.SKIP) for op in EditOperation]
    cdf = np.array([np.bincount(min_lengths[op], priors[op].ravel(), 32).cumsum() for op in EditOperation])
    return EditPriors(rates, np.log(priors), np.maximum(cdf / cdf[:, -1:], 0.05), np.log(insertion_rates))
