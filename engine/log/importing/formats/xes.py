"""Reads XES as a table with one row per event. Trace attributes become the columns ``case:KEY``."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from engine.arrays import Codes
from engine.errors import LogError
from engine.executor import Executor
from engine.formatting import format_count
from engine.log.importing.formats.stream import InputStream, Utf8Transcoder, is_wide_encoding
from engine.log.importing.formats.xes_parser import TAG_TOO_LONG, Element, parse_batches
from engine.log.importing.limits import MAX_ROW_BYTES, check_columns, check_size
from engine.log.importing.raw_table import RawColumn, RawTable, encode_if_repetitive, make_unique_names
from engine.log.options import ReadOptions

_MISPLACED_EVENTS = "It has events inside other elements than traces, which XES forbids."
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w.-]+)""")
# Most writers fill the global attributes with placeholders, which must not become an activity or a time.
_PLACEHOLDER = re.compile(
    r"(?i)(unknown|default|_*invalid_*|none|string|name|resource|-?[01](\.0)?|19(70|69)-.*|)"
)
# Joining values while they are in the CPU cache is faster than converting each to Arrow. XML has no NUL.
_SEPARATOR = "\0"

type _Chunk = tuple[Codes, pa.Array]
"""The indices of the traces or events that have an attribute, and its values."""
type _ChunkLists = dict[str, list[_Chunk]]


def read_table(stream: InputStream, options: ReadOptions, executor: Executor, limit: int | None) -> RawTable:
    declared = _DECLARED_ENCODING.match(stream.head)
    encoding = options.encoding
    if not encoding and not is_wide_encoding(stream.head):
        encoding = declared[1].decode() if declared else "utf-8"
    blocks = iter(Utf8Transcoder(stream.iter_blocks(), encoding))
    builder, is_complete = _TableBuilder(), True
    for batch in parse_batches(_Batch, blocks, executor):
        builder.add_batch(batch)
        executor.report_progress(stream.read_fraction, "Reading events")
        if limit is not None and builder.event_count > limit and stream.read_fraction < 1:
            is_complete = False
            break
    columns, notes = executor.run_task(builder.build_columns)
    rows = np.arange(1, builder.event_count + 1)
    classifier = _resolve_classifier(builder.classifiers, columns)
    return RawTable(columns, rows, options, "xes", (), notes, is_complete=is_complete, classifier=classifier)


class _Batch:
    """The content of consecutive fragments. Trace index 0 is the last trace of the previous batch."""

    def __init__(self) -> None:
        self.trace_count = 0
        self.trace_of_event: list[int] = []  # -1 for an event outside any trace
        self.defaults: dict[tuple[str, str], str] = {}
        self.classifiers: list[str] = []
        self._trace_attributes: list[tuple[int, str, str]] = []
        self._attribute_counts: list[int] = []
        self._event_texts: dict[str, list[str]] = {"key": [], "value": []}
        # A compiled XPath holds a lock during evaluation, so tasks do not share them.
        self._compile_xpath = cache(partial(etree.ETXPath, regexp=False, smart_strings=False))

    def add_tree(self, root: Element, is_continued: bool) -> None:
        """``is_continued`` means that the first trace continues the last trace of the previous tree."""
        traces = enumerate(root.iterchildren("{*}trace"), self.trace_count + (not is_continued))
        indices: dict[Element | None, int] = {trace: index for index, trace in traces}
        self.trace_count += len(indices) - is_continued
        self._trace_attributes += [
            (index, child.get("key", ""), child.get("value"))
            for child in self._compile_xpath("*/*/@value/..")(root)
            if (index := indices.get(child.getparent())) is not None
        ]
        for element in root.iterchildren("{*}global", "{*}classifier"):
            scope = element.get("scope", "event")
            self.defaults |= {(scope, child.get("key", "")): child.get("value", "") for child in element}
            if scope == "event":
                self.classifiers.append(element.get("keys", ""))
        if events := list(root.iter("{*}event")):
            indices[root] = -1
            try:
                self.trace_of_event += [indices[event.getparent()] for event in events]
            except KeyError:
                raise LogError(_MISPLACED_EVENTS) from None
            self._add_event_attributes(root, events)

    def _add_event_attributes(self, root: Element, events: list[Element]) -> None:
        counts = list(map(len, events))
        columns = [self._compile_xpath(f"*/{events[0].tag!s}/*/@{name}")(root) for name in self._event_texts]
        if any(len(column) != sum(counts) for column in columns):
            # Lists and containers have no value, and the XPath omits events outside traces.
            children = [[child for child in event if child.get("value") is not None] for event in events]
            counts = list(map(len, children))
            columns = [[child.get(name, "") for child in chain(*children)] for name in self._event_texts]
        self._attribute_counts += counts
        for texts, column in zip(self._event_texts.values(), columns, strict=True):
            texts += [_SEPARATOR.join(column)] if column else []

    def finish_batch(self) -> None:
        owners, *columns = list(zip(*self._trace_attributes, strict=True)) or [(), (), ()]
        self.trace_chunks = _group_by_key(np.array(owners, np.int32), *columns)
        events = np.repeat(np.arange(len(self.trace_of_event), dtype=np.int32), self._attribute_counts)
        self.event_chunks = _group_by_key(events, *self._event_texts.values())


def _group_by_key(owners: Codes, *columns: Sequence[str]) -> dict[str, _Chunk]:
    """``columns`` are the keys and the values, in runs joined by ``_SEPARATOR``."""
    keys, values = (pc.split_pattern(pa.array(runs, pa.string()), _SEPARATOR).flatten() for runs in columns)
    if (pc.max(pc.binary_length(values)).as_py() or 0) > MAX_ROW_BYTES:
        raise LogError(TAG_TOO_LONG)
    keys = keys.dictionary_encode()
    check_columns(len(keys.dictionary))
    codes = keys.indices.to_numpy().astype(np.int16)
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(codes)))
    return {
        key: (owners[group], encode_if_repetitive(values.take(group)))
        for key, group in zip(keys.dictionary.to_pylist(), groups, strict=False)
        if key
    }


class _TableBuilder:
    def __init__(self) -> None:
        self.trace_count = self.event_count = 0
        self.classifiers: list[str] = []
        self._event_chunks: _ChunkLists = defaultdict(list)
        self._trace_chunks: _ChunkLists = defaultdict(list)
        self._defaults: dict[tuple[str, str], str] = {}
        self._trace_of_event: list[Codes] = []

    def add_batch(self, batch: _Batch) -> None:
        self._defaults |= batch.defaults
        for chunks, added, offset in (
            (self._trace_chunks, batch.trace_chunks, self.trace_count - 1),
            (self._event_chunks, batch.event_chunks, self.event_count),
        ):
            for key, (owners, values) in added.items():
                chunks[key].append((owners + offset, values))
        traces = np.array(batch.trace_of_event, np.int32)
        self._trace_of_event.append(np.where(traces < 0, traces, traces + (self.trace_count - 1)))
        self.classifiers += batch.classifiers
        self.trace_count += batch.trace_count
        self.event_count += len(traces)
        check_size(self.event_count, len(self._trace_chunks) + len(self._event_chunks))

    def build_columns(self) -> tuple[dict[str, RawColumn], tuple[str, ...]]:
        """Return the columns and the notes on them."""
        trace_of_event = np.concatenate(self._trace_of_event)
        trace_columns = dict(self._pop_columns("trace", self._trace_chunks, self.trace_count))
        names, notes = _name_traces(trace_columns.get("concept:name"), self.trace_count)
        trace_columns["concept:name"] = names
        events = np.arange(self.event_count)
        columns = {"case:concept:name": names}
        for key, column in self._pop_columns("event", self._event_chunks, self.event_count):
            columns[key] = column.select_rows(events)
        for key, column in trace_columns.items():
            columns[f"case:{key}"] = column.select_rows(trace_of_event)
        if empty_count := self.trace_count - np.count_nonzero(np.bincount(trace_of_event + 1)[1:]):
            notes += (f"Left out: {format_count(int(empty_count), 'trace')} without any event.",)
        return columns, notes

    def _pop_columns(self, scope: str, chunks: _ChunkLists, count: int) -> Iterator[tuple[str, RawColumn]]:
        """Yield columns of ``count + 1`` rows. The last row serves events outside any trace."""
        defaults = {key: value for (owner, key), value in self._defaults.items() if owner == scope}
        for key in filter(None, defaults | chunks):
            parts = chunks.pop(key, [])
            default = defaults.get(key, "")
            if _PLACEHOLDER.fullmatch(default) or (scope, key) == ("trace", "concept:name"):
                default = ""
            if parts or default:
                column = RawColumn.from_chunks([pa.array([default]), *(values for _, values in parts)])
                owners = np.concatenate([np.array([count], np.int32), *(owners for owners, _ in parts)])
                rows = np.zeros(count + 1, np.int32)
                rows[owners] = np.arange(len(owners), dtype=np.int32)
                yield key, column.select_rows(rows)


def _name_traces(column: RawColumn | None, count: int) -> tuple[RawColumn, tuple[str, ...]]:
    """Return a unique name for each trace, followed by a blank, and a note if any name was generated."""
    names, notes = column.get_cells(np.arange(count)) if column else pa.repeat("", count), []
    if len(pc.unique(names)) < count or pc.any(pc.equal(names, "")).as_py():
        notes.append("Some traces have no name, or the same name as another. They were given numbers.")
        names = pa.array(make_unique_names(names.to_pylist(), "Trace"))
    return RawColumn(pa.chunked_array([names, [""]], pa.string())), tuple(notes)


def _resolve_classifier(classifiers: list[str], columns: Iterable[str]) -> tuple[str, ...]:
    """Return the columns of the first classifier that has a key outside the lifecycle and org extensions."""
    # Many writers do not quote a key that contains a space, so the keys are matched, longest first.
    names = [name for name in columns if name and not name.startswith(("lifecycle:", "org:", "time:"))]
    pattern = rf"(?<![^\s'])(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?![^\s'])"
    return next(filter(None, (tuple(dict.fromkeys(re.findall(pattern, keys))) for keys in classifiers)), ())
