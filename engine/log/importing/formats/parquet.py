"""Reads Parquet."""

from contextlib import suppress
from datetime import timedelta, timezone
from zoneinfo import ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from engine.executor import Executor
from engine.formatting import quote_excerpts
from engine.log.importing.formats.stream import InputStream
from engine.log.importing.limits import check_size, create_damaged_error
from engine.log.importing.raw_table import (
    BATCH_SIZE,
    ColumnBuilder,
    RawTable,
    encode_if_repetitive,
    format_elapsed_time,
)
from engine.log.options import ReadOptions


def read_table(stream: InputStream, options: ReadOptions, executor: Executor, limit: int | None) -> RawTable:
    def format_batch(batch: pa.RecordBatch) -> tuple[int, list[pa.Array]]:
        batch.validate(full=True)
        texts = (_format_values(batch.column(index)).fill_null("") for index in names)
        return len(batch), list(map(encode_if_repetitive, texts))

    try:
        # Nanoseconds, the default for INT96 timestamps, overflow after the year 2262.
        file = parquet.ParquetFile(
            stream.open_seekable(), page_checksum_verification=True, coerce_int96_timestamp_unit="us"
        )
        total_rows, row_count, names, nested = file.metadata.num_rows, 0, {}, []
        for index, field in enumerate(file.schema_arrow):
            if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
                nested.append(field.name)
            elif not field.name.startswith("__index_level_"):
                names[index] = field.name
        check_size(total_rows, len(names))
        builder = ColumnBuilder(names.values())
        # Columns are selected by index afterwards, because names may repeat or read as paths.
        batches = file.iter_batches(limit or BATCH_SIZE, use_threads=False)
        for batch_size, batch in executor.map_tasks(format_batch, batches):
            builder.add_batch(batch)
            row_count += batch_size
            check_size(row_count, len(names))
            executor.report_progress(row_count / max(total_rows, 1), "Reading rows")
            if limit is not None:
                break
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError, UnicodeError) as error:
        raise create_damaged_error("Parquet file") from error
    notes = (f"Left out, as they hold lists or records: {quote_excerpts(nested)}.",) if nested else ()
    columns, rows = builder.pop_columns(executor), np.arange(1, row_count + 1)
    return RawTable(columns, rows, options, "parquet", notes=notes, is_complete=row_count == total_rows)


def _format_values(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_timestamp(values.type) and values.type.tz:
        return _format_zoned_timestamps(values)
    if pa.types.is_duration(values.type):
        seconds = values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        return pa.array(map(format_elapsed_time, np.nan_to_num(seconds)), pa.string(), mask=np.isnan(seconds))
    if pa.types.is_float16(values.type):
        values = pa.array(values.to_numpy(zero_copy_only=False).astype(str)).cast(pa.float64())
    if pa.types.is_floating(values.type):
        # pandas stores integer ids as floats if one of them is missing.
        is_integer = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**62))
        digits = pc.if_else(is_integer, values, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))
    if not isinstance(values.type, pa.UuidType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return values.cast(pa.string())
    texts = (cell.hex() if isinstance(cell, bytes) else cell and str(cell) for cell in values.to_pylist())
    return pa.array(texts, pa.string())


def _format_zoned_timestamps(values: pa.Array) -> pa.Array:
    """Return local times with their UTC offsets. Placeholder dates and unknown zones stay in UTC."""
    utc = values.cast(pa.timestamp(values.type.unit))
    seconds = utc.to_numpy(zero_copy_only=False).astype("M8[s]")
    is_regular = (seconds >= np.datetime64("1901-01-01")) & (seconds < np.datetime64("2262-01-01"))
    offsets = np.zeros(len(values), "m8[m]")
    with suppress(ZoneInfoNotFoundError):
        # pandas uses the tzdata package, whereas Arrow needs a system database that Windows lacks.
        local = pd.DatetimeIndex(seconds[is_regular], tz="UTC").tz_convert(values.type.tz).tz_localize(None)
        offsets[is_regular] = local.to_numpy() - seconds[is_regular]
    distinct, codes = np.unique(offsets.view(np.int64), return_inverse=True)
    suffixes = [str(timezone(timedelta(minutes=offset)))[3:] or "Z" for offset in distinct.tolist()]
    local_times = pc.add(utc, pa.array(offsets.astype(f"m8[{values.type.unit}]")))
    return pc.binary_join_element_wise(local_times.cast(pa.string()), pa.array(suffixes).take(codes), "")
