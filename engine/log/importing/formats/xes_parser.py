"""Parses an XES document with lxml as a sequence of small trees, on both worker threads.

lxml releases the GIL only while it parses a whole document, and is fastest if the tree fits the CPU cache.
So the text is split into fragments, and each is wrapped in the tags that are open at its ends. The split
points are speculative: if one lies in a comment, parsing fails and is retried without it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import batched, chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from lxml import etree

from engine.errors import LogError
from engine.executor import Executor
from engine.formatting import quote_excerpt
from engine.log.importing.limits import MAX_ROW_BYTES, MAX_XML_DEPTH, MEGABYTE, check_memory

type Element = etree._Element

_FRAGMENT_SIZE = 1 << 15
_FRAGMENTS_PER_TASK = 64
_TREE_BYTES_PER_BYTE = 20
_PARSER_OPTIONS: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": False,
    "no_network": True,
    "collect_ids": False,
    "remove_blank_text": True,
    "remove_comments": True,
    "remove_pis": True,
}
_SPLIT_POINT = re.compile(rb"</(?:[\w.-]+:)?(?:event|trace)\s*>")
_LAST_TRACE_TAG = re.compile(rb"(?s).*(<(/?)((?:[\w.-]+:)?trace)(?:\s[^<>]*)?(?<!/)>)")
_LOG_END_TAG = re.compile(rb"</(?:[\w.-]+:)?log\s*>")
_TOO_DEEP = f"Its elements are nested more than {MAX_XML_DEPTH} deep, which is the limit."
TAG_TOO_LONG = f"It has a tag or comment longer than {MAX_ROW_BYTES // MEGABYTE} MB, which is the limit."


class TreeCollector(Protocol):
    def add_tree(self, root: Element, is_continued: bool) -> None: ...
    def finish_batch(self) -> None: ...


class _Fragment(NamedTuple):
    start_tags: bytes
    text: bytes
    end_tags: bytes
    line_offset: int


def parse_batches[T: TreeCollector](
    create: Callable[[], T], blocks: Iterator[bytes], executor: Executor
) -> Iterator[T]:
    """Yield a collector from ``create`` for each batch of fragments of the UTF-8 document in ``blocks``."""

    def parse_batch(batch: Sequence[_Fragment]) -> tuple[Sequence[_Fragment], T | etree.XMLSyntaxError]:
        try:
            return batch, _parse_fragments(batch, create())
        except etree.XMLSyntaxError as error:
            return batch, error

    failed: list[_Fragment] = []
    batches = batched(_split_document(blocks), _FRAGMENTS_PER_TASK, strict=False)
    for batch, result in executor.map_tasks(parse_batch, batches):
        if failed or isinstance(result, etree.XMLSyntaxError):
            parts = [*failed, *batch]
            text = b"".join(part.text for part in parts)
            merged = parts[0]._replace(text=text, end_tags=batch[-1].end_tags)
            failed, (_, result) = [merged], executor.run_task(parse_batch, [merged])
        if not isinstance(result, etree.XMLSyntaxError):
            failed = []
            yield result
        elif not merged.end_tags or len(merged.text) > 2 * MAX_ROW_BYTES:
            raise _translate_error(result, merged) from result


def _parse_fragments[T: TreeCollector](fragments: Iterable[_Fragment], collector: T) -> T:
    parser = etree.XMLParser(**_PARSER_OPTIONS)
    find_too_deep = etree.XPath("/".join("*" * MAX_XML_DEPTH), regexp=False)
    for fragment in fragments:
        root = etree.fromstring(b"".join(fragment[:3]), parser)
        if find_too_deep(root):
            raise LogError(_TOO_DEEP)
        for warning in parser.error_log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY]):
            raise etree.XMLSyntaxError(warning.message, warning.type, warning.line, warning.column)
        collector.add_tree(root, fragment.start_tags.count(b"<") > 1)
        del root  # The next tree reuses its memory, which is still in the CPU cache.
    collector.finish_batch()
    return collector


def _split_document(blocks: Iterator[bytes]) -> Iterator[_Fragment]:
    head = next(blocks, b"").lstrip()
    log_start, log_end = _read_root_tags(head)
    text, start_tags, trace_start, trace_end, line_offset = b"", b"", b"", b"", 0
    for block in chain([head], blocks):
        if len(block) >= MAX_ROW_BYTES and b"<" not in block and not block.isspace():
            raise LogError(TAG_TOO_LONG)
        start, position, text = 0, len(text), text + block
        while split := _SPLIT_POINT.search(text, max(position, start + _FRAGMENT_SIZE)):
            part, start = text[start : split.end()], split.end()
            if tag := _LAST_TRACE_TAG.match(part):
                trace_start, trace_end = (b"", b"") if tag[2] else (tag[1], b"</%s>" % tag[3])
            yield _Fragment(start_tags, part, trace_end + log_end, line_offset)
            start_tags = log_start + trace_start
            line_offset += int(np.count_nonzero(np.frombuffer(part, np.uint8) == 10))  # faster than count()
        text = text[start:]
        if len(text) > MAX_ROW_BYTES:
            check_memory(_TREE_BYTES_PER_BYTE * len(text))
    yield _Fragment(start_tags, text, b"", line_offset)


def _read_root_tags(head: bytes) -> tuple[bytes, bytes]:
    """Validate the prolog, and return the root's start tag, with its namespaces, and its end tag."""
    parser = etree.XMLPullParser(["start"], recover=True, **_PARSER_OPTIONS)
    for start in range(0, len(head), 512):
        parser.feed(head[start : start + 512])
        for _, root in parser.read_events():
            if (dtd := root.getroottree().docinfo.internalDTD) is not None and dtd.entities():
                raise LogError("It declares XML entities, which a log has no need of. They are not read.")
            if (name := re.split("[}:]", str(root.tag))[-1]) != "log":
                raise LogError(f"This is XML of another kind ({quote_excerpt(name)}), not an XES log.")
            name = f"{root.prefix}:log" if root.prefix else "log"
            uris = {f"xmlns:{prefix}" if prefix else "xmlns": uri for prefix, uri in root.nsmap.items()}
            namespaces = "".join(f' {key}="{escape(uri)}"' for key, uri in uris.items())
            return f"<{name}{namespaces}>".encode(), f"</{name}>".encode()
    if len(head) >= MAX_ROW_BYTES:
        raise LogError(TAG_TOO_LONG)
    return b"<log>", b"</log>"  # The strict parser reports the error.


def _translate_error(error: etree.XMLSyntaxError, fragment: _Fragment) -> LogError:
    if "Excessive depth" in error.msg:
        return LogError(_TOO_DEEP)
    size_errors = etree.ErrorTypes.ERR_RESOURCE_LIMIT, etree.ErrorTypes.ERR_COMMENT_NOT_FINISHED
    if error.code in size_errors and len(fragment.text) > MAX_ROW_BYTES:
        return LogError(TAG_TOO_LONG)
    if not fragment.end_tags and not _LOG_END_TAG.search(fragment.text):
        return LogError("The XES file is cut off: it ends before its log does. Export or copy it again.")
    line = (error.lineno or 1) + fragment.line_offset - fragment.start_tags.count(b"\n")
    # The positions in the parser's message are relative to the fragment.
    cause = re.sub(r",? (line|column) \d+", "", " ".join(error.msg.split()))[:200]
    cause = "an & that is not written as &amp;" if "EntityRef" in cause else cause.strip()
    return LogError(f"The XES file is damaged in line {line:,}: {cause}. Export it again.")
