"""Text built on whole columns, for the explanations of any number of violations at once."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.formatting import SECONDS_PER_UNIT, format_delay, quote_name
from engine.log.event_log import EventLog


def concatenate_texts(*parts: object) -> pa.Array:
    """Concatenate texts, numbers and arrays of either, row by row."""
    return pc.binary_join_element_wise(*(pc.cast(part, pa.large_string()) for part in (*parts, "")))


def cite_events(log: EventLog, activity: str, events: Ints) -> pa.Array:
    return concatenate_texts(quote_name(activity), " (row ", log.source_rows[events], ")")


def format_durations(microseconds: Ints) -> pa.Array:
    """Format each in its two largest units, which leaves few distinct texts to build."""
    seconds, units = microseconds // 1_000_000, list(SECONDS_PER_UNIT.values())
    precision = np.select([seconds >= unit for unit in units[:-1]], units[1:], 1)
    indices, distinct = pd.factorize(seconds - seconds % precision)
    return pa.array(map(_format_duration, distinct.tolist()), pa.string()).take(indices)


def _format_duration(seconds: int) -> str:
    parts = []
    for unit, unit_seconds in SECONDS_PER_UNIT.items():
        count, seconds = divmod(seconds, unit_seconds)
        if count:
            parts.append(format_delay(count, unit))
    return " ".join(parts) or "less than a second"
