"""Reads delimited text, such as CSV."""

import csv
import io
import re
from _csv import Reader
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import batched, chain, islice
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from engine.arrays import Ints
from engine.errors import LogError, SuggestedFix
from engine.executor import Executor
from engine.log.importing.column_names import TOTAL_WORDS
from engine.log.importing.date_formats import is_date
from engine.log.importing.formats.stream import InputStream, Utf8Transcoder
from engine.log.importing.header import HEADER_SEARCH_ROWS, Header, find_header
from engine.log.importing.limits import MAX_ROW_BYTES, MEGABYTE, check_size
from engine.log.importing.raw_table import (
    PADDING,
    ColumnBuilder,
    MalformedRow,
    RawColumn,
    RawTable,
    encode_if_repetitive,
)
from engine.log.options import DELIMITERS, ReadOptions

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
_NO_QUOTES_FIX = SuggestedFix("Read quotation marks as ordinary text", {"quotes": False})
_SAMPLE_BYTES = 1 << 18
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class _Dialect(NamedTuple):
    delimiter: str
    quotes: bool
    header: Header
    column_count: int
    """The most frequent cell count."""
    has_space_after_delimiter: bool
    body_offset: int
    """The byte offset of the first row below the header."""


class _PaddedRows(NamedTuple):
    rows: Ints
    columns: list[pa.Array]
    malformed_rows: list[MalformedRow]
    has_short_rows: bool


def read_table(stream: InputStream, options: ReadOptions, executor: Executor, limit: int | None) -> RawTable:
    transcoder = Utf8Transcoder(stream.iter_blocks(), options.encoding)
    blocks = iter(transcoder)
    head = next(blocks, b"")
    dialect = _detect_dialect(head, options)
    is_complete = limit is None or next(blocks, None) is None
    if not is_complete:
        head, blocks = head[: head.find(b"\n", dialect.body_offset + _SAMPLE_BYTES) + 1 or None], iter(())
    body = _BodyReader(chain([head[dialect.body_offset :]], blocks))
    ragged_rows: dict[int, str] = {}
    builder = ColumnBuilder((dialect.header.names + [""] * dialect.column_count)[: dialect.column_count])
    row_count = 0
    batches = (batch.columns for batch in _parse_batches(body, dialect, ragged_rows))
    for batch in executor.map_tasks(lambda arrays: list(map(encode_if_repetitive, arrays)), batches):
        builder.add_batch(batch)
        row_count += len(batch[0])
        check_size(row_count + 4 * len(ragged_rows), dialect.column_count)
        executor.report_progress(stream.read_fraction, "Reading rows")

    first_row = dialect.header.row + 1
    end_row = first_row + row_count + len(ragged_rows)
    rows = np.delete(np.arange(first_row, end_row), np.fromiter(ragged_rows, np.int64) - first_row)
    if is_complete and _is_truncated(body.tail, dialect):
        raise LogError(
            f"The file ends in the middle of row {end_row - 1:,}, so it seems to be "
            "cut off. Export or copy it again. If that row is whole, end it with a line break."
        )
    malformed_rows: list[MalformedRow] = []
    row_numbers, has_short_rows = [rows], False
    ragged_batches = batched(ragged_rows.items(), 5000, strict=False)
    for padded in executor.map_tasks(partial(_pad_rows, dialect), ragged_batches):
        row_numbers.append(padded.rows)
        malformed_rows += padded.malformed_rows
        has_short_rows |= padded.has_short_rows
        builder.add_batch(padded.columns)
    rows = np.concatenate(row_numbers) if ragged_rows else rows
    columns = builder.pop_columns(executor)
    if is_complete and options.quotes is None and body.has_quotes:
        executor.run_task(_check_quotes, columns.values(), rows, malformed_rows, dialect)
    if dialect.quotes and body.has_quotes and f'{dialect.delimiter} "'.encode() in head[:4096]:
        columns = {name: _strip_quotes(column) for name, column in columns.items()}
    encoding = transcoder.encoding or ("utf-8" if is_complete else None)
    resolved = replace(options, encoding=encoding, delimiter=dialect.delimiter, header_row=dialect.header.row)
    notes = dialect.header.notes
    if has_short_rows:
        notes += ("Some rows have fewer cells than the header. Their last columns were read as blank.",)
    if options.encoding is None and not (encoding or "utf").startswith("utf"):
        notes += (f"The text was read as {encoding}. If letters look wrong, choose another encoding.",)
    return RawTable(columns, rows, resolved, "text", tuple(malformed_rows), notes, is_complete=is_complete)


def _detect_dialect(head: bytes, options: ReadOptions) -> _Dialect:
    if not head.strip(b" \t\r\n\0"):
        raise LogError("The file is empty.")
    max_rows = HEADER_SEARCH_ROWS + (options.header_row or 0)
    lines = [match.group() for match in islice(_LINE.finditer(head), 5 * max_rows)]
    if len(lines[0]) >= MAX_ROW_BYTES - 4:
        raise _create_row_size_error()
    texts = [line.decode(errors="replace") for line in lines]
    declared = re.match(r'"?sep=([^"\r\n])', texts[0], re.IGNORECASE)
    delimiters = options.delimiter or (declared[1] if declared and declared[1].isascii() else DELIMITERS)
    dialects, quotes = [], options.quotes is not False
    for delimiter in delimiters:
        reader = _create_reader(texts, delimiter, quotes)
        records = [(cells, reader.line_num) for cells in islice(reader, max_rows)]
        rows = [cells for cells, _ in records]
        header = find_header(rows, options)
        body_rows = [cells for cells in rows[header.row :] if any(cells)]
        widths = Counter(map(len, body_rows) if body_rows else [len(header.names)])
        width, match_count = widths.most_common(1)[0]
        if header.row and len(header.names) == width + 1 and not rows[header.row - 1][-1].strip():
            header = header._replace(names=header.names[:width])
        # A trailing delimiter adds a column; nonblank cells beyond the header do not.
        has_excess_cells = any("".join(cells[len(header.names) :]).strip() for cells in body_rows)
        if width < len(header.names) or has_excess_cells:
            width = len(header.names)
        line_count = records[header.row - 1][1] if header.row else 0
        start, agreement = sum(map(len, lines[:line_count])), match_count / max(len(body_rows), 1)
        has_space = f"{delimiter} " in texts[max(line_count - 1, 0)]
        rank = width > 1, header.score, header.row > 0, agreement, width
        dialects.append((rank, _Dialect(delimiter, quotes, header, width, has_space, start)))
    _, best = max(dialects, key=lambda ranked: ranked[0])
    if best.column_count < 2:
        raise LogError(
            "The file has only one column, and a log needs a case and an activity. "
            "Its columns should be separated by commas, semicolons, tabs or pipes.",
            [_NO_QUOTES_FIX] if best.quotes and texts[0].startswith('"') else [],
            settings=["delimiter"],
        )
    return best


def _create_row_size_error() -> LogError:
    return LogError(
        f"It has a row or a value longer than {MAX_ROW_BYTES // MEGABYTE} MB, which is the limit. "
        "A quotation mark that is never closed can cause this.",
        [_NO_QUOTES_FIX],
    )


def _create_reader(lines: Iterable[str], delimiter: str, quotes: bool) -> Reader:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=delimiter != " ")


class _BodyReader(io.RawIOBase):
    """A file object over ``blocks`` for pyarrow. It records the tail and whether any quote occurs."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self.has_quotes = False
        self.tail = b""
        self.error: Exception | None = None

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        try:
            block = b"" if self.closed else next(filter(None, self._blocks), b"")
        except Exception as error:  # re-raised by the consuming thread
            self.error, block = error, b""
        if block:
            self.has_quotes = self.has_quotes or b'"' in block
            self.tail = (self.tail + block[-_SAMPLE_BYTES:])[-_SAMPLE_BYTES:]
        return block


def _parse_batches(
    body: _BodyReader, dialect: _Dialect, ragged_rows: dict[int, str]
) -> Iterator[pa.RecordBatch]:
    """Yield the rows with ``column_count`` cells, and add the others to ``ragged_rows`` by row number."""

    def collect_ragged_row(row: arrow_csv.InvalidRow) -> str:
        ragged_rows[dialect.header.row + row.number] = row.text
        return "skip"

    names = [str(index) for index in range(dialect.column_count)]
    try:
        yield from arrow_csv.open_csv(
            body,
            # pyarrow reports row numbers only when it is single-threaded.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * MAX_ROW_BYTES),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quotes else False,
                newlines_in_values=dialect.quotes,
                ignore_empty_lines=False,
                invalid_row_handler=collect_ragged_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if body.tail and not body.error:
            raise _create_row_size_error() from error
    finally:
        body.close()
    if body.error:
        raise body.error


def _split_row(text: str, dialect: _Dialect) -> list[str]:
    return next(_create_reader([text], dialect.delimiter, dialect.quotes), [])


def _pad_rows(dialect: _Dialect, ragged_rows: Iterable[tuple[int, str]]) -> _PaddedRows:
    """Pad short rows with blanks. A row with excess cells may be misaligned, so it is malformed."""
    rows, malformed_rows, header_width = {}, [], len(dialect.header.names)
    for row_number, text in ragged_rows:
        cells = _split_row(text, dialect)
        if "".join(cells[header_width:]).strip(PADDING):
            malformed_rows.append(MalformedRow(row_number, "More cells than the header", text))
        else:
            rows[row_number] = cells
    columns = []
    for index in range(dialect.column_count):
        texts = [cells[index] if index < len(cells) else "" for cells in rows.values()]
        columns.append(encode_if_repetitive(pa.array(texts, pa.string())))
    has_short_rows = any(1 < len(cells) < header_width for cells in rows.values())
    return _PaddedRows(np.array(list(rows), np.int64), columns, malformed_rows, has_short_rows)


def _is_truncated(tail: bytes, dialect: _Dialect) -> bool:
    """Return whether the last row lacks a line break and is shorter than the preceding rows."""
    *before, last = re.split(r"\r\n?|\n", tail.decode(errors="replace"))[-6:]
    has_open_quote = last.count('"') % 2 and re.search(rf'(^|{re.escape(dialect.delimiter)})"[^"]+$', last)
    if dialect.quotes and has_open_quote:
        return True
    cells, rows = _split_row(last, dialect), [_split_row(line, dialect) for line in before[1:]]
    if len(cells) < 2 or TOTAL_WORDS.match(cells[0]) or {len(row) for row in rows} != {dialect.column_count}:
        return False
    if len(cells) < len(dialect.header.names):
        return all(row[len(cells)] for row in rows)
    # A date that is truncated between two digits can still be valid.
    last_cells, length = [row[-1] for row in rows], len(cells[-1])
    if len(last_cells) < 3 or len(set(map(len, last_cells))) > 1 or not all(map(is_date, last_cells)):
        return False
    date = last_cells[0]
    return 0 < length < len(date) and date[length - 1 : length + 1].isdigit() and "." not in date[11:length]


def _check_quotes(
    columns: Iterable[RawColumn], rows: Ints, malformed_rows: list[MalformedRow], dialect: _Dialect
) -> None:
    """Raise if a multiline cell contains whole rows, which indicates an unbalanced quote."""
    # A delimiter followed by a space is prose, and is not counted unless the dialect has such spaces.
    replacement = dialect.delimiter if dialect.has_space_after_delimiter else ""
    min_count = max(len(dialect.header.names) - 1, 1)
    suspect_rows = [malformed.row for malformed in malformed_rows if "\n" in malformed.value]
    for column in columns:
        masks = [np.zeros(0, bool)]
        for texts in column.iter_batches():
            is_multiline = np.array(pc.match_substring(texts, "\n"))
            if is_multiline.any():
                multiline = texts.filter(is_multiline)
                without_prose = pc.replace_substring(multiline, f"{dialect.delimiter} ", replacement)
                delimiter_counts = pc.count_substring(without_prose, dialect.delimiter).to_numpy()
                line_counts = pc.count_substring_regex(multiline, r"\n[^\r\n]").to_numpy()
                is_multiline[is_multiline] = delimiter_counts >= min_count * np.maximum(0.6 * line_counts, 1)
            masks.append(is_multiline)
        if (holds_rows := np.concatenate(masks)).any():
            suspect_rows.append(int(rows[column.expand_to_rows(holds_rows, False)].min()))
    if suspect_rows:
        raise LogError(
            f"A quotation mark in row {min(suspect_rows):,} is not closed in that row, so the rows after it "
            "would be read as part of one cell.",
            [_NO_QUOTES_FIX, SuggestedFix("The cell is meant to hold several lines", {"quotes": True})],
        )


def _strip_quotes(column: RawColumn) -> RawColumn:
    """Strip the quotes that pyarrow keeps after a delimiter and a space."""
    return replace(column, texts=pc.replace_substring_regex(column.texts, r'^ +"(.*)" *$', r"\1"))
