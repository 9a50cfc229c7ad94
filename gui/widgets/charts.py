"""Bar charts of a ``Breakdown``. A click, or the arrow keys and Enter, activates a bar."""

import math

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QToolTip, QWidget

from engine.audit.overview import Breakdown
from engine.formatting import format_count
from gui import theme
from gui.widgets.formatting import format_percent
from gui.widgets.painting import ALIGN_RIGHT, draw_text, fill_rounded
from gui.widgets.text import escape_tooltip

_ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
_KEY_OFFSETS = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Home: -math.inf,
    Qt.Key.Key_End: math.inf,
}


class Chart(QWidget):
    """Subclasses implement ``get_slot``, the area of one bar with its padding, and ``paint_bars``."""

    bar_activated = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.breakdown: Breakdown | None = None
        self.empty_text = ""
        self._current = 0
        self._hovered: int | None = None

    @property
    def bar_count(self) -> int:
        return len(self.breakdown.labels) if self.breakdown else 0

    def show_breakdown(self, breakdown: Breakdown | None, empty_text: str = "") -> None:
        self.breakdown, self.empty_text = breakdown, empty_text
        self._current, self._hovered = 0, None
        self.update()

    def get_slot(self, bar: int) -> QRect:
        raise NotImplementedError

    def paint_bars(self, painter: QPainter, breakdown: Breakdown, area: QRect) -> None:
        raise NotImplementedError

    def format_counts(self, bar: int) -> str:
        assert self.breakdown is not None
        finding_count, totals = int(self.breakdown.finding_counts[bar]), self.breakdown.case_counts
        if totals is None or not totals[bar]:
            return format_count(finding_count)
        percent = format_percent(finding_count / totals[bar])
        return f"{finding_count:,} of {format_count(totals[bar])} ({percent})"

    def describe_bar(self, bar: int) -> str:
        assert self.breakdown is not None
        return f"{self.breakdown.labels[bar][:300]}: {self.format_counts(bar)}"

    def get_active_bar(self) -> int | None:
        """Return the hovered bar, or else the current bar if the chart has the focus."""
        return self._hovered if self._hovered is not None or not self.hasFocus() else self._current

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.breakdown is None or not self.bar_count:
                painter.setPen(theme.get_color("muted"))
                painter.drawText(self.rect(), _ALIGN_CENTER | Qt.TextFlag.TextWordWrap, self.empty_text)
                return
            if self._hovered is not None:
                fill_rounded(painter, QRectF(self.get_slot(self._hovered)), theme.get_color("subtle"))
            if self.hasFocus():
                painter.setPen(theme.get_color("accent"))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(
                    QRectF(self.get_slot(self._current)).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3
                )
            self.paint_bars(painter, self.breakdown, event.rect())

    def _find_bar(self, point: QPoint) -> int | None:
        return next((bar for bar in range(self.bar_count) if self.get_slot(bar).contains(point)), None)

    def _activate_bar(self, bar: int | None) -> None:
        if bar is not None and bar < self.bar_count and self.breakdown and self.breakdown.finding_counts[bar]:
            self._current = bar
            self.bar_activated.emit(bar)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (bar := self._find_bar(event.pos())) is not None:
            QToolTip.showText(
                event.globalPos(), escape_tooltip(self.describe_bar(bar)), self, self.get_slot(bar)
            )
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bar = self._hovered = self._find_bar(event.position().toPoint())
        has_cases = bar is not None and self.breakdown is not None and self.breakdown.finding_counts[bar] > 0
        self.setCursor(Qt.CursorShape.PointingHandCursor if has_cases else Qt.CursorShape.ArrowCursor)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._activate_bar(self._find_bar(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _KEY_OFFSETS and self.bar_count:
            self._current, self._hovered = (
                int(max(0, min(self._current + _KEY_OFFSETS[key], self.bar_count - 1))),
                None,
            )
            self.setAccessibleDescription(self.describe_bar(self._current))
            self._scroll_to(self.get_slot(self._current))
            self.update()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._activate_bar(self._current)
        else:
            super().keyPressEvent(event)

    def _scroll_to(self, slot: QRect) -> None:
        viewport = self.parentWidget()
        if viewport and isinstance(scroller := viewport.parentWidget(), QScrollArea):
            scroller.ensureVisible(0, slot.center().y(), 0, slot.height())


class ColumnChart(Chart):
    """Vertical bars along a time axis."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setMinimumHeight(110)

    def _compute_ticks(self) -> range:
        """Return evenly spaced round values from 0 to at least the largest count."""
        max_count = max(int(self.breakdown.finding_counts.max(initial=0)) if self.breakdown else 0, 1)
        scale = 10 ** max(0, len(str(max_count)) - 2)
        tick_step = next(scale * size for size in (1, 2, 5, 10, 20, 50) if scale * size * 4 >= max_count)
        return range(0, max_count + tick_step, tick_step)

    def _get_plot_area(self) -> QRect:
        metrics = self.fontMetrics()
        left = metrics.horizontalAdvance(f"{self._compute_ticks()[-1]:,}") + 10
        return self.rect().adjusted(left, metrics.height() + 4, 0, -metrics.height() - 6)

    def get_slot(self, bar: int) -> QRect:
        plot = self._get_plot_area()
        left, right = (plot.left() + plot.width() * edge // self.bar_count for edge in (bar, bar + 1))
        return QRect(left, plot.top(), right - left, plot.height())

    def paint_bars(self, painter: QPainter, breakdown: Breakdown, area: QRect) -> None:
        plot, ticks, metrics = self._get_plot_area(), self._compute_ticks(), self.fontMetrics()
        line_height, baseline, accent = metrics.height(), plot.bottom() + 1, theme.get_color("accent")
        for tick in ticks:
            y = baseline - round(plot.height() * tick / ticks[-1])
            painter.fillRect(
                plot.left(), y, plot.width(), 1, theme.get_color("border" if tick else "outline")
            )
            tick_area = QRect(0, y - line_height // 2, plot.left() - 8, line_height)
            draw_text(painter, tick_area, f"{tick:,}", "muted", ALIGN_RIGHT)
        label_width = max(map(metrics.horizontalAdvance, breakdown.labels)) + 4
        label_interval = math.ceil((label_width + 20) * self.bar_count / max(plot.width(), 1))
        for bar, finding_count in enumerate(breakdown.finding_counts.tolist()):
            slot = QRectF(self.get_slot(bar))
            x, width = slot.center().x(), min(slot.width() * 0.72, 56)
            height = max(plot.height() * finding_count / ticks[-1], 2)
            if finding_count:
                fill_rounded(painter, QRectF(x - width / 2, baseline - height, width, height), accent)
            if bar % label_interval == 0 and x + label_width / 2 <= self.width():
                label_area = QRect(max(0, round(x - label_width / 2)), baseline + 4, label_width, line_height)
                draw_text(painter, label_area, breakdown.labels[bar], "muted", _ALIGN_CENTER)
        if (active_bar := self.get_active_bar()) is not None:
            text = self.describe_bar(active_bar)
            width = metrics.horizontalAdvance(text) + 4
            left = min(self.get_slot(active_bar).center().x() - width // 2, self.width() - width)
            draw_text(painter, QRect(max(plot.left(), left), 0, width, line_height), text)


class BarChart(Chart):
    """One labelled horizontal bar per row. Its height grows with the rows, so it needs a scroll area."""

    def show_breakdown(self, breakdown: Breakdown | None, empty_text: str = "") -> None:
        super().show_breakdown(breakdown, empty_text)
        self.setMinimumHeight(self.get_slot(self.bar_count).top())

    def get_slot(self, bar: int) -> QRect:
        height = self.fontMetrics().height() + 8
        return QRect(0, bar * height, self.width(), height)

    def paint_bars(self, painter: QPainter, breakdown: Breakdown, area: QRect) -> None:
        advance, counts = self.fontMetrics().horizontalAdvance, breakdown.finding_counts
        name_width = min(max(advance(name[:60]) for name in breakdown.labels) + 20, self.width() * 2 // 5)
        count_width = max(advance(self.format_counts(bar)) for bar in range(self.bar_count)) + 20
        is_by_kind = breakdown.case_counts is None
        for bar, name in enumerate(breakdown.labels):
            slot = self.get_slot(bar).adjusted(6 + name_width, 0, -6, 0)
            if slot.bottom() < area.top() or slot.top() > area.bottom():
                continue
            name_area = QRect(6, slot.y(), name_width - 8, slot.height())
            draw_text(painter, name_area, name.capitalize() if is_by_kind else name)
            draw_text(painter, slot, self.format_counts(bar), "muted", ALIGN_RIGHT)
            length = max((slot.width() - count_width) * counts[bar] / counts.max(), 2)
            color = theme.get_kind_color(name) if is_by_kind else theme.get_color("accent")
            fill_rounded(painter, QRectF(slot.x(), slot.y() + 6, length, slot.height() - 12), color)
