# cython: infer_types=True, annotation_typing=False
"""The loops over all events that the value model needs."""

import cython

REPEAT_FLAGS = (1, 2, 4, 8)
SAME_AS_PREVIOUS, REPEATED_ACTIVITY, SAME_AS_LAST_OCCURRENCE, RARITY_UNIT = REPEAT_FLAGS
"""Above three bits, the flags hold 0 for a new value, or 1 + log2(earlier values / equal ones)."""


def find_repeats(
    offsets: memoryview[int],
    codes: memoryview[int],
    values: memoryview[int],
    flags: memoryview[int],
    previous: memoryview[int],
    last_values: memoryview[int],
    counts: memoryview[int],
) -> None:
    """Write each event's repeat ``flags`` and the ``previous`` value of its case. Blanks are skipped.

    ``last_values`` (-1 for each activity) and ``counts`` (0 for each value) are scratch buffers.
    """
    with cython.nogil:
        for case in range(len(offsets) - 1):
            last, value_count = cython.cast(cython.int, -1), 0
            for event in range(offsets[case], offsets[case + 1]):
                value = values[event]
                previous[event] = last
                if value < 0:
                    continue
                bits = SAME_AS_PREVIOUS if value == last else 0
                if last_values[codes[event]] >= 0:
                    bits += REPEATED_ACTIVITY
                    bits += SAME_AS_LAST_OCCURRENCE if last_values[codes[event]] == value else 0
                scaled_count = cython.cast(cython.longlong, counts[value])
                while 0 < scaled_count <= value_count and bits < 6 * RARITY_UNIT:
                    bits += RARITY_UNIT
                    scaled_count *= 2
                flags[event] = cython.cast(cython.uchar, bits)
                last_values[codes[event]] = last = value
                counts[value] += 1
                value_count += 1
            for event in range(offsets[case], offsets[case + 1]):
                last_values[codes[event]] = -1
                if values[event] >= 0:
                    counts[values[event]] = 0


def add_weights(
    offsets: memoryview[int], classes: memoryview[int], weights: memoryview[float], totals: memoryview[float]
) -> None:
    """Add each case's weight to the ``totals`` of its events' ``classes``."""
    with cython.nogil:
        for case in range(len(offsets) - 1):
            for event in range(offsets[case], offsets[case + 1]):
                totals[classes[event]] += weights[case]


def add_ratios(
    offsets: memoryview[int],
    classes: memoryview[int],
    values: memoryview[int],
    ratios: memoryview[float],
    base_fractions: memoryview[float],
    repeat_gains: memoryview[float],
    scales: memoryview[float],
    totals: memoryview[float],
) -> None:
    """Add each event's likelihood ratio to ``totals``, which starts at event ``offsets[0]``.

    Changing a value leaves its next occurrence in the case unexplained, so that occurrence's base fraction
    scales the ratio. Changing a value between two equal ones explains the second, whose repeat gain applies.
    ``scales`` (1 for each value) is a scratch buffer. ``values`` to ``repeat_gains`` are by event class.
    """
    with cython.nogil:
        for case in range(len(offsets) - 1):
            for event in range(offsets[case + 1] - 1, offsets[case] - 1, -1):
                event_class = classes[event]
                value = values[event_class]
                if value >= 0:
                    ratio = ratios[event_class] * scales[value]
                    if (
                        offsets[case] < event < offsets[case + 1] - 1
                        and values[classes[event - 1]] == values[classes[event + 1]] != value
                    ):
                        ratio *= repeat_gains[classes[event + 1]]
                    totals[event - offsets[0]] += ratio
                    scales[value] = base_fractions[event_class]
            for event in range(offsets[case], offsets[case + 1]):
                if values[classes[event]] >= 0:
                    scales[values[classes[event]]] = 1
