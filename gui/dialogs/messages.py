"""Non-blocking message boxes. Their text is never interpreted as markup."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QWidget

from gui import theme
from gui.dialogs.base import open_dialog
from gui.jobs import Callback
from gui.theme import set_style_property
from gui.widgets.text import escape_mnemonics

type Choices = Mapping[str, Callback]


def _make_message_box(parent: QWidget | None, title: str, text: str, icon: str) -> QMessageBox:
    windows = (widget for widget in QApplication.topLevelWidgets() if isinstance(widget, QMainWindow))
    box = QMessageBox(
        parent or QApplication.activeModalWidget() or next(filter(QWidget.isVisible, windows), None)
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(QApplication.applicationName())
    box.setText(title)
    box.setInformativeText(text)
    box.setIconPixmap(theme.get_icon(icon, "accent" if icon == "info" else icon).pixmap(32))
    return box


def show_warning(parent: QWidget | None, title: str, text: str) -> None:
    open_dialog(_make_message_box(parent, title, text, "warning"), outlives_log=True)


def ask_choice(
    parent: QWidget, title: str, text: str, choices: Choices, on_cancel: Callback = lambda: None
) -> None:
    """Show a question. ``choices`` maps button labels to callbacks; the first is the default."""
    box = _make_message_box(parent, title, text, "info")
    buttons = [box.addButton(escape_mnemonics(label), QMessageBox.ButtonRole.AcceptRole) for label in choices]
    callbacks: dict[object, Callback] = dict(zip(buttons, choices.values(), strict=True))
    set_style_property(buttons[0], "role", "primary")
    box.setDefaultButton(buttons[0])
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.finished.connect(lambda: callbacks.get(box.clickedButton(), on_cancel)())
    open_dialog(box)
