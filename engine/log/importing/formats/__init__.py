"""The table of file formats. Each module's ``read_table(stream, options, executor, limit)`` returns text."""

from typing import NamedTuple


class FileFormat(NamedTuple):
    module: str
    """Imported on first use, because start-up time dominates on small logs."""
    suffixes: tuple[str, ...]
    """These select the members of an archive. A file's format depends on ``signature`` alone."""
    signature: bytes
    """A regular expression for ``Stream.signature``. The first match wins."""


FORMATS = (
    FileFormat("workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    FileFormat("parquet", (".parquet",), rb"PAR1"),
    FileFormat("xes", (".xes",), rb"<(\?xml|!--|!DOCTYPE|(\w+:)?log[\s>/])"),
    FileFormat("delimited", (".csv", ".tsv", ".txt"), rb""),
)
