"""Verification of workbooks in format 1, which have no key columns and name no currencies."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from engine.audit.project import pin_utc_zone
from engine.export.xlsx.cells import to_cells
from engine.export.xlsx.compare import CellRow, read_records
from engine.export.xlsx.sheets import FormRow, FormSheet, Match, NumberFormat, Sheet, SheetColumn, TableSheet
from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod

_ADDED_LABELS = ("Period of the extract", "Data check", "Currency", "Analysis version", "Model ")
"""The prefixes of the form rows that format 1 lacks."""
_IGNORED_TITLES = ("Key", "Keys", "Pattern", "Rank", "Example case", "Evidence")
"""Format 1 has no keys, and merged the patterns that had the same title."""


def migrate_from_format_1(data: dict[str, Any]) -> None:
    """Upgrade stored settings. Format 1 showed times in UTC, and counted a day as 24 hours."""
    data["analysis_version"] = 1
    pin_utc_zone(data.get("reading"))
    with suppress(KeyError, TypeError):  # Validation names the damaged key.
        for control in data["plan"]["controls"]:
            if control["unit"] == "days" and control["rule"] in ("within", "not sooner"):
                control |= {"unit": "hours", "delay": 24 * control["delay"]}


def pin_full_period(log: EventLog) -> None:
    """Format 1 took the range of all timestamps as the extract's period, on which results depend."""
    if log.timestamps is not None and log.event_count:
        vars(log)["extract_period"] = ExtractPeriod(log.timestamps.min(), log.timestamps.max())


def adapt_to_format_1(
    name: str, sheet: Sheet, currencies: list[str], read_rows: Callable[[str], Iterable[CellRow]]
) -> tuple[Sheet, Iterable[CellRow]]:
    """Return the expected sheet and the actual rows in comparable forms. Mixed totals are not compared."""
    suffixes = tuple(f" ({currency})" for currency in currencies if currency)

    def adapt_title(title: str, item: FormRow | SheetColumn) -> tuple[str, Match]:
        if item.number_format is NumberFormat.DECIMAL and title.endswith(suffixes):
            return title.removesuffix(suffixes[0]), Match.NONE if len(currencies) > 1 else item.match
        return title, item.match

    def adapt_row(row: FormRow) -> FormRow:
        label, match = adapt_title(row.label, row)
        return replace(row, label=label, match=Match.NONE if label.startswith(_ADDED_LABELS) else match)

    if isinstance(sheet, FormSheet):
        return replace(sheet, rows=tuple(map(adapt_row, sheet.rows))), read_rows(name)
    columns = []
    for column in sheet.columns:
        title, match = adapt_title(column.title, column)
        if match is not Match.NONE and (title not in _IGNORED_TITLES or name.startswith("Events")):
            columns.append(replace(column, title=title))
    if name == "Controls":
        # The Method sheet has each control's description under its number.
        texts = [(str(row[0]).split(" (")[0], str(row[1])) for row in read_rows("Method") if len(row) > 1]
        labels = (f"Control {number}" for number in range(1, len(sheet) + 1))
        descriptions = ["".join(text for key, text in texts if key == label) for label in labels]
        columns[0] = replace(columns[0], values=descriptions, is_key=True)
    if name != "Patterns":
        return TableSheet(tuple(columns)), read_rows(name)
    titles = [column.title for column in columns]
    expected = _sum_by_kind(zip(*(to_cells(column.values) for column in columns), strict=True), titles)
    actual = _sum_by_kind(read_records(read_rows(name), titles), titles)
    columns = [replace(item, values=expected[item.title], is_key=item.title == "Kind") for item in columns]
    return TableSheet(tuple(columns)), [titles, *actual.to_numpy().tolist()]


def _sum_by_kind(records: Iterable[CellRow], titles: list[str]) -> pd.DataFrame:
    table = pd.DataFrame([record for record in records if record[0]], columns=titles).set_index("Kind")
    return table.apply(pd.to_numeric, errors="coerce").groupby("Kind").sum().reset_index()
