"""Labels and escaping. Text from a log is never interpreted as markup."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel


def escape_tooltip(text: str) -> str:
    """Escape ``text`` for a tooltip, which Qt would otherwise parse as HTML if it resembles markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape ``text`` for a button, tab or menu, where ``&`` marks a mnemonic."""
    return text.replace("&", "&&")


def make_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """``role`` selects a style in style.qss: muted, caption, strong, heading, title, figure and others."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def make_icon_label(icon: QIcon, size: int) -> QLabel:
    return QLabel(pixmap=icon.pixmap(size), alignment=Qt.AlignmentFlag.AlignTop)


class ElidedLabel(QLabel):
    """A single-line label that elides its text and shows all of it in the tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(escape_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        elided_text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), elided_text)
