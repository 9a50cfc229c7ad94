"""Painting helpers for table cells and charts."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from gui import theme

PADDING = 8
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def draw_text(
    painter: QPainter,
    area: QRect,
    text: str,
    color: str | QColor = "text",
    align: Qt.AlignmentFlag = ALIGN_LEFT,
) -> None:
    """Draw ``text`` on one elided line. ``color`` is a color or the name of a theme role."""
    line = " ".join(text[:500].splitlines())
    painter.setPen(theme.get_color(color) if isinstance(color, str) else color)
    painter.drawText(
        area, align, painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width())
    )


def fill_rounded(painter: QPainter, area: QRect | QRectF, color: QColor, radius: float = 2.5) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(area, radius, radius)


def draw_tag(painter: QPainter, area: QRect, text: str, color: QColor) -> int:
    """Draw ``text`` on a tinted, rounded tag at the left of ``area``, and return the tag's width."""
    metrics = painter.fontMetrics()
    tag = QRect(area.x(), 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 2)
    tag.moveTop(area.y() + (area.height() - tag.height()) // 2)
    fill_rounded(painter, tag, theme.make_tint(color), tag.height() / 2)
    draw_text(painter, tag, text, color, Qt.AlignmentFlag.AlignCenter)
    return tag.width()
