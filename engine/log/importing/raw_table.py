"""A file's cells as text, before columns have roles."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrays import Codes, Ints, compute_offsets
from engine.executor import Executor
from engine.log.options import ReadOptions

BATCH_SIZE = 1 << 18
"""Texts per batch: enough to amortise Python's overhead, few enough to fit the CPU cache."""
UNNAMED_PREFIX = "Column"
ERROR_VALUE = r"^#(?:[¡¿]?[\p{Lu}_/]{2,}0?[!?]|N/[ABD]|NV|Н/Д|I/T|YOK|HIÁNYZIK|GETTING_DATA|#{4,})$"
"""Spreadsheet error values such as #N/A and #DIV/0!, also as a localised Excel writes them to CSV."""
PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class RawColumn:
    texts: pa.ChunkedArray
    index: Codes | None = None
    """Each row's index into ``texts``, or -1 for a blank. ``None`` if there is one text per row."""

    @classmethod
    def from_chunks(cls, chunks: Sequence[pa.Array]) -> Self:
        """Concatenate ``chunks``, each a string array or a dictionary array."""
        texts = [getattr(chunk, "dictionary", chunk) for chunk in chunks]
        if not any(isinstance(chunk, pa.DictionaryArray) for chunk in chunks):
            return cls(pa.chunked_array(texts, pa.string()))
        index, offset = [], 0
        for chunk, values in zip(chunks, texts, strict=True):
            indices = np.arange(len(chunk), dtype=np.int32) if values is chunk else chunk.indices.to_numpy()
            index.append(indices + offset)
            offset += len(values)
        return cls(pa.chunked_array(texts), np.concatenate(index))

    def iter_batches(self, size: int = BATCH_SIZE) -> Iterator[pa.Array]:
        """Yield ``texts`` in batches, trimmed of ``PADDING``."""
        for start in range(0, len(self.texts), size):
            yield pc.utf8_trim(self.texts.slice(start, size).combine_chunks(), PADDING)

    def expand_to_rows(self, values: NDArray, blank: object) -> NDArray:
        """Map ``values``, one per text, to one per row."""
        return values if self.index is None else np.append(values, np.array(blank, values.dtype))[self.index]

    def select_rows(self, rows: NDArray[np.integer]) -> RawColumn:
        return RawColumn(self.texts, rows.astype(np.int32) if self.index is None else self.index[rows])

    def get_cells(self, rows: Ints) -> pa.Array:
        """Return the trimmed text of ``rows``."""
        indices = rows if self.index is None else self.index[rows]
        # ChunkedArray.take would first concatenate the chunks.
        bounds = compute_offsets(np.array([len(chunk) for chunk in self.texts.chunks], np.int64))
        order = np.argsort(indices, kind="stable")
        blanks, *groups = np.split(indices[order], np.searchsorted(indices[order], bounds[:-1]))
        chunks = [pa.repeat("", len(blanks))] + [
            chunk.take(group - offset)
            for chunk, group, offset in zip(self.texts.chunks, groups, bounds, strict=False)
        ]
        return pc.utf8_trim(pa.concat_arrays(chunks).take(np.argsort(order)), PADDING)

    def encode_values(self) -> EncodedColumn:
        """Dictionary-encode the normalised texts."""
        raw = self.texts.cast(pa.large_string()).dictionary_encode().combine_chunks()
        codes, values = raw.indices.to_numpy(), _normalize_texts(raw.dictionary)
        encoded = EncodedColumn(self.expand_to_rows(codes, -1), values)
        is_distinct = values.equals(raw.dictionary) and not pc.any(pc.equal(values, "")).as_py()
        return encoded if is_distinct else encoded.rename_values(values)


class EncodedColumn(NamedTuple):
    codes: Codes
    """Each row's index into ``values``, or -1 for a blank."""
    values: pa.Array

    def remap_codes(self, codes: NDArray[np.integer], values: pa.Array) -> EncodedColumn:
        """Replace each code ``i`` with ``codes[i]``."""
        return EncodedColumn(np.append(codes.astype(np.int32), np.int32(-1))[self.codes], values)

    def rename_values(self, names: pa.Array) -> EncodedColumn:
        """Replace ``values`` with ``names``, merging duplicates. An empty name becomes a blank."""
        merged = pc.if_else(pc.equal(names, ""), None, names).dictionary_encode()
        return self.remap_codes(merged.indices.fill_null(-1).to_numpy(), merged.dictionary)

    def take_rows(self, rows: NDArray[np.integer], sort: bool = True) -> EncodedColumn:
        """Return ``rows``, without unused values."""
        selected = EncodedColumn(self.codes[rows], self.values)
        used = np.zeros(len(self.values) + 1, bool)
        used[selected.codes] = True
        kept = np.flatnonzero(used[:-1])
        if sort:
            kept = kept[pc.sort_indices(self.values.take(kept)).to_numpy()]
        elif len(kept) == len(self.values):
            return selected
        codes = np.full(len(self.values), -1)
        codes[kept] = np.arange(len(kept))
        return selected.remap_codes(codes, self.values.take(kept))


class MalformedRow(NamedTuple):
    """A row that could not be split or converted into cells."""

    row: int
    reason: str
    value: str


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: dict[str, RawColumn]
    rows: Ints
    """Each row's number in the file, not necessarily ascending."""
    options: ReadOptions
    """The requested options, with the file options resolved."""
    kind: str
    """One of "text", "workbook", "parquet" and "xes"."""
    malformed_rows: tuple[MalformedRow, ...] = ()
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    is_complete: bool = True
    """False if reading stopped at a row limit."""
    sha256: str = ""
    classifier: tuple[str, ...] = ()
    """The columns that identify an activity according to the file's XES classifier."""

    def get_first_indices(self, count: int) -> Ints:
        """Return the indices of the file's first ``count`` rows. Padded short rows are stored last."""
        indices = np.arange(min(count, len(self.rows)))
        if len(self.rows) > count:
            indices = np.flatnonzero(self.rows <= self.rows[indices].max())
        return indices[np.argsort(self.rows[indices], kind="stable")[:count]]

    def sample_columns(self, size: int = 2000) -> dict[str, list[str]]:
        """Return the first ``size`` texts of each column."""
        indices = self.get_first_indices(size)
        return {name: column.get_cells(indices).to_pylist() for name, column in self.columns.items()}


class ColumnBuilder:
    """Collects batches of rows, each given as one text array per column."""

    def __init__(self, names: Iterable[str]) -> None:
        self._chunks: dict[str, list[pa.Array]] = {name: [] for name in make_unique_names(names)}

    def add_batch(self, arrays: Iterable[pa.Array]) -> None:
        for chunks, array in zip(self._chunks.values(), arrays, strict=True):
            chunks.append(array)

    def pop_columns(self, executor: Executor) -> dict[str, RawColumn]:
        names = list(self._chunks)
        columns = executor.map_tasks(RawColumn.from_chunks, map(self._chunks.pop, names))
        return dict(zip(names, columns, strict=True))


def encode_if_repetitive(texts: pa.Array) -> pa.Array:
    """Dictionary-encode ``texts`` if a sample has enough duplicates."""
    sample = texts[:2000]
    return texts.dictionary_encode() if len(pc.unique(sample)) < 0.7 * len(sample) else texts


def format_elapsed_time(seconds: float) -> str:
    """Return ``36:00:00`` or ``-0:15:00``."""
    minutes, remainder = divmod(round(abs(seconds)), 60)
    hours = f"-{minutes // 60}" if round(seconds) < 0 else f"{minutes // 60:02}"
    return f"{hours}:{minutes % 60:02}:{remainder:02}"


def make_unique_names(cells: Iterable[str], prefix: str = UNNAMED_PREFIX) -> list[str]:
    """Return a unique name for each of ``cells``. A blank one is named by ``prefix`` and its position."""
    cleaned = [unicodedata.normalize("NFC", " ".join(cell.strip(PADDING).split())) for cell in cells]
    reserved = set(cleaned)
    names: dict[str, None] = {}
    counters: dict[str, Iterator[int]] = {}
    for position, text in enumerate(cleaned, 1):
        name = stem = text or f"{prefix} {position}"
        while name in names or (name != text and name in reserved):
            name = f"{stem} ({next(counters.setdefault(stem, count(2)))})"
        names[name] = None
    return list(names)


def _normalize_texts(texts: pa.Array) -> pa.Array:
    """Remove invisible differences: padding, no-break spaces and decomposed accents."""
    texts = pc.utf8_trim(texts, PADDING)
    if pc.any(pc.starts_with(texts, '="')).as_py():
        # Exports for Excel write ="007" to preserve leading zeros.
        texts = pc.replace_substring_regex(texts, r'^="(\d+)"$', r"\1")
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    texts = pc.replace_substring(texts, "\u00a0", " ")
    is_decomposed = pc.match_substring_regex(texts, r"[\p{Mn}\x{1160}-\x{11FF}]")
    composed = [unicodedata.normalize("NFC", text) for text in texts.filter(is_decomposed).to_pylist()]
    return pc.replace_with_mask(texts, is_decomposed, pa.array(composed, texts.type))
