"""Preview data for the import dialog, and the dependencies between its options."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.log.event_log import EventLog
from engine.log.importing.raw_table import RawTable
from engine.log.options import ROLES, ReadOptions, as_name_tuple, with_file_options

PREVIEW_ROWS = 100
_DEPENDENT_OPTIONS = {
    "member": ("sheet", "header_row", "encoding", "delimiter", "quotes"),
    "sheet": ("header_row",),
    "delimiter": ("header_row",),
    "encoding": ("header_row", "delimiter"),
    "header_row": (),
}
_ROW_NEUTRAL_OPTIONS = {"set_aside", "merge_names", "lifecycle", "zone", "period", "decimal", "ignore"}
_ROW_NEUTRAL_OPTIONS |= {"person", "amount", "currency"}


@dataclass(frozen=True, eq=False)
class Preview:
    """A table's first rows."""

    rows: list[int]
    cells: dict[str, list[str]]

    @classmethod
    def from_table(cls, table: RawTable) -> Preview:
        rows = table.rows[table.get_first_indices(PREVIEW_ROWS)]
        return cls(rows.tolist(), table.sample_columns(PREVIEW_ROWS))


def apply_option_changes(options: ReadOptions, detected: ReadOptions, changes: dict[str, Any]) -> ReadOptions:
    """Return ``options`` with ``changes`` and dependent resets. ``detected`` holds the detected roles."""
    resets: dict[str, Any] = {}
    for name, value in changes.items():
        if name in _DEPENDENT_OPTIONS:
            # The table may now have other columns, so all column options are reset.
            resets |= dict.fromkeys((*_DEPENDENT_OPTIONS[name], *ROLES)) | {"recognise": True, "ignore": ()}
        elif name in (*ROLES, "ignore"):
            names = set(as_name_tuple(value))
            resets["ignore"] = tuple(column for column in options.ignore if column not in names)
            # A column has one role, unless it is part of a joined label.
            for role in ROLES if len(names) == 1 or name == "ignore" else ():
                assigned = as_name_tuple(getattr(detected, role))
                if role != name and names.intersection(assigned) and (len(assigned) == 1 or name == "ignore"):
                    resets[role] = tuple(column for column in assigned if column not in names) or None
    if "timestamp" in changes | resets:
        resets["date_format"] = None
    if not _ROW_NEUTRAL_OPTIONS.issuperset(changes):
        # set_aside was confirmed only for the rows that were unreadable under the previous options.
        resets["set_aside"] = False
    return replace(options, **(resets | changes))


def is_same_table(first: ReadOptions, second: ReadOptions) -> bool:
    return with_file_options(first, second) == first


def list_timestamp_examples(table: RawTable, log: EventLog) -> list[tuple[str, str]]:
    """Return the source text and the parsed value of the earliest, a middle and the latest timestamp."""
    if log.timestamps is None:
        return []
    examples, names = {}, as_name_tuple(log.read_options.timestamp)
    for event in (log.timestamps.argmin(), log.event_count // 2, log.timestamps.argmax()):
        index = np.flatnonzero(table.rows == log.source_rows[event])
        text = " ".join(table.columns[name].get_cells(index)[0].as_py() for name in names)
        time = log.timestamps[event].item()
        is_valid = not isinstance(time, int)  # numpy returns an int outside the years 1 to 9999
        examples[text] = f"{time.day} {time:%b %Y, %H:%M:%S}" if is_valid else str(log.timestamps[event])
    return list(examples.items())
