# cython: infer_types=True, annotation_typing=False
"""Counts, for each pair of activities, the cases in which their first occurrences are in that order."""

import cython


def count_orders(
    rows: memoryview[int],
    offsets: memoryview[int],
    counts: memoryview[int],
    order_counts: memoryview[float],
    seen: memoryview[int],
) -> None:
    """Fill ``order_counts``. ``rows`` has each event's row in it, or -1; repeated events are set to -1.

    ``seen`` is a scratch buffer with an entry for each row.
    """
    with cython.nogil:
        for variant in range(len(counts)):
            seen_count = 0
            for event in range(offsets[variant], offsets[variant + 1]):
                for k in range(seen_count):
                    if seen[k] == rows[event]:
                        rows[event] = -1
                if rows[event] >= 0:
                    for k in range(seen_count):
                        order_counts[seen[k], rows[event]] += counts[variant]
                    seen[seen_count] = rows[event]
                    seen_count += 1
