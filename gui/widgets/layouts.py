"""Factories for layouts and containers."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from gui.jobs import make_timer
from gui.settings import get_settings

type LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or layout, optionally paired with its stretch factor. ``None`` is stretchable space."""
type Margin = int | tuple[int, int, int, int]

MARGIN = 16
"""Around a page, and inside a card."""
GAP = 12
"""Between cards."""


def make_row(*items: LayoutItem, spacing: int = 8, margin: Margin = 0) -> QHBoxLayout:
    return _fill_layout(QHBoxLayout(), items, spacing, margin)


def make_column(*items: LayoutItem, spacing: int = 8, margin: Margin = 0) -> QVBoxLayout:
    return _fill_layout(QVBoxLayout(), items, spacing, margin)


def _fill_layout[L: QBoxLayout](layout: L, items: Sequence[LayoutItem], spacing: int, margin: Margin) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*(margin if isinstance(margin, tuple) else [margin] * 4))
    for item in items:
        child, stretch = item if isinstance(item, tuple) else (item, 0)
        if child is None:
            layout.addStretch(1)
        elif isinstance(child, QLayout):
            layout.addLayout(child, stretch)
        else:
            layout.addWidget(child, stretch)
    return layout


def make_container(*items: LayoutItem, spacing: int = 8, margin: Margin = 0) -> QWidget:
    """Return a plain widget that holds ``items`` in a column."""
    container = QWidget()
    container.setLayout(make_column(*items, spacing=spacing, margin=margin))
    return container


def make_stack(*widgets: QWidget) -> QStackedLayout:
    stack = QStackedLayout()
    for widget in widgets:
        stack.addWidget(widget)
    return stack


def make_form(row_spacing: int = 8) -> QFormLayout:
    form = QFormLayout(horizontalSpacing=GAP, verticalSpacing=row_spacing)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    return form


class ScrollArea(QScrollArea):
    """A scroll area that shows the background of its parent."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.viewport().setAutoFillBackground(False)
        self.set_content(content)

    def set_content(self, content: QWidget) -> None:
        content.setProperty("role", "scrolled")
        self.setWidget(content)
        content.setAutoFillBackground(False)


def make_splitter(name: str, *panes: tuple[QWidget, int], is_vertical: bool = False) -> QSplitter:
    """``panes`` pairs each widget with its default size. The user's sizes are stored under ``name``."""
    orientation = Qt.Orientation.Vertical if is_vertical else Qt.Orientation.Horizontal
    splitter, key = QSplitter(orientation, childrenCollapsible=False, handleWidth=GAP), f"layout/{name}"
    for index, (widget, size) in enumerate(panes):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, 1)
        widget.resize(size, size)
    splitter.setSizes([size for _, size in panes])
    if state := get_settings().value(key):
        splitter.restoreState(state)
    save_timer = make_timer(splitter, 300, lambda: get_settings().setValue(key, splitter.saveState()))
    splitter.splitterMoved.connect(lambda: save_timer.start())
    return splitter
