"""Blockwise decompression and transcoding to UTF-8."""

import codecs
import gzip
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BytesIO
from itertools import filterfalse, islice
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

from engine.errors import LogError, SuggestedFix
from engine.formatting import quote_excerpt, quote_excerpts
from engine.log.importing.formats import FORMATS
from engine.log.importing.limits import (
    MAX_ROW_BYTES,
    check_compression_ratio,
    check_memory,
    check_workbook_size,
)

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1257": "Baltic (Windows)",
    "cp1255": "Hebrew (Windows)",
    "cp1256": "Arabic (Windows)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB)",
    "cp949": "Korean",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp874": "Thai (Windows)",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "utf-16-le": "Unicode (UTF-16 LE)",
    "utf-16-be": "Unicode (UTF-16 BE)",
    "utf-32": "Unicode (UTF-32)",
}
_LOG_SUFFIXES = {".gz", *(suffix for file_format in FORMATS for suffix in file_format.suffixes)}
_ODS_MANIFEST = "META-INF/manifest.xml"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class InputStream(ExitStack):
    """A file's content, or that of its member if the file is a gzip or zip archive."""

    def __init__(self, path: Path, member: str | None) -> None:
        super().__init__()
        self.name = path.name
        self.member = member
        self.members: tuple[str, ...] = ()
        self.path = path

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.push(self)
            self._file = self.enter_context(self.path.open("rb"))
            self.size = os.fstat(self._file.fileno()).st_size
            self.content: IO[bytes] = self._file
            for _ in range(3):
                self.head = self.content.read(4096)
                self.content.seek(0)
                if not self._unwrap_archive():
                    cleanup.pop_all()
                    return self
            raise LogError("It is an archive within an archive within an archive. Unpack it first.")

    @property
    def signature(self) -> bytes:
        """``head`` without NULs, byte order mark and leading whitespace, so that UTF-16 reads as ASCII."""
        return self.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")

    @property
    def read_fraction(self) -> float:
        return min(self._file.tell() / max(self.size, 1), 1.0)

    def iter_blocks(self) -> Iterator[bytes]:
        self.content.seek(0)
        unpacked_size = 0
        while block := self.content.read(MAX_ROW_BYTES):
            unpacked_size += len(block)
            check_compression_ratio(self._file.tell(), unpacked_size)
            yield block

    def open_seekable(self) -> IO[bytes]:
        """Return the content for random access, buffered in memory if it is compressed."""
        if self.content is self._file:
            self._file.seek(0)
            return self._file
        buffer = BytesIO()
        for block in self.iter_blocks():
            check_memory(buffer.tell())
            buffer.write(block)
        buffer.seek(0)
        return buffer

    def _unwrap_archive(self) -> bool:
        if self.head.startswith(b"\x1f\x8b"):
            self.content = cast(IO[bytes], self.enter_context(gzip.GzipFile(fileobj=self.content, mode="rb")))
            self.name = self.name.removesuffix(".gz")
            return True
        if not self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return False
        archive = self.enter_context(zipfile.ZipFile(self.content))
        names = archive.namelist()
        if not _WORKBOOK_PARTS.isdisjoint(names):
            check_workbook_size(self.size, [part.file_size for part in archive.infolist()])
            if _ODS_MANIFEST in names and b"encryption-data" in archive.read(_ODS_MANIFEST):
                raise create_password_error()
            return False
        if "[Content_Types].xml" in names:
            raise LogError("This is an Office document, not a workbook. Export the log as CSV or XLSX.")
        self.name = self.member = self._select_member(names)
        if archive.getinfo(self.member).flag_bits & 1:
            raise LogError("The archive is protected by a password. Unpack it, and open the file in it.")
        self.content = self.enter_context(archive.open(self.member))
        return True

    def _select_member(self, names: list[str]) -> str:
        paths = {name: PurePosixPath(name) for name in names if not name.endswith("/")}
        files = [name for name, path in paths.items() if not path.name.startswith((".", "~$"))]
        logs = [name for name in files if paths[name].suffix.lower() in _LOG_SUFFIXES]
        logs = [name for name in logs if not paths[name].name.lower().startswith(("readme", "licen"))]
        self.members = tuple(logs or files)
        if self.member in files:
            return self.member
        if not files:
            raise LogError("The archive is empty.")
        if self.member is None and len(self.members) == 1:
            return self.members[0]
        prefix = f"The archive has no file {quote_excerpt(self.member)}. " if self.member else ""
        raise LogError(
            f"{prefix}Which file in the archive is the log? It holds {quote_excerpts(self.members)}.",
            (SuggestedFix(name, {"member": name}) for name in self.members),
        )


def create_password_error() -> LogError:
    return LogError("The workbook is protected by a password. Save a copy without one, and open that.")


class Utf8Transcoder:
    """Yields ``blocks`` as UTF-8. If ``encoding`` is ``None``, the first non-ASCII block decides it."""

    def __init__(self, blocks: Iterable[bytes], encoding: str | None) -> None:
        self.encoding = encoding
        self._blocks = blocks

    def __iter__(self) -> Iterator[bytes]:
        decoder = None
        try:
            for index, block in enumerate(self._blocks):
                if self.encoding is None and block.isascii() and (index or not is_wide_encoding(block)):
                    yield block
                    continue
                if decoder is None:
                    self.encoding = self.encoding or _detect_encoding(block, not index)
                    decoder = _create_decoder(self.encoding)
                if self.encoding != "utf-8" or not block.isascii() or decoder.getstate()[0]:
                    block = decoder.decode(block).encode().removeprefix(b"" if index else codecs.BOM_UTF8)
                yield block
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            others = [name for name in ("utf-8", "cp1252") if name != self.encoding]
            raise LogError(
                f"Some text is not valid {self.encoding}. The file is cut off or in another encoding.",
                [SuggestedFix(f"Read as {ENCODINGS[name]}", {"encoding": name}) for name in others],
                settings=["encoding"],
            ) from error


def _create_decoder(name: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(name)
    except LookupError:
        raise LogError(f"There is no encoding {quote_excerpt(name)}.", settings=["encoding"]) from None
    return codecs.getincrementaldecoder(name)()


def is_wide_encoding(head: bytes) -> bool:
    """Return whether ``head`` is the start of UTF-16 or UTF-32 text."""
    return b"\0" in head[:4] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _detect_encoding(block: bytes, is_first: bool) -> str:
    import chardet

    if not (is_first and is_wide_encoding(block)):
        # ASCII lines carry no evidence, and the block's last line may end inside a character.
        lines = list(islice(filterfalse(bytes.isascii, block.splitlines(keepends=True)), 200))
        block = b"".join(line for line in lines if line.endswith((b"\n", b"\r"))) or lines[0]
    return str(chardet.detect(block, compat_names=False, include_encodings=ENCODINGS)["encoding"])
