"""The first rows of the file, with the role of each column in its header."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from engine.log.importing.preview import Preview
from engine.log.options import ROLE_NAMES, ROLES, ReadOptions, as_name_tuple
from gui import theme
from gui.widgets.painting import PADDING, draw_tag, draw_text
from gui.widgets.table_model import ROOT_INDEX, ModelIndex
from gui.widgets.text import escape_tooltip

_VISIBLE_COLUMN_COUNT = 6


class _PreviewModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.preview = Preview([], {})
        self.names: list[str] = []
        self.options = ReadOptions()

    def get_roles(self, column: int) -> list[str]:
        return [role for role in ROLES if self.names[column] in as_name_tuple(getattr(self.options, role))]

    def is_ignored(self, column: int) -> bool:
        return self.names[column] in self.options.ignore

    def get_color(self, column: int) -> QColor | None:
        roles = self.get_roles(column)
        return theme.get_color("accent" if roles[0] in ROLES[:3] else "good") if roles else None

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.preview.rows)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.names)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        text = self.preview.cells[self.names[index.column()]][index.row()][:500]
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(text.splitlines())
        return escape_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self.preview.rows[section]) if role == Qt.ItemDataRole.DisplayRole else None
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_tooltip(f"{self.names[section]}\nClick to choose what this column is.")
        return self.names[section] if role == Qt.ItemDataRole.DisplayRole else None


class _PreviewDelegate(QStyledItemDelegate):
    """Paints a cell with one Python call, since each call competes with the reader for the GIL."""

    def __init__(self, model: _PreviewModel, parent: QTableView) -> None:
        super().__init__(parent)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        model, column = self._model, index.column()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.get_color("accent_soft"))
        elif color := model.get_color(column):
            painter.fillRect(option.rect, theme.make_tint(color, 0.06))
        color_role = "disabled" if model.is_ignored(column) else "text"
        draw_text(painter, option.rect.adjusted(PADDING - 3, 0, -PADDING, 0), model.data(index), color_role)


class _RoleHeader(QHeaderView):
    def __init__(self, model: _PreviewModel, parent: QTableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._model = model
        self.setSectionsClickable(True)
        self.setStretchLastSection(True)

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 22)

    def paintSection(self, painter: QPainter, rect: QRect, column: int) -> None:
        painter.fillRect(rect, theme.get_color("surface"))
        painter.fillRect(rect.x(), rect.bottom(), rect.width(), 1, theme.get_color("border"))
        painter.setClipRect(rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        top = QRect(rect.x() + PADDING - 3, rect.y() + 4, rect.width() - PADDING, rect.height() // 2 - 2)
        roles = " + ".join(ROLE_NAMES[role] for role in self._model.get_roles(column))
        text = roles or ("Left out" if self._model.is_ignored(column) else "Attribute")
        width = draw_tag(painter, top, text, self._model.get_color(column) or theme.get_color("muted"))
        theme.get_icon("down").paint(painter, QRect(top.x() + width + 3, top.center().y() - 5, 12, 12))
        font = painter.font()
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        draw_text(painter, top.translated(0, top.height() - 2), self._model.names[column])


class PreviewGrid(QTableView):
    options_changed = Signal(object)
    """New values by ``ReadOptions`` field name."""

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName("Preview")
        self.setProperty("role", "flush")
        self.preview_model = _PreviewModel(self)
        self.setModel(self.preview_model)
        self.setItemDelegate(_PreviewDelegate(self.preview_model, self))
        self.setHorizontalHeader(_RoleHeader(self.preview_model, self))
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        self.horizontalHeader().sectionClicked.connect(self._show_role_menu)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda: self._show_role_menu(self.currentIndex().column()))

    def show_rows(self, preview: Preview, options: ReadOptions) -> None:
        model = self.preview_model
        model.options = options
        if preview.cells != model.preview.cells:
            model.beginResetModel()
            model.preview, model.names = preview, list(preview.cells)
            if len(model.names) > _VISIBLE_COLUMN_COUNT:
                # In a wide file, columns with a role come first so that they are visible.
                first = [name for role in ROLES for name in as_name_tuple(getattr(options, role))]
                model.names = list(dict.fromkeys(first + model.names))
            model.endResetModel()
            self._fit_columns()
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def make_role_menu(self, column: int) -> QMenu:
        name, options = self.preview_model.names[column], self.preview_model.options
        roles, is_ignored = self.preview_model.get_roles(column), self.preview_model.is_ignored(column)
        menu = QMenu(self)

        def add_action(text: str, changes: dict[str, Any], checked: bool) -> None:
            action = menu.addAction(text, lambda: self.options_changed.emit(changes))
            action.setCheckable(True)
            action.setChecked(checked)

        for role in ROLES:
            add_action(ROLE_NAMES[role], {role: name}, role in roles)
        menu.addSeparator()
        released_roles = {
            role: tuple(other for other in as_name_tuple(getattr(options, role)) if other != name) or ""
            for role in roles
        }
        other_ignored = tuple(other for other in options.ignore if other != name)
        add_action("Attribute", {**released_roles, "ignore": other_ignored}, not roles and not is_ignored)
        add_action("Leave out", {**released_roles, "ignore": (*other_ignored, name)}, is_ignored)
        return menu

    def _show_role_menu(self, column: int) -> None:
        if column >= 0:
            header, menu = self.horizontalHeader(), self.make_role_menu(column)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            position = QPoint(max(header.sectionViewportPosition(column), 0), header.height())
            menu.popup(header.mapToGlobal(position))

    def _fit_columns(self) -> None:
        advance, model = self.fontMetrics().horizontalAdvance, self.preview_model
        for column, name in enumerate(model.names):
            text_width = advance(max(model.preview.cells[name], key=len, default="")[:60])
            self.setColumnWidth(column, min(max(text_width, round(1.1 * advance(name)), 84) + 20, 270))
