"""A table view that paints only the visible rows and tracks its selection by row id."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from engine.arrays import Ints
from gui import theme
from gui.widgets.painting import ALIGN_LEFT, ALIGN_RIGHT, PADDING, draw_text
from gui.widgets.table_model import BLOCK_SIZE, FrameModel, ModelIndex, TableColumn


class _CellDelegate(QStyledItemDelegate):
    """Paints a cell with one Python call. The default delegate queries seven roles."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        model = cast(FrameModel, index.model())
        table_column, area = model.columns[index.column()], option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, theme.get_color("accent_soft"))
            if index.column() == 0 and cast(QTableView, self.parent()).hasFocus():
                painter.fillRect(area.x(), area.y(), 3, area.height(), theme.get_color("accent"))
        painter.fillRect(area.x(), area.bottom(), area.width(), 1, theme.get_color("subtle"))
        area = area.adjusted(PADDING, 0, -PADDING, -1)
        painter.save()
        if table_column.paint:
            painter.setClipRect(option.rect, Qt.ClipOperation.IntersectClip)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            table_column.paint(painter, area, model.get_row(index.row()))
        else:
            text = model.get_text(index.row(), index.column())
            draw_text(painter, area, text, align=ALIGN_RIGHT if table_column.is_numeric else ALIGN_LEFT)
        painter.restore()


class TableView(QTableView):
    """A view with its own ``FrameModel``. A header click sorts; the third click restores the order."""

    selection_edited = Signal()
    """Emitted for user input only, not by ``select_id``."""

    def __init__(self, name: str, columns: Sequence[TableColumn] = (), empty_text: str = "") -> None:
        super().__init__(showGrid=False)
        self.frame_model, self.empty_text = FrameModel(columns, self), empty_text
        self._selected_id: int | None = None
        self._is_selecting = False
        self._sized_columns: tuple[TableColumn, ...] = ()
        self.setModel(self.frame_model)
        self.setAccessibleName(name)
        self.setProperty("role", "flush")
        self.setItemDelegate(_CellDelegate(self))
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        # A header that shares the selection model iterates over all selected rows on every paint.
        header.setSelectionModel(QItemSelectionModel(self.frame_model, self))
        header.setFixedHeight(self.fontMetrics().height() + 11)
        header.sortIndicatorChanged.connect(self.scrollToTop)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.frame_model.modelReset.connect(self._restore_view)
        self._restore_view()

    def get_current_id(self) -> int | None:
        """Return the id of the current row if it is selected, or else that of the first selected row."""
        spans, row = self._get_selected_ranges(), self.currentIndex().row()
        if not spans:
            return None
        return int(self.frame_model.ids[row if any(row in span for span in spans) else spans[0].start])

    def get_selected_ids(self) -> Ints:
        parts = [self.frame_model.ids[span.start : span.stop] for span in self._get_selected_ranges()]
        return np.concatenate([self.frame_model.ids[:0], *parts])

    def select_id(self, row_id: int | None) -> bool:
        """Select ``row_id``, now and after each sort, and return whether it is listed."""
        is_new, self._selected_id = row_id != self._selected_id, row_id
        matches = [] if row_id is None else np.flatnonzero(self.frame_model.ids == row_id).tolist()
        self._is_selecting = True
        if matches:
            flags = QItemSelectionModel.SelectionFlag
            index = self.frame_model.index(matches[0], max(self.columnAt(0), 0))
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)
            self.setAutoScroll(True)
            if is_new:
                self.executeDelayedItemsLayout()
                if not self.viewport().rect().contains(self.visualRect(index).center()):
                    self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)
        else:
            self.selectionModel().clear()
        self._is_selecting = False
        return bool(matches)

    def _get_selected_ranges(self) -> list[range]:
        selection = self.selectionModel().selection()
        parts = (selection.at(index) for index in range(selection.count()))
        return [range(*bounds) for bounds in sorted({(part.top(), part.bottom() + 1) for part in parts})]

    def _on_selection_changed(self) -> None:
        if not self._is_selecting:
            self._selected_id = self.get_current_id()
            self.selection_edited.emit()

    def _restore_view(self) -> None:
        header, columns, title_font = self.horizontalHeader(), self.frame_model.columns, self.font()
        if columns != self._sized_columns:
            self._sized_columns = columns
            title_font.setBold(True)
            header.setStretchLastSection(all(column.width for column in columns))
            for index, column in enumerate(columns):
                modes = QHeaderView.ResizeMode
                header.setSectionResizeMode(index, modes.Interactive if column.width else modes.Stretch)
                title_width = QFontMetrics(title_font).horizontalAdvance(column.title) + 2 * PADDING + 2
                header.resizeSection(index, max(column.width, title_width))
        self.select_id(self._selected_id)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self.frame_model.ids) and not self.frame_model.jobs.is_running():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.get_color("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, 0), flags, self.empty_text)

    def keyboardSearch(self, search: str) -> None:
        """Disabled: Qt would build every row to find a match."""

    def sizeHintForColumn(self, column: int) -> int:
        rows = range(len(self.frame_model.ids))[max(self.rowAt(0), 0) :][:BLOCK_SIZE]
        widths = (
            self.fontMetrics().horizontalAdvance(self.frame_model.get_text(row, column)) for row in rows
        )
        return min(max(widths, default=0) + 3 * PADDING, 900)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self.currentIndex().isValid():
            index = self.currentIndex()
            QGuiApplication.clipboard().setText(self.frame_model.get_text(index.row(), index.column()))
        else:
            super().keyPressEvent(event)
