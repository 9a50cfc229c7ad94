"""Conversion of values to the two cell types that workbooks store: numbers and text."""

import numpy as np
import pyarrow as pa

from engine.export.xlsx.limits import is_text
from engine.export.xlsx.sheets import CellValue

type Cell = float | str
"""The empty string is a blank cell."""

EXCEL_EPOCH = np.datetime64("1899-12-30", "ms")
# Excel has no earlier dates, and disagrees with other programs on January and February 1900.
_MIN_TIME, _MAX_TIME = np.datetime64("1900-03-01", "ms"), np.datetime64("9999-12-31T23:59:59.999")


def to_cells(values: pa.Array) -> list[Cell]:
    """Convert ``values``. Timestamps become serial dates, and values outside Excel's range become text."""
    if is_text(values):
        return values.cast(pa.large_string()).fill_null("").to_numpy(zero_copy_only=False).tolist()
    if pa.types.is_timestamp(values.type):
        times = values.to_numpy(zero_copy_only=False).astype("datetime64[ms]")
        numbers = (times - EXCEL_EPOCH) / np.timedelta64(1, "D")
        is_out_of_range = (times < _MIN_TIME) | (times > _MAX_TIME)
        texts = [text.replace("T", " ").removesuffix(".000") for text in times[is_out_of_range].astype(str)]
    else:
        numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_out_of_range = np.isinf(numbers)
        texts = ["infinite" if number > 0 else "-infinite" for number in numbers[is_out_of_range]]
    cells = numbers.astype(object)
    cells[np.isnan(numbers)] = ""
    cells[is_out_of_range] = texts
    return cells.tolist()


def to_cell(value: CellValue) -> Cell:
    return value or "" if isinstance(value, str | None) else to_cells(pa.array(np.array([value])))[0]
