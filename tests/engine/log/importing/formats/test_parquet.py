import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support.log import get_times, read_content


def read_columns(tmp_path, *columns, **write_options):
    names, arrays = zip(("case", pa.array([1, 1])), ("activity", pa.array(["a", "b"])), *columns, strict=True)
    file = io.BytesIO()
    parquet.write_table(pa.Table.from_arrays(arrays, names), file, **write_options)
    return read_content(tmp_path, file.getvalue())


@pytest.mark.parametrize(
    ("value", "arrow_type", "expected"),
    [
        (np.float16(0.1), pa.float16(), "0.1"),
        (np.float16(2), pa.float16(), "2"),
        (0.1, pa.float32(), "0.1"),
        (2**64 - 1, pa.uint64(), "18446744073709551615"),
        (True, pa.bool_(), "true"),
        (Decimal("-12.50"), pa.decimal256(40, 2), "-12.50"),
        (date(9999, 12, 31), pa.date32(), "9999-12-31"),
        (time(9, 30), pa.time32("ms"), "09:30:00.000"),
        (timedelta(minutes=-15), pa.duration("ns"), "-0:15:00"),
        (timedelta(hours=36), pa.duration("s"), "36:00:00"),
        (b"\xff", pa.binary(1), "ff"),
        ("x", pa.large_string(), "x"),
        ("x", pa.string_view(), "x"),
        ("x", pa.dictionary(pa.int8(), pa.string()), "x"),
        ("{}", pa.json_(), "{}"),
        (UUID(int=1).bytes, pa.uuid(), "00000000-0000-0000-0000-000000000001"),
        (None, pa.null(), ""),
        (datetime(2024, 1, 1, tzinfo=UTC), pa.timestamp("ms", "-03:30"), "2023-12-31 20:30:00.000-03:30"),
        (datetime(2024, 1, 1, tzinfo=UTC), pa.timestamp("ms", "No/Zone"), "2024-01-01 00:00:00.000Z"),
        (
            datetime(9999, 12, 31, 23, tzinfo=UTC),
            pa.timestamp("ms", "Asia/Tokyo"),
            "9999-12-31 23:00:00.000Z",
        ),
    ],
    ids=str,
)
def test_column_type_is_read_as_text(tmp_path, value, arrow_type, expected):
    column = read_columns(tmp_path, ("due", pa.array([value, None], arrow_type))).attributes["due"]
    assert [column.get_text(0), column.get_text(1)] == [expected, ""]


def test_zoned_timestamps_keep_their_local_clock(tmp_path):
    instants = [datetime(2024, 10, 27, 0, 50, tzinfo=UTC), datetime(2024, 10, 27, 1, 10, tzinfo=UTC)]
    log = read_columns(tmp_path, ("timestamp", pa.array(instants, pa.timestamp("ns", "Europe/Berlin"))))
    assert get_times(log) == ["2024-10-27 02:50:00", "2024-10-27 02:10:00"]


def test_int96_timestamp_does_not_overflow(tmp_path):
    values = pa.array([datetime(2024, 1, 1), datetime(9999, 12, 31)])
    log = read_columns(tmp_path, ("timestamp", values), use_deprecated_int96_timestamps=True)
    assert get_times(log) == ["2024-01-01 00:00:00", "9999-12-31 00:00:00"]


def test_dotted_repeated_and_blank_names(tmp_path):
    columns = [(name, pa.array([str(index)] * 2)) for index, name in enumerate(["a.b", "x", "x", ""])]
    log = read_columns(tmp_path, ("a", pa.array([{"b": 9}] * 2)), *columns)
    values = {name: column.get_text(0) for name, column in log.attributes.items()}
    assert values == {"a.b": "0", "x": "1", "x (2)": "2", "Column 6": "3"}
    assert "“a”" in log.source.notes[0]
