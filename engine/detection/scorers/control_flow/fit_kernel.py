# cython: infer_types=True, annotation_typing=False
"""Fits the factors of the sequence model by iterative scaling, one level of context at a time."""

import cython


def fit_level(
    start: int,
    stop: int,
    smoothing: float,
    features: memoryview[int],
    offsets: memoryview[int],
    observed: memoryview[int],
    weights: memoryview[float],
    probs: memoryview[float],
    factors: memoryview[float],
    expected: memoryview[float],
) -> None:
    """Set ``factors[start:stop]`` to observed over expected counts, and multiply ``probs`` by them.

    Decision ``i`` had the candidates ``offsets[i]:offsets[i + 1]``, and its outcome was ``observed[i]``.
    ``features`` has each candidate's index in ``factors``. ``smoothing`` is added to both counts, which
    shrinks the factors of sparse contexts towards 1.
    """
    with cython.nogil:
        for feature in range(start, stop):
            factors[feature] = expected[feature] = smoothing
        for decision in range(len(weights)):
            if weights[decision] > 0 and features[offsets[decision]] >= start:
                total = 0.0
                for candidate in range(offsets[decision], offsets[decision + 1]):
                    total += probs[candidate]
                scale = weights[decision] / total
                for candidate in range(offsets[decision], offsets[decision + 1]):
                    expected[features[candidate]] += probs[candidate] * scale
                factors[features[observed[decision]]] += weights[decision]
        for feature in range(start, stop):
            factors[feature] /= expected[feature]
        for candidate in range(len(probs)):
            probs[candidate] *= factors[features[candidate]]
