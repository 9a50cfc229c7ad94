"""Paints a trace as a row of colored chips."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from gui import theme
from gui.widgets.painting import draw_text, fill_rounded

_GAP, _PADDING = 3, 5
_MIN_WIDTH, _MAX_WIDTH = 58, 150
_OVERFLOW_LABEL_WIDTH = 40


def draw_chips(painter: QPainter, area: QRect, activities: Sequence[str]) -> None:
    """Draw one chip per run of equal activities. Labels are elided first; the overflow is then counted."""
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * 0.88)
    painter.setFont(font)
    metrics = painter.fontMetrics()
    runs = [
        (name, len(list(run))) for name, run in islice(groupby(activities), area.width() // (3 * _PADDING))
    ]
    labels = [_wrap_label(name, repeat_count) for name, repeat_count in runs]
    widths = [max(map(metrics.horizontalAdvance, lines)) + 2 * _PADDING + 1 for lines in labels]
    max_width, spacing = _compute_max_width(widths, area.width()), metrics.ascent() + 1
    overflows = sum(min(width, max_width) + _GAP for width in widths) > area.width() + _GAP
    left, hidden_count = area.x(), len(activities)
    for (activity, repeat_count), lines, natural_width in zip(runs, labels, widths, strict=True):
        width = min(natural_width, max_width)
        if (
            left + width + _OVERFLOW_LABEL_WIDTH * (overflows and hidden_count > repeat_count)
            > area.right() + 1
        ):
            break
        chip = QRectF(left, area.y() + 3, width, area.height() - 6)
        fill_rounded(painter, chip, theme.get_activity_color(activity), 5)
        painter.setPen(theme.get_color("text"))
        for index, line in enumerate(lines):
            # The repeat count is never elided.
            suffix = f" ×{repeat_count}" if repeat_count > 1 and index == len(lines) - 1 else ""
            name_width = width - _PADDING - metrics.horizontalAdvance(suffix)
            name = line.removesuffix(suffix.strip()).rstrip()
            elided_text = (metrics.elidedText(name, Qt.TextElideMode.ElideRight, name_width) + suffix).strip()
            offset = (index - (len(lines) - 1) / 2) * spacing - 1
            painter.drawText(chip.translated(0, offset), Qt.AlignmentFlag.AlignCenter, elided_text)
        left, hidden_count = left + width + _GAP, hidden_count - repeat_count
    if hidden_count:
        draw_text(painter, area.adjusted(left - area.x() + 2, 0, 0, 0), f"+{hidden_count:,}", "muted")


@lru_cache(maxsize=4096)
def _wrap_label(name: str, repeat_count: int) -> tuple[str, ...]:
    """Split ``name`` into two lines of similar length, if it contains a space or an underscore."""
    text = " ".join(name[:120].split()) + f" ×{repeat_count}" * (repeat_count > 1)
    breaks = [match.end() for match in re.finditer(r"[ _](?=.)", text)]
    if not breaks:
        return (text,)
    break_index = min(breaks, key=lambda index: abs(2 * index - len(text)))
    return text[:break_index].rstrip(), text[break_index:]


def _compute_max_width(widths: list[int], available_width: int) -> int:
    """Return the width cap at which all chips fit, clamped to ``_MIN_WIDTH`` and ``_MAX_WIDTH``."""
    for index, width in enumerate(sorted(widths)):
        equal_width = available_width // (len(widths) - index) - _GAP
        if width > equal_width:
            return min(max(equal_width, _MIN_WIDTH), _MAX_WIDTH)
        available_width -= width + _GAP
    return _MAX_WIDTH
