"""Infers one date order for a whole column."""

import re
from collections.abc import Callable
from datetime import date

from engine.errors import LogError, SuggestedFix
from engine.log.importing.date_formats import EPOCH_ORDINAL, KEY_BASE, YEAR_FIRST, compute_day_number
from engine.log.options import DATE_ORDERS


def infer_date_order(keys: list[int], column: str, format_example: Callable[[int], str]) -> str | None:
    """Return the only date order that fits all ``keys``, or ``None`` if the order makes no difference.

    ``format_example`` returns a key's source text and row.
    """
    readings = {order: {key: compute_day_number(key, order) for key in keys} for order in DATE_ORDERS}
    ambiguous_keys = [key for key in keys if len({reading[key] for reading in readings.values()}) > 1]
    valid_days = {
        order: {key: day for key in ambiguous_keys if (day := days[key]) is not None}
        for order, days in readings.items()
    }
    if not ambiguous_keys:
        return None
    orders = [order for order, days in valid_days.items() if len(days) == len(ambiguous_keys)]
    if not orders:
        raise _create_mixed_orders_error(valid_days, ambiguous_keys, column, format_example)
    if "year-first" in orders and len(orders) > 1:
        # Read year first, 13/03/24 and 14/03/24 are a year apart, so the shorter span is preferred.
        # For similar spans, year first stays a candidate only for dashed or undelimited dates.
        spans = {order: max(valid_days[order].values()) - min(valid_days[order].values()) for order in orders}
        has_dashes = re.search(r"\d-\d\d?-|\d{6}", format_example(ambiguous_keys[0]))
        min_other_span = min(span for order, span in spans.items() if order != "year-first")
        if spans["year-first"] >= min_other_span + (300 if has_dashes else 0):
            orders.remove("year-first")
    for key in ambiguous_keys:
        days = {order: valid_days[order][key] for order in orders}
        if len(set(days.values())) > 1:
            raise LogError(
                f"Is the day or the month first in the column {column}? Its dates read more than one way, "
                f"such as {format_example(key)}.",
                [SuggestedFix(_format_reading(order, days[order]), {"date_format": order}) for order in days],
            )
    _check_half_converted(keys, ambiguous_keys, orders[0], column, format_example)
    return orders[0]


def _create_mixed_orders_error(
    valid_days: dict[str, dict[int, int]], keys: list[int], column: str, format_example: Callable[[int], str]
) -> LogError:
    best = max(valid_days, key=lambda order: len(valid_days[order]))
    minority_key = next(key for key in keys if key not in valid_days[best])
    other = next(order for order in valid_days if minority_key in valid_days[order])
    majority_key = next(key for key in valid_days[best] if key not in valid_days[other])
    return LogError(
        f"The column {column} mixes ways of writing the day and the month: "
        f"{format_example(majority_key)} and {format_example(minority_key)}. "
        "Correct the file, or choose one way; dates that do not fit it count as unreadable.",
        [SuggestedFix(DATE_ORDERS[order], {"date_format": order}) for order in (best, other)],
    )


def _check_half_converted(
    keys: list[int], ambiguous_keys: list[int], order: str, column: str, format_example: Callable[[int], str]
) -> None:
    """Raise if a spreadsheet set to the other date order has converted only the days up to 12."""
    converted = [key for key in keys if key // KEY_BASE == YEAR_FIRST]
    other = "month-first" if order == "day-first" else "day-first"
    may_be_swapped = len(converted) > 1 and all(key % 100 <= 12 for key in converted)
    if may_be_swapped and all(compute_day_number(key, other) is None for key in ambiguous_keys):
        raise LogError(
            f"The column {column} mixes dates such as {format_example(converted[0])} with text such as "
            f"{format_example(ambiguous_keys[0])}. A spreadsheet has probably swapped day and month in the "
            "first kind. Export the log again without saving it from a spreadsheet.",
            [SuggestedFix("Read the dates as they stand", {"date_format": order})],
        )


def _format_reading(order: str, day: int) -> str:
    value = date.fromordinal(day + EPOCH_ORDINAL)
    return f"{order.replace('-', ' ').capitalize()}: {value.day} {value:%B %Y}"
