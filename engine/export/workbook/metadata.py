"""The Settings sheet: what a workbook stores so that its analysis can be repeated."""

import json
from collections.abc import Iterable

import msgspec

from engine.audit.plan import Plan
from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.errors import LogError, SettingsError
from engine.export.case_table import match_case_ids
from engine.export.workbook.migration import migrate_from_format_1
from engine.export.xlsx.compare import CellRow, read_records
from engine.export.xlsx.limits import split_text
from engine.export.xlsx.sheets import Match, NumberFormat, SheetColumn, TableSheet
from engine.log.options import ReadOptions
from engine.storage.serialization import deserialize_settings, serialize_settings
from engine.version import ANALYSIS_VERSION, NAME, VERSION

FORMAT = 2
SETTINGS_SHEET = "Settings"

_PART_TITLE, _TEXT_TITLE = "Part", "Stored for verification"
_PART_LENGTH = 600


class WorkbookMetadata(msgspec.Struct, frozen=True):
    format: int
    version: str
    analysis_version: int
    source_name: str
    sha256: str
    read_options: ReadOptions | None = msgspec.field(name="reading")
    """``None`` for a log that was not read from a file."""
    plan: Plan
    all_cases: bool
    is_partial: bool = msgspec.field(name="partial")
    reviewed_cases: tuple[str, ...] = ()
    """The ids of the cases that are listed only because they have a review."""


def build_metadata(audit: Audit, reviews: Reviews, all_cases: bool) -> WorkbookMetadata:
    source, log = audit.log.source, audit.result.log
    is_reviewed = match_case_ids(log, () if all_cases else reviews.case_ids)
    return WorkbookMetadata(
        FORMAT,
        VERSION,
        ANALYSIS_VERSION,
        # A file name can hold surrogates, which a cell cannot.
        source.path.name.encode("utf-8", "replace").decode("utf-8") if source else "",
        source.sha256 if source else "",
        source.options if source else None,
        audit.plan,
        all_cases,
        audit.result.is_partial,
        tuple(log.case_ids[is_reviewed & ~audit.is_finding].tolist()),
    )


def build_settings(metadata: WorkbookMetadata) -> TableSheet:
    """Store ASCII JSON in numbered parts, which survives sorting and saving in another program."""
    parts = split_text(json.dumps(serialize_settings(metadata)), _PART_LENGTH)
    numbers = SheetColumn(_PART_TITLE, range(1, len(parts) + 1), NumberFormat.INDEX, Match.NONE)
    texts = SheetColumn(_TEXT_TITLE, parts, NumberFormat.WRAPPED, Match.NONE, max_width=88)
    return TableSheet((numbers, texts), max_printed_rows=6)


def read_metadata(rows: Iterable[CellRow], file_name: str) -> WorkbookMetadata:
    """Parse the ``rows`` of the Settings sheet. Raise ``LogError`` if they are damaged or too new."""
    damage_error = LogError(
        f"The sheet '{SETTINGS_SHEET}' in {file_name} does not hold the settings that {NAME} stores there. "
        "Choose the workbook as it was exported."
    )
    records = read_records(rows, (_PART_TITLE, _TEXT_TITLE))
    parts = sorted((number, str(text)) for number, text in records if isinstance(number, int | float))
    try:
        data = json.loads("".join(text for _, text in parts))
    except (ValueError, RecursionError) as error:
        raise damage_error from error
    stored_format = data.get("format") if isinstance(data, dict) else None
    if not isinstance(stored_format, int) or stored_format < 1:
        raise damage_error
    if stored_format > FORMAT:
        raise LogError(f"{file_name} was made by a newer version of {NAME}. Update {NAME} to verify it.")
    if stored_format == 1:
        migrate_from_format_1(data)
    try:
        return deserialize_settings(WorkbookMetadata, data)
    except SettingsError as error:
        raise LogError(f"The settings stored in {file_name} cannot be used. {error.message}") from error
