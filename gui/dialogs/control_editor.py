"""The dialog that edits a control test."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from engine.audit.conditions import Condition, Operator
from engine.audit.control_results import Censoring, ControlResult, check_control
from engine.audit.controls import MAX_DELAY_DAYS, Control
from engine.formatting import SECONDS_PER_UNIT
from engine.log.event_log import EventLog
from engine.mining.constraints.rules import Rule
from engine.progress import Progress
from gui.dialogs.condition_editor import ConditionEditor
from gui.dialogs.editor import EditorDialog, PreviewTask
from gui.widgets.inputs import ComboBox, NumberBox, with_name
from gui.widgets.layouts import GAP, make_column, make_container, make_form, make_row
from gui.widgets.text import make_label

_UNIT_NOTE = "Whole days are calendar days. Other limits count elapsed time."


def get_result_tone(result: ControlResult) -> str:
    if result.error or result.note:
        return "warning"
    return "breached" if len(result.breaches) else "good"


class ControlEditor(EditorDialog):
    def __init__(
        self, parent: QWidget, log: EventLog, censoring: Censoring | None, old: Control | None
    ) -> None:
        super().__init__(parent, "Control test", old is None)
        self._log, self._censoring = log, censoring
        person, amount = log.read_options.person or None, log.read_options.amount
        self.rule = ComboBox("Rule", {rule: rule.constraint_type.template for rule in Rule})
        self.first, self.second = (ComboBox(f"Activity {letter}", log.activities) for letter in "AB")
        self.second.setCurrentIndex(min(1, len(log.activities) - 1))
        self.times = with_name(QSpinBox(maximum=1_000_000, value=1), "Times")
        self.delay = NumberBox("Time", 0, MAX_DELAY_DAYS * SECONDS_PER_UNIT["days"])
        self.delay.setValue(30)
        self.unit = ComboBox("Unit", list(SECONDS_PER_UNIT))
        other_columns: dict[str | None, str] = {name: name for name in log.attributes if name != person}
        self.person = ComboBox("Person column", {None: person or "Choose a column", **other_columns})
        self.name = QLineEdit(placeholderText="Optional, such as the control’s number in your matrix")
        self.has_condition = QCheckBox("Only for cases &where…")
        self.has_condition.setEnabled(bool(log.attributes or (old and old.condition)))
        default_condition = Condition(amount, Operator.ABOVE) if amount else None
        self.condition = ConditionEditor(log, (old and old.condition) or default_condition)
        if old:
            self._show_control(old)
        self._parameter_fields = {
            "second": self.second,
            "max_count": make_container(make_row(self.times, None)),
            "delay": make_container(make_row(self.delay, self.unit, None)),
            "unit": make_label(_UNIT_NOTE, "caption", wrap=True),
            "person": self.person,
        }
        form = self._form = make_form()
        form.addRow("&Rule", self.rule)
        form.addRow("Activity &A", self.first)
        labels = ("Activity &B", "Times", "Time", " ", "&Person")
        for label, field in zip(labels, self._parameter_fields.values(), strict=True):
            form.addRow(label, field)
        form.addRow("Re&ference", self.name)
        fields = make_column(form, self.has_condition, (self.condition, 1), spacing=GAP)
        fields.addStretch(0)
        combo_boxes = (self.rule, self.first, self.second, self.unit, self.person)
        signals = (
            self.times.valueChanged,
            self.delay.valueChanged,
            self.has_condition.toggled,
            self.condition.changed,
        )
        self.set_fields(fields, *signals, *(combo.currentIndexChanged for combo in combo_boxes))
        self.rule.currentIndexChanged.connect(self._show_fields)
        self.has_condition.toggled.connect(self._show_fields)
        self._show_fields()

    def _show_control(self, control: Control) -> None:
        self.rule.select_value(control.rule)
        self.first.select_value(control.first)
        if control.rule.is_binary:
            self.second.select_value(control.second)
        if control.rule.is_timed:
            self.delay.setValue(control.delay)
            self.unit.select_value(control.unit)
        self.times.setValue(min(control.max_count, self.times.maximum()))
        self.person.select_value(None if control.person == self._log.read_options.person else control.person)
        self.name.setText(control.name)
        self.has_condition.setChecked(control.condition is not None)

    def _show_fields(self) -> None:
        for name, field in self._parameter_fields.items():
            self._form.setRowVisible(field, name in self.rule.current_value.parameter_names)
        self.condition.setVisible(self.has_condition.isChecked())
        self.fit_height()

    def build_value(self) -> Control:
        rule = self.rule.current_value
        values = {"max_count": self.times.value(), "delay": self.delay.value()}
        values |= {name: getattr(self, name).current_value for name in ("first", "second", "unit", "person")}
        condition = self.condition.build_condition() if self.has_condition.isChecked() else None
        parameters: dict[str, Any] = {name: values[name] for name in rule.parameter_names}
        return Control(rule, **parameters, condition=condition, name=self.name.text().strip())

    def make_preview_task(self, value: Control) -> PreviewTask:
        log, censoring = self._log, self._censoring

        def describe_result(_: Progress) -> tuple[str, str]:
            result = check_control(log, value, censoring)
            tone = get_result_tone(result)
            return f"{value.description:.300}.\n{result.summary:.300}", "info" if tone == "breached" else tone

        return describe_result
