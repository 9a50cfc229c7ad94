"""The fields of a ``Condition``: a column, an operator, and a number or a list of values."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.audit.conditions import Condition, Operator
from engine.log.event_log import EventLog
from engine.log.statistics import count_cases_by_value
from gui.widgets.checklist import Checklist, make_zero_counts
from gui.widgets.inputs import ComboBox, NumberBox
from gui.widgets.layouts import make_column, make_row


class ConditionEditor(QWidget):
    changed = Signal()

    def __init__(self, log: EventLog, condition: Condition | None) -> None:
        super().__init__()
        self._log, self._is_operator_explicit = log, False
        self.attribute = ComboBox("Column", list(log.attributes))
        self.operator = ComboBox("Comparison", {operator: operator.value for operator in Operator})
        self.number, self.values = NumberBox("Number", -1e15, 1e15), Checklist("values")
        layout = make_column(make_row((self.attribute, 1), self.operator, self.number), (self.values, 1))
        layout.addStretch(0)
        self.setLayout(layout)
        if condition:
            self.attribute.select_value(condition.attribute)
            self.operator.select_value(condition.operator)
            self.number.setValue(condition.number)
        self._load_values(condition.values if condition else ())
        self._show_operand()
        self.attribute.currentIndexChanged.connect(self._on_attribute_changed)
        self.operator.currentIndexChanged.connect(self._show_operand)
        self.operator.activated.connect(lambda: setattr(self, "_is_operator_explicit", True))
        self.number.valueChanged.connect(self.changed)
        self.values.changed.connect(self.changed)
        if not condition:
            self._on_attribute_changed()

    def build_condition(self) -> Condition:
        attribute, operator = self.attribute.current_value, self.operator.current_value
        if operator.is_numeric:
            return Condition(attribute, operator, number=self.number.value())
        return Condition(attribute, operator, self.values.checked_names)

    def _load_values(self, checked_names: Sequence[str]) -> None:
        log, attribute = self._log, self.attribute.current_value
        if attribute in log.attributes:
            self.values.load_names(lambda: count_cases_by_value(log, attribute), checked_names)
        else:
            self.values.load_names(lambda: make_zero_counts(()), checked_names)

    def _on_attribute_changed(self) -> None:
        self._load_values(())
        is_amount = self.attribute.current_value == self._log.read_options.amount
        if not self._is_operator_explicit and is_amount != self.operator.current_value.is_numeric:
            self.operator.select_value(Operator.ABOVE if is_amount else Operator.IS)
        self.changed.emit()

    def _show_operand(self) -> None:
        self.number.setVisible(self.operator.current_value.is_numeric)
        self.values.setVisible(not self.operator.current_value.is_numeric)
        self.changed.emit()
