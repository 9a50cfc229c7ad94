"""A table model for millions of rows: it builds rows on demand and sorts by permuting their ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QPainter

from engine.arrays import Ints
from engine.progress import Progress
from gui.jobs import JobRunner, post_callback
from gui.widgets.painting import ALIGN_LEFT, ALIGN_RIGHT
from gui.widgets.sorting import compute_order, compute_partial_order, to_sort_keys
from gui.widgets.text import escape_tooltip

ModelIndex = QModelIndex | QPersistentModelIndex
RowData = dict[str, Any]

BLOCK_SIZE = 48
_MAX_CACHED_BLOCKS = 64
_MAX_SYNC_SORT_ROWS = 2_000
_MIN_PARTIAL_SORT_ROWS = 200_000
ROOT_INDEX = QModelIndex()


def format_cell(value: Any) -> str:
    """Return the default text of a cell."""
    if isinstance(value, tuple):
        return " → ".join(map(str, value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else ""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return str(value)


@dataclass(frozen=True)
class TableColumn:
    key: str
    title: str
    width: int = 120
    """In pixels. Columns of width 0 share the remaining space."""
    is_numeric: bool = False
    format_value: Callable[[Any], str] = format_cell
    paint: Callable[[QPainter, QRect, RowData], None] | None = None
    """Paints the cell from its whole row, instead of the text."""
    tooltip: str = ""


@dataclass(frozen=True)
class RowSource:
    """Rows that are built on demand and identified by integer ids."""

    build_rows: Callable[[Ints], pd.DataFrame]
    """Called with at most ``BLOCK_SIZE`` ids."""
    get_sort_values: Callable[[str, Ints], Any]
    """Returns the sort values of one column for the given ids. Called in a worker thread."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> RowSource:
        return cls(lambda ids: frame.iloc[ids], lambda key, ids: frame[key].iloc[ids])


class FrameModel(QAbstractTableModel):
    """The rows of a DataFrame or a ``RowSource``. ``ids`` lists them in display order."""

    def __init__(self, columns: Sequence[TableColumn], parent: QObject) -> None:
        super().__init__(parent)
        self.columns = tuple(columns)
        self.ids: Ints = np.empty(0, np.int64)
        self.jobs = JobRunner(self)
        self._source = RowSource.from_frame(pd.DataFrame())
        self._sorting: tuple[int, bool] = (-1, False)
        self._unsorted = (self._source, self.ids)
        self._blocks: dict[int, list[RowData]] = {}

    def set_frame(self, frame: pd.DataFrame, columns: Sequence[TableColumn] | None = None) -> None:
        if columns is not None:
            self._reset_rows(self._source, self.ids[:0], columns)
        self.set_source(RowSource.from_frame(frame), np.arange(len(frame)))

    def clear_rows(self) -> None:
        self.set_frame(pd.DataFrame())

    def set_source(self, source: RowSource, ids: Ints) -> None:
        """Show the rows ``ids``, in that order unless the user has sorted by a column."""
        self._unsorted = (source, ids)
        self.jobs.cancel_jobs()
        sort_column, descending = self._sorting
        if not 0 <= sort_column < len(self.columns) or len(ids) < 2:
            self._reset_rows(source, ids)
            return
        key = self.columns[sort_column].key
        if len(ids) <= _MAX_SYNC_SORT_ROWS:
            self._reset_rows(
                source, ids[compute_order(to_sort_keys(source.get_sort_values(key, ids)), descending)]
            )
            return
        if source is not self._source:
            # The old ids may refer to other rows now, so they must not be selectable during the sort.
            self._reset_rows(source, ids[:0])
        show = partial(self._reset_rows, source)

        def sort_ids(progress: Progress) -> Ints:
            keys = to_sort_keys(source.get_sort_values(key, ids))
            if len(ids) >= _MIN_PARTIAL_SORT_ROWS:
                post_callback(partial(show, ids[compute_partial_order(keys, descending)]))
            progress(0.5, "Sorting")
            return ids[compute_order(keys, descending)]

        self.jobs.start_job("sort", sort_ids, show)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = (column, order == Qt.SortOrder.DescendingOrder)
        self.set_source(*self._unsorted)

    def reload_rows(self) -> None:
        """Rebuild the rows from their source, keeping the order and the selection."""
        self._blocks.clear()
        if len(self.ids):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.ids) - 1, len(self.columns) - 1))

    def _reset_rows(self, source: RowSource, ids: Ints, columns: Sequence[TableColumn] | None = None) -> None:
        self.beginResetModel()
        self._source, self.ids = source, ids
        self.columns = self.columns if columns is None else tuple(columns)
        self._blocks.clear()
        self.endResetModel()

    def get_row(self, row: int) -> RowData:
        block, offset = divmod(row, BLOCK_SIZE)
        if block not in self._blocks:
            if len(self._blocks) >= _MAX_CACHED_BLOCKS:
                self._blocks.clear()
            frame = self._source.build_rows(self.ids[block * BLOCK_SIZE : (block + 1) * BLOCK_SIZE])
            self._blocks[block] = cast(list[RowData], frame.to_dict("records"))
        return self._blocks[block][offset]

    def get_text(self, row: int, column: int) -> str:
        table_column = self.columns[column]
        return table_column.format_value(self.get_row(row)[table_column.key])

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.get_text(index.row(), index.column())
        if role == Qt.ItemDataRole.ToolTipRole:
            text = self.get_text(index.row(), index.column())
            return escape_tooltip(text[:1500] + "…" * (len(text) > 1500))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        table_column = self.columns[section]
        if role == Qt.ItemDataRole.DisplayRole:
            return table_column.title
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return ALIGN_RIGHT if table_column.is_numeric else ALIGN_LEFT
        return escape_tooltip(table_column.tooltip) if role == Qt.ItemDataRole.ToolTipRole else None
