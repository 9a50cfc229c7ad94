"""Buttons and input fields."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from PySide6.QtCore import QDate, QLocale, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDateEdit,
    QDoubleSpinBox,
    QLineEdit,
    QPushButton,
    QToolButton,
    QWidget,
)

from gui import theme
from gui.jobs import Callback
from gui.widgets.text import escape_tooltip


def with_name[W: QWidget](widget: W, name: str) -> W:
    """Set the accessible name of ``widget`` and return it."""
    widget.setAccessibleName(name)
    return widget


def make_button(
    text: str, on_click: Callback | None = None, role: str = "", icon: str = "", tooltip: str = ""
) -> QPushButton:
    """``role`` selects a style in style.qss: primary, quiet, inline, tab or segment."""
    button = QPushButton(f" {text}" if icon else text)
    button.setProperty("role", role)
    button.setToolTip(escape_tooltip(tooltip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        theme.set_icon(button, icon, {"primary": "on_accent", "quiet": "accent"}.get(role, "muted"))
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def make_tool_button(icon: str, tooltip: str, on_click: Callback) -> QToolButton:
    button = with_name(QToolButton(), tooltip)
    button.setToolTip(escape_tooltip(tooltip))
    theme.set_icon(button, icon)
    button.clicked.connect(lambda: on_click())
    return button


def make_search_box(placeholder: str) -> QLineEdit:
    box = with_name(QLineEdit(placeholderText=placeholder, clearButtonEnabled=True), placeholder)
    box.setObjectName("search")
    box.addAction(theme.get_icon("search", "disabled"), QLineEdit.ActionPosition.LeadingPosition)
    return box


class ComboBox(QComboBox):
    """A drop-down list of values. ``options`` maps values to labels, or lists strings that are both."""

    def __init__(self, name: str, options: Mapping[Any, str] | Iterable[str] = ()) -> None:
        super().__init__(minimumContentsLength=8, maxVisibleItems=18)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._labels: dict[Any, str] = {}
        self.set_options(options)

    @property
    def current_value(self) -> Any:
        return list(self._labels)[self.currentIndex()] if self._labels else ""

    def set_options(self, options: Mapping[Any, str] | Iterable[str]) -> None:
        labels = dict(options) if isinstance(options, Mapping) else {text: text for text in options}
        if list(labels.items()) != list(self._labels.items()):
            self._labels = labels
            self.clear()
            self.addItems(list(labels.values()))
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, 480))

    def select_value(self, value: object, label: str = "") -> None:
        """A ``value`` that is not listed is added under ``label``, never replaced by another."""
        if value not in self._labels:
            self._labels[value] = label or f"{value} (not in this log)"
            self.addItem(self._labels[value])
        self.setCurrentIndex(list(self._labels).index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll the enclosing form instead of changing the value."""
        event.ignore()


class NumberBox(QDoubleSpinBox):
    """A spin box that shows only the significant decimals."""

    def __init__(self, name: str, minimum: float, maximum: float) -> None:
        super().__init__(decimals=6)
        self.setAccessibleName(name)
        self.setRange(minimum, maximum)
        self.setGroupSeparatorShown(True)
        self.setFixedWidth(150)

    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "f", QLocale.FloatingPointPrecisionOption.FloatingPointShortest)


class DateEdit(QDateEdit):
    def __init__(self, name: str, day: date) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setCalendarPopup(True)
        self.setDisplayFormat("yyyy-MM-dd")
        self.setDate(QDate(day.year, day.month, day.day))
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0000-00-00") + 52)

    def get_day(self) -> date:
        return date(self.date().year(), self.date().month(), self.date().day())
