"""Table columns that several sheets use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Floats, Ints, Mask, Times
from engine.export.xlsx.sheets import Match, NumberFormat, SheetColumn
from engine.log.amounts import CaseAmounts


def decode_labels(labels: pd.Index | Sequence[str], codes: np.ndarray) -> pa.Array:
    """Return ``labels[codes]`` without copying the text. The code -1 is a blank."""
    dictionary = pa.chunked_array(pa.array(labels, pa.large_string())).combine_chunks()
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), dictionary)


def to_yes_no(mask: Mask) -> pa.Array:
    return decode_labels(["No", "Yes"], mask.astype(np.int8))


def get_time_format(times: Times) -> NumberFormat:
    """Omit the time of day if all ``times`` are at midnight."""
    return NumberFormat.TIME if (times != times.astype("datetime64[D]")).any() else NumberFormat.DATE


def add_currency(title: str, currency: str) -> str:
    return f"{title} ({currency})" if currency else title


def build_times(title: str, times: Times) -> SheetColumn:
    return SheetColumn(title, times, get_time_format(times))


def build_texts(title: str, texts: pa.Array, max_width: int = 50) -> SheetColumn:
    """Build a column of sentences, which wrap and may be reworded."""
    return SheetColumn(title, texts, NumberFormat.WRAPPED, Match.WORDING, max_width)


def build_amounts(title: str, amounts: dict[str, Floats]) -> list[SheetColumn]:
    """Build one column per currency, so that summing a column never mixes currencies."""
    return [SheetColumn(add_currency(title, key), amounts[key], NumberFormat.DECIMAL) for key in amounts]


def build_totals(groups: Sequence[Ints], amounts: CaseAmounts | None) -> list[SheetColumn]:
    """Total each group of cases. An empty group has a blank."""
    if amounts is None:
        return []
    sums = [amounts.sum_by_currency(cases) if len(cases) else {} for cases in groups]
    columns = {name: np.array([item.get(name, np.nan) for item in sums]) for name in amounts.currencies}
    return build_amounts("Amount at stake", columns)
