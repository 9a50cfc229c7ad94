"""The ranked list of patterns, each with its evidence and review progress."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QFont, QPainter, QTextLayout

from engine.arrays import Ints, Mask
from engine.audit.reviews import Reviews, Status
from engine.audit.run import Audit
from engine.detection.deviation import Pattern
from engine.formatting import format_count
from gui import theme
from gui.widgets.painting import draw_tag, draw_text, fill_rounded
from gui.widgets.table_model import RowData, RowSource, TableColumn
from gui.widgets.table_view import TableView

_TEXT_LINES = 3
_BAR_WIDTH = 36


def compute_reviewed_mask(audit: Audit, reviews: Reviews) -> Mask:
    """Return the mask of findings that have a status and have not changed since their review."""
    reviewed = np.zeros(audit.result.log.case_count, np.bool_)
    if len(reviews):
        cases = np.flatnonzero(audit.is_finding)
        table = reviews.build_table(audit.result.log, cases)
        reviewed[cases] = (table["status"] != Status.OPEN.value) & ~table["changed"]
    return reviewed


class PatternList(TableView):
    def __init__(self) -> None:
        super().__init__("Patterns", [TableColumn("text", "Pattern", 0, paint=_paint_pattern)])
        self.patterns: Sequence[Pattern] = ()
        self._reviewed: Mask | None = None
        self.horizontalHeader().hide()
        self.setVerticalScrollMode(TableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize((_TEXT_LINES + 1) * self.fontMetrics().height() + 20)

    def show_patterns(self, patterns: Sequence[Pattern]) -> None:
        self.patterns, self._reviewed = patterns, None
        self.frame_model.set_source(RowSource(self._build_rows, lambda _, ids: ids), np.arange(len(patterns)))

    def show_reviewed(self, reviewed: Mask) -> None:
        self._reviewed = reviewed
        self.frame_model.reload_rows()

    def _build_rows(self, ids: Ints) -> pd.DataFrame:
        patterns, mask = [self.patterns[index] for index in ids], self._reviewed
        texts = [f"{pattern.title}; {pattern.evidence}" for pattern in patterns]
        counts = [0 if mask is None else int(mask[pattern.cases].sum()) for pattern in patterns]
        return pd.DataFrame({"pattern": patterns, "text": texts, "reviewed": counts})


def _paint_pattern(painter: QPainter, area: QRect, record: RowData) -> None:
    pattern: Pattern = record["pattern"]
    line = QRect(area.x() + 4, area.y() + 7, area.width() - 4, painter.fontMetrics().height())
    _paint_counts(painter, line, pattern, record["reviewed"])
    line.translate(0, 4)
    regular, bold, lines_left = painter.font(), painter.font(), _TEXT_LINES
    bold.setWeight(QFont.Weight.DemiBold)
    evidence = capitalize_evidence(pattern.evidence)
    for text, font, role in ((pattern.title, bold, "text"), (evidence, regular, "muted")):
        painter.setFont(font)
        for text_line in _wrap_text(text, font, line.width(), min(lines_left, 2)):
            line.translate(0, line.height())
            draw_text(painter, line, text_line, role)
            lines_left -= 1


def _paint_counts(painter: QPainter, line: QRect, pattern: Pattern, reviewed: int) -> None:
    total = len(pattern.cases)
    tag_width = draw_tag(painter, line, pattern.kind.capitalize(), theme.get_kind_color(pattern.kind))
    text_area = line.adjusted(tag_width + 8, 0, -(_BAR_WIDTH + 6) * bool(reviewed), 0)
    text = f"{reviewed:,} of {total:,} reviewed" if reviewed else format_count(total)
    if painter.fontMetrics().horizontalAdvance(text) > text_area.width():
        text = f"{reviewed:,}/{total:,}" if reviewed else f"{total:,}"
    draw_text(painter, text_area, text, "good" if reviewed == total else "muted")
    for role, fraction in (("outline", 1), ("good", reviewed / total)) if reviewed else ():
        bar = QRectF(line.right() - _BAR_WIDTH, line.center().y() - 1, max(_BAR_WIDTH * fraction, 4), 4)
        fill_rounded(painter, bar, theme.get_color(role), 2)


def capitalize_evidence(text: str) -> str:
    """Capitalize a generated first word, but never a name from the log."""
    return text.replace(text[0], text[0].upper(), 1) if text.startswith(("in ", "for ", "only ")) else text


def _wrap_text(text: str, font: QFont, width: int, max_lines: int) -> list[str]:
    """Wrap ``text`` to ``width``. The last of ``max_lines`` holds the remainder, to be elided."""
    text = " ".join(text[:600].split())
    layout, starts = QTextLayout(text, font), list[int]()
    layout.beginLayout()
    while len(starts) < max_lines and (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        starts.append(2 * line.textStart())
    layout.endLayout()
    units = text.encode("utf-16-le")  # Qt counts positions in UTF-16.
    parts = zip(starts, [*starts[1:], len(units)], strict=False)
    return [units[start:stop].decode("utf-16-le").rstrip() for start, stop in parts]
