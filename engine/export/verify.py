"""Verification: repeating the analysis that a workbook records, and comparing the result with its cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from engine.arrays import Mask
from engine.audit.reviews import Reviews
from engine.audit.run import run_audit
from engine.errors import LogError, SettingsError
from engine.executor import Executor
from engine.export.case_table import match_case_ids
from engine.export.workbook.context import WorkbookContext, build_context
from engine.export.workbook.metadata import FORMAT, SETTINGS_SHEET, WorkbookMetadata, read_metadata
from engine.export.workbook.migration import adapt_to_format_1, pin_full_period
from engine.export.workbook.registry import FINDINGS_SHEET, SHEETS, build_sheets
from engine.export.xlsx.compare import CellRow, Mismatch, WordingRule, compare_sheet, read_records
from engine.export.xlsx.limits import get_base_name
from engine.export.xlsx.sheets import drop_version_specific
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.log.read import read_log
from engine.log.source import compute_file_digest
from engine.progress import Progress, no_progress, scale_progress
from engine.version import ANALYSIS_VERSION, NAME, VERSION

_PARTIAL_RUN = "The workbook is from a partial run, which was stopped early. It was compared with a full run."


@dataclass(frozen=True)
class Verification:
    differences: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """Observations that do not fail the verification."""
    finding_count: int = 0
    """The number of cases that the repeat flags or finds in breach."""
    only_flags_differ: bool = False
    """The workbook is from another analysis, and all that does not depend on it is confirmed."""

    @property
    def is_same(self) -> bool:
        return not self.differences

    @property
    def summary_text(self) -> str:
        if self.only_flags_differ:
            return "The source, reconciliation, events and control results are confirmed, but not the flags."
        if not self.is_same:
            return "The workbook differs from a repeat of its analysis on this log."
        return (
            "The source is unchanged, and a repeat of the analysis gives the same findings: "
            f"{format_count(self.finding_count)}. Reviews are judgements, and are not checked."
        )


def verify(workbook: str | Path, log_path: str | Path, progress: Progress = no_progress) -> Verification:
    """Raise ``LogError`` if ``workbook`` is not an exported workbook, or if either file cannot be opened."""
    workbook, log_path = Path(workbook), Path(log_path)
    progress(0, "Opening the workbook")
    with _open_workbook(workbook) as reader:
        settings = _read_rows(reader, SETTINGS_SHEET, scale_progress(progress, 0, 0))
        metadata = read_metadata(settings, workbook.name)
        if metadata.read_options is None:
            raise LogError(f"{workbook.name} cannot be verified: its log was not read from a file.")
        version, differences = f"{NAME} {metadata.version}", [_PARTIAL_RUN] if metadata.is_partial else []
        version_note = f"The workbook was made with {version}, and repeated with version {VERSION}."
        notes = [version_note] if metadata.version != VERSION else []
        try:
            log = read_log(log_path, metadata.read_options, scale_progress(progress, 0, 0.3))
            if metadata.format == 1:
                pin_full_period(log)
            audit = run_audit(log, metadata.plan, scale_progress(progress, 0.3, 0.6))
        except (LogError, SettingsError) as error:
            digest = compute_file_digest(log_path, scale_progress(progress, 0.6, 1))
            if digest == metadata.sha256:
                raise
            differences.append(f"The analysis cannot be repeated. {error.full_message}")
            return Verification((_describe_change(metadata, log_path, digest), *differences), tuple(notes))
        if log.source is not None and log.source.sha256 != metadata.sha256:
            differences.insert(0, _describe_change(metadata, log_path, log.source.sha256))
        context = build_context(audit, Reviews(), metadata, scale_progress(progress, 0.6, 0.6))
        mismatches = list(_compare_workbook(reader, context, False, scale_progress(progress, 0.6, 0.9)))
        changes = [item.message for item in mismatches if not item.sentences]
        if changes and metadata.analysis_version != ANALYSIS_VERSION:
            is_listed = _match_listed_cases(reader, audit.result.log, scale_progress(progress, 0.9, 0.9))
            context = replace(context, is_finding=is_listed | audit.in_breach)
            mismatches = list(_compare_workbook(reader, context, True, scale_progress(progress, 0.9, 1)))
    remaining = [item.message for item in mismatches if not item.sentences]
    differences += remaining
    only_flags_differ = bool(changes) and not differences
    if remaining != changes:
        analysis = f"{version}, analysis {metadata.analysis_version}"
        differences.append(f"The flags can be verified only by the version that made them: {analysis}.")
    if rewordings := [item.message for item in mismatches if item.sentences]:
        count = format_count(len(rewordings), "cell")
        notes.append(f"Wording is not verified, and differs in {count}. The first is in {rewordings[0]}")
    return Verification(tuple(differences), tuple(notes), int(audit.is_finding.sum()), only_flags_differ)


def _match_listed_cases(reader: CalamineWorkbook, log: EventLog, progress: Progress) -> Mask:
    names = [name for name in reader.sheet_names if get_base_name(name) == FINDINGS_SHEET]
    rows = (row for name in names for row in read_records(_read_rows(reader, name, progress), ["Case"]))
    return match_case_ids(log, [str(case_id) for (case_id,) in rows])


def _compare_workbook(
    reader: CalamineWorkbook, context: WorkbookContext, ignores_flags: bool, progress: Progress
) -> Iterator[Mismatch]:
    """With ``ignores_flags``, skip all that depends on the version of the analysis."""
    sheets = build_sheets(context, scale_progress(progress, 0, 0.3))
    is_format_1, currencies = context.metadata.format == 1, list(context.totals.in_scope)
    if is_format_1 and len(currencies) > 1:
        yield Mismatch("The workbook adds amounts in different currencies together. Export it again.")
    wording, names = _build_wording_rule(context), dict.fromkeys([*sheets, *reader.sheet_names])
    for name, (start, stop) in zip(names, pairwise(np.linspace(0.3, 1, len(names) + 1)), strict=True):
        spec = SHEETS.get(get_base_name(name))
        if spec is None or (ignores_flags and spec.is_version_specific):
            continue
        if name not in sheets:
            yield Mismatch(f"The workbook has a sheet '{name}', which the repeat does not give.")
        elif name not in reader.sheet_names:
            yield Mismatch(f"The sheet '{name}' is missing from the workbook.")
        else:
            read_rows = partial(_read_rows, reader, progress=scale_progress(progress, start, start))
            sheet = drop_version_specific(sheets[name]) if ignores_flags else sheets[name]
            if is_format_1:
                sheet, rows = adapt_to_format_1(name, sheet, currencies, read_rows)
            else:
                rows = read_rows(name)
            yield from compare_sheet(name, sheet, rows, wording, scale_progress(progress, start, stop))


def _build_wording_rule(context: WorkbookContext) -> WordingRule:
    """Sentences cite activities and values without quotation marks. Another version may cite other facts."""
    audit, log, metadata = context.audit, context.audit.log, context.metadata
    people = (log.read_options.person, *(control.person for control in audit.plan.controls))
    columns = log.attributes.keys() & {*people, *audit.result.scored_attributes}
    names = frozenset(log.activities).union(*(log.attributes[name].categories.tolist() for name in columns))
    return WordingRule(names, allows_new_facts=(metadata.format, metadata.version) != (FORMAT, VERSION))


@contextmanager
def _open_workbook(path: Path) -> Iterator[CalamineWorkbook]:
    prefix = f"{path.name} is not a workbook that {NAME} exported"
    try:
        with path.open("rb") as file:
            reader = CalamineWorkbook.from_filelike(file)
        if SETTINGS_SHEET not in reader.sheet_names:
            raise LogError(f"{prefix}, or its sheet '{SETTINGS_SHEET}' has been deleted or renamed.")
        yield reader
    except OSError as error:
        raise LogError(f"{path.name} cannot be opened. {error.strerror or error}.") from error
    except CalamineError as error:
        message = f"{prefix}, or it is damaged or has a password. Choose the .xlsx file of the findings."
        raise LogError(message) from error


def _read_rows(reader: CalamineWorkbook, name: str, progress: Progress) -> Iterator[CellRow]:
    if name not in reader.sheet_names:
        return iter(())
    with Executor(progress) as executor:
        executor.report_progress(0, f"Reading the sheet {name}")
        sheet = executor.run_task(partial(reader.get_sheet_by_name, name, load_merged_cells=False))
    return sheet.iter_rows() if sheet.height else iter(())


def _describe_change(metadata: WorkbookMetadata, path: Path, digest: str) -> str:
    return (
        f"The source has changed: {path.name} is not the file that the workbook was made from. "
        f"Its SHA-256 is {digest}; that of {metadata.source_name} was {metadata.sha256}."
    )
