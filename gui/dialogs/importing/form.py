"""The fields of the import dialog. The form shows options and reports changes, and holds no state."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any
from zoneinfo import available_timezones

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QInputDialog, QMenu, QSpinBox, QToolButton, QWidget

from engine.log.importing.formats.stream import ENCODINGS
from engine.log.importing.raw_table import RawTable
from engine.log.options import (
    DATE_FORMATS,
    DECIMAL_MARKS,
    DELIMITERS,
    LIFECYCLES,
    ROLE_NAMES,
    ROLES,
    ReadOptions,
    as_name_tuple,
)
from gui.dialogs.base import open_dialog
from gui.widgets.inputs import ComboBox, make_tool_button
from gui.widgets.layouts import make_container, make_form, make_row
from gui.widgets.text import escape_mnemonics, escape_tooltip, make_label

_PATTERN = "%"
_FIXED_OPTIONS: dict[str, Mapping[Any, str]] = {
    "lifecycle": LIFECYCLES,
    "decimal": {None: "Automatic", **DECIMAL_MARKS},
    "date_format": {None: "Automatic", **DATE_FORMATS, _PATTERN: "Another pattern…"},
    "delimiter": {None: "Automatic", **{mark: name.capitalize() for mark, name in DELIMITERS.items()}},
    "encoding": {None: "Automatic", **ENCODINGS},
}
_UNASSIGNED_LABELS = {
    "currency": "None, or in the amount",
    "case": "Choose…",
    "activity": "Choose…",
    "timestamp": "None (row order)",
}
_JOIN_TOOLTIPS = {
    "case": "Join another column to the case id",
    "activity": "Join another column to the activity",
    "timestamp": "Add a time-of-day column",
}
_TOOLTIPS = {
    "case": "The column whose value is the same for all events of one order, claim or other case.",
    "activity": "The column that says which step was done.",
    "timestamp": "The column that puts a case's events in order.",
    "person": "Who did the step. Controls such as segregation of duties need it.",
    "amount": "The money at stake in a case.",
    "currency": "The currency of each amount. Amounts in different currencies are never added together.",
    "lifecycle_column": "The column that says whether a row is the start or the completion of a step.",
    "zone": "Times with an offset are converted to this zone. Times without one are taken to be in it.",
}


@cache
def list_zone_names() -> list[str]:
    """Return the selectable time zones. The first call reads hundreds of files, so make it in a job."""
    areas = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
    return ["UTC", *sorted(name for name in available_timezones() if name.startswith(areas))]


class ImportForm(QWidget):
    options_changed = Signal(object)
    """New values by ``ReadOptions`` field name."""

    def __init__(self) -> None:
        super().__init__()
        self.combo_boxes: dict[str, ComboBox] = {}
        self._options = ReadOptions()
        self._columns: list[str] = []
        self._fields: dict[str, QWidget] = {}
        self._join_buttons: dict[str, QToolButton] = {}
        self._form = make_form(6)
        self._form.setContentsMargins(0, 0, 10, 0)
        self.setLayout(self._form)
        self.examples = make_label("", "caption", wrap=True)
        self.header_row = QSpinBox(maximum=10_000)
        self.header_row.setSpecialValueText("None")
        self.header_row.setKeyboardTracking(False)
        self.header_row.valueChanged.connect(partial(self._change_option, "header_row"))
        self.check_boxes = {
            "quotes": QCheckBox("Quotation marks enclose cells"),
            "set_aside": QCheckBox("Set unreadable rows aside"),
            "merge_names": QCheckBox("Merge near-identical activity names"),
        }
        self._add_field("columns", make_label("Columns", "heading"))
        self._add_combo_boxes(**ROLE_NAMES, lifecycle="A step counts", decimal="Decimal mark")
        self._add_field("times", make_label("Times", "section"))
        self._add_combo_boxes(date_format="Written as", zone="Time zone")
        self._add_field("examples", self.examples)
        self._add_field("file", make_label("File", "section"))
        self._add_combo_boxes(member="In archive", sheet="Sheet")
        self._add_field("header_row", self.header_row, "Header row")
        self._add_combo_boxes(delimiter="Delimiter", encoding="Encoding")
        for name, check_box in self.check_boxes.items():
            check_box.clicked.connect(lambda is_on, name=name: self.options_changed.emit({name: is_on}))
            self._add_field(name, check_box)

    def show_options(
        self, options: ReadOptions, table: RawTable | None, examples: Sequence[tuple[str, str]] = ()
    ) -> None:
        """Without a ``table``, show only the fields that could make the file readable."""
        self._options, self._columns = options, list(table.columns) if table else []
        choices = {
            **_FIXED_OPTIONS,
            "zone": {None: "As in the file", **_label_names(list_zone_names() if table else ())},
            "member": _label_names(table.members if table else ()),
            "sheet": _label_names(table.sheets if table else ()),
        }
        for role in ROLES:
            choices[role] = {"": _UNASSIGNED_LABELS.get(role, "None"), **_label_names(self._columns)}
        for name, combo in self.combo_boxes.items():
            combo.set_options(choices[name])
            self._show_value(name)
        for role, button in self._join_buttons.items():
            column_count = len(as_name_tuple(getattr(options, role)))
            button.setEnabled(column_count == 1 if role == "timestamp" else column_count > 0)
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(1 if options.header_row is None else options.header_row)
        # No-break spaces keep each parsed value on one line.
        lines = (
            f"{text[:40]} " + f"→ {parsed}".replace(" ", "\N{NO-BREAK SPACE}") for text, parsed in examples
        )
        self.examples.setText("\n".join(lines))
        for name, check_box in self.check_boxes.items():
            check_box.setChecked(getattr(options, name) is not False)

        kind = table.kind if table else "text"
        has_header = kind in ("text", "workbook")
        is_relevant = {
            "lifecycle": options.lifecycle_column,
            "decimal": kind == "text" and options.amount,
            "currency": table and (options.amount or options.currency),
            "examples": examples,
            "file": has_header or options.member or options.set_aside or options.merge_names,
            "header_row": has_header,
            **{name: getattr(options, name) for name in ("member", "sheet", "set_aside", "merge_names")},
            **dict.fromkeys(("times", "date_format", "zone"), table and options.timestamp),
            **dict.fromkeys(("delimiter", "encoding", "quotes"), kind == "text"),
        }
        for name, field in self._fields.items():
            self._form.setRowVisible(field, bool(is_relevant.get(name, table)))

    def make_join_menu(self, role: str) -> QMenu:
        menu, assigned = QMenu(self), as_name_tuple(getattr(self._options, role))
        for name in self._columns:
            if name not in assigned:
                menu.addAction(escape_mnemonics(name), partial(self._change_option, role, (*assigned, name)))
        return menu

    def _show_value(self, name: str) -> None:
        value = getattr(self._options, name) or ("" if name in ROLES else None)
        self.combo_boxes[name].select_value(value, " + ".join(as_name_tuple(value)))

    def _change_option(self, name: str, value: object) -> None:
        if name == "date_format" and value == _PATTERN:
            self._show_value(name)
            self._ask_pattern()
        elif value != getattr(self._options, name):
            self.options_changed.emit({name: value})

    def _ask_pattern(self) -> None:
        dialog, current = QInputDialog(self), self._options.date_format or ""
        dialog.setWindowTitle("Date pattern")
        dialog.setLabelText(
            "%d day, %m month, %b month's name, %Y year, %y two-digit year,\n"
            "%H hour, %M minute, %S second, %f fraction, %z offset"
        )
        dialog.setTextValue(current if "%" in current else "%d/%m/%Y %H:%M:%S")
        dialog.textValueSelected.connect(lambda text: self.options_changed.emit({"date_format": text}))
        open_dialog(dialog)

    def _show_join_menu(self, role: str) -> None:
        menu, button = self.make_join_menu(role), self._join_buttons[role]
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _add_combo_boxes(self, **labels: str) -> None:
        for name, label in labels.items():
            combo = self.combo_boxes[name] = ComboBox(label)
            combo.setToolTip(escape_tooltip(_TOOLTIPS.get(name, "")))
            combo.activated.connect(
                lambda _, name=name, combo=combo: self._change_option(name, combo.current_value)
            )
            field: QWidget = combo
            if name in _JOIN_TOOLTIPS:
                show_menu = partial(self._show_join_menu, name)
                button = self._join_buttons[name] = make_tool_button("add", _JOIN_TOOLTIPS[name], show_menu)
                field = make_container(make_row(combo, button, spacing=2))
            self._add_field(name, field, label)

    def _add_field(self, name: str, field: QWidget, label: str = "") -> None:
        self._fields[name] = field
        self._form.addRow(label, field) if label else self._form.addRow(field)


def _label_names(names: Iterable[str]) -> dict[Any, str]:
    return {name: name for name in names}
