"""A labelled slider whose changes are debounced."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from gui.jobs import make_timer
from gui.widgets.inputs import with_name
from gui.widgets.layouts import make_row
from gui.widgets.text import escape_tooltip, make_label

_DEBOUNCE_MS = 200


class LabeledSlider(QWidget):
    committed = Signal()
    """Emitted once the user has stopped moving the slider."""

    def __init__(self, name: str, tooltip: str, format_value: Callable[[int], str]) -> None:
        super().__init__(toolTip=escape_tooltip(tooltip))
        self.slider = with_name(QSlider(Qt.Orientation.Horizontal), name)
        self.slider.setAccessibleDescription(tooltip)
        self._format_value, self._value_label = format_value, make_label()
        self._value_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("100%"))
        self._debounce_timer = make_timer(self, _DEBOUNCE_MS, self.committed.emit)
        self.slider.valueChanged.connect(lambda: self._debounce_timer.start())
        self.slider.valueChanged.connect(lambda value: self._value_label.setText(format_value(value)))
        self.setLayout(make_row(make_label(name, "muted"), self.slider, self._value_label))

    @property
    def is_moving(self) -> bool:
        return self.slider.isSliderDown() or self._debounce_timer.isActive()

    def show_value(self, value: int, minimum: int, maximum: int) -> None:
        """Set the range and the value without emitting ``committed``."""
        with QSignalBlocker(self.slider):
            self.slider.setRange(minimum, maximum)
            self.slider.setPageStep(max(1, (maximum - minimum + 1) // 10))
            self.slider.setValue(value)
        self._value_label.setText(self._format_value(self.slider.value()))
