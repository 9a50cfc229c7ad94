"""The base class of dialogs, and their lifetime."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QDialog, QLayout, QPushButton, QWidget

from gui.widgets.layouts import GAP, MARGIN, make_column, make_row

_parentless_dialogs: list[QDialog] = []
"""Keeps open dialogs alive that no parent owns."""


class Dialog(QDialog):
    """A dialog that is never smaller than its content. Qt's own minimum size ignores word wrapping."""

    def __init__(self, parent: QWidget | None, title: str, min_width: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._min_width = min_width

    def set_content(self, content: QLayout, default_button: QPushButton, *buttons: QWidget | None) -> None:
        """Lay out ``content`` above a row of ``buttons`` that ends with ``default_button``."""
        layout = make_column((content, 1), make_row(*buttons, default_button), spacing=GAP, margin=MARGIN)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        for child in self.findChildren(QPushButton):
            child.setAutoDefault(not child.property("role"))
        default_button.setDefault(True)
        self.resize(self._min_width, 0)
        self.fit_height()

    def fit_height(self) -> None:
        """Resize to the preferred height of the visible content."""
        if layout := self.layout():
            layout.activate()
            self.setMinimumHeight(0)
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and (layout := self.layout()):
            size = layout.totalMinimumSize().expandedTo(QSize(self._min_width, 0))
            height = layout.totalMinimumHeightForWidth(max(self.width(), size.width()))
            self.setMinimumSize(size.width(), max(height, size.height()))
        return is_handled


def open_dialog[D: QDialog](dialog: D, outlives_log: bool = False) -> D:
    """Show ``dialog`` window-modally without blocking, and delete it when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setProperty("is_log_bound", not outlives_log)
    if dialog.parent() is None:
        _parentless_dialogs.append(dialog)
        dialog.destroyed.connect(lambda: _parentless_dialogs.remove(dialog))
    dialog.open()
    return dialog


def close_log_dialogs(window: QWidget) -> None:
    """Cancel the dialogs of ``window`` that were opened without ``outlives_log``."""
    for dialog in window.findChildren(QDialog):
        if dialog.isVisible() and dialog.property("is_log_bound"):
            dialog.close()
