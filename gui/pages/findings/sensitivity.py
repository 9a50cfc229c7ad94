"""The sensitivity control: a cutoff slider drawn over the histogram of the scores."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider

from engine.arrays import Floats, Ints
from engine.formatting import format_count
from gui import theme
from gui.jobs import make_timer
from gui.pages.base import Page
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_column, make_row
from gui.widgets.text import ElidedLabel, make_label

_POSITIONS_PER_UNIT = 50
"""Slider positions per unit of asinh(score), which is linear near 0 and logarithmic beyond."""
_BIN_COUNT = 48
_DEBOUNCE_MS = 120
_MARGIN = 8


def _to_cutoff(position: int) -> float:
    return round(math.sinh(position / _POSITIONS_PER_UNIT), 2)


def _to_position(score: float) -> float:
    return math.asinh(score) * _POSITIONS_PER_UNIT


@dataclass(frozen=True, eq=False)
class ScoreHistogram:
    """The distribution of ``scores`` over the slider positions from ``low`` to ``high``."""

    scores: Floats
    sorted_scores: Floats
    low: int
    high: int
    bin_counts: Ints

    @classmethod
    def from_scores(cls, scores: Floats) -> ScoreHistogram:
        sorted_scores = np.sort(scores)
        # The scale starts just above the median, since the majority cannot be unusual.
        median, top = (
            (sorted_scores[len(sorted_scores) // 2], sorted_scores[-1]) if len(sorted_scores) else (0, 0)
        )
        low = min(math.ceil(_to_position(median)) + 1, 0)
        high = max(math.ceil(_to_position(top)) + 1, _POSITIONS_PER_UNIT)
        edges = np.searchsorted(
            sorted_scores, np.sinh(np.linspace(low, high, _BIN_COUNT + 1) / _POSITIONS_PER_UNIT), "right"
        )
        edges[0] = 0
        return cls(scores, sorted_scores, low, high, np.diff(edges))

    def count_above(self, cutoff: float) -> int:
        return len(self.sorted_scores) - int(np.searchsorted(self.sorted_scores, cutoff, "right"))


class ScorePlot(QSlider):
    """A slider drawn as a histogram. The bars to the right of its handle are the flagged cases."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setSingleStep(5)
        self.setPageStep(25)
        self.histogram: ScoreHistogram | None = None
        self.setAccessibleName("Cut-off: a higher one flags fewer cases")
        self.setToolTip("Cases by score, from ordinary to most unusual. Drag the cut-off.")
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setObjectName("scores")

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.histogram is None:
            return
        width, baseline = self.width() - 2 * _MARGIN, self.height() - _MARGIN
        x = _MARGIN + width * (self.value() - self.minimum()) / max(self.maximum() - self.minimum(), 1)
        log_counts, bin_width = np.log1p(self.histogram.bin_counts), width / _BIN_COUNT
        heights = log_counts / max(log_counts.max(), 1) * (baseline - 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for role, left, right in (("outline", 0.0, x), ("flag", x, self.width())):
                painter.setClipRect(QRectF(left, 0, right - left, self.height()))
                for index, height in enumerate(heights.tolist()):
                    bar = QRectF(_MARGIN + index * bin_width, baseline - height, bin_width - 1.5, height)
                    painter.fillRect(bar, theme.get_color(role))
            painter.setClipping(False)
            painter.fillRect(QRectF(_MARGIN, baseline, width, 2), theme.get_color("border"))
            painter.setPen(QPen(theme.get_color("accent"), 2))
            painter.drawLine(QPointF(x, 1), QPointF(x, baseline))
            painter.setBrush(theme.get_color("accent" if self.hasFocus() else "surface"))
            painter.drawEllipse(QPointF(x, baseline + 1), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            fraction = (event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN)
            self.setValue(round(self.minimum() + fraction * (self.maximum() - self.minimum())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class SensitivityPanel(Page):
    """The count updates while the handle moves, and the plan once it pauses."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, session.plan_changed)
        self.plot = ScorePlot()
        self.count_label = ElidedLabel(role="muted")
        self.reset_button = make_button("Reset", self._reset_cutoff, "inline")
        self._debounce_timer = make_timer(self, _DEBOUNCE_MS, self._commit_cutoff)
        self.plot.valueChanged.connect(self._on_moved)
        captions = make_row(make_label("← Flag more", "caption"), None, make_label("Flag fewer →", "caption"))
        header = make_row(make_label("Sensitivity", "strong"), (self.count_label, 1), self.reset_button)
        self.setLayout(make_column(header, self.plot, captions, spacing=2))

    def refresh_view(self) -> None:
        audit, histogram = self.session.audit, self.plot.histogram
        if audit is None or self._debounce_timer.isActive():
            return
        scores = audit.result.scores
        if histogram is None or histogram.scores is not scores:
            self.jobs.start_job("spread", lambda _: ScoreHistogram.from_scores(scores), self._show_histogram)
        else:
            self._show_histogram(histogram)

    def release_log(self) -> None:
        self._debounce_timer.stop()
        self.plot.histogram = None

    def _show_histogram(self, histogram: ScoreHistogram) -> None:
        cutoff, self.plot.histogram = self.session.plan.detection.cutoff, histogram
        if not self.plot.isSliderDown():
            with QSignalBlocker(self.plot):
                self.plot.setRange(histogram.low, histogram.high)
                self.plot.setValue(round(_to_position(cutoff)))
        self.plot.update()
        self._show_count(cutoff)

    def _show_count(self, cutoff: float) -> None:
        if self.plot.histogram is not None:
            self.count_label.setText(
                f"{format_count(self.plot.histogram.count_above(cutoff))} above {cutoff:g}"
            )
        self.reset_button.setVisible(cutoff != 0)

    def _on_moved(self, position: int) -> None:
        self._show_count(_to_cutoff(position))
        self._debounce_timer.start()

    def _commit_cutoff(self) -> None:
        self.session.set_detection("Change the sensitivity", merge=True, cutoff=_to_cutoff(self.plot.value()))

    def _reset_cutoff(self) -> None:
        self._debounce_timer.stop()
        self.session.set_detection("Reset the sensitivity", cutoff=0.0)
