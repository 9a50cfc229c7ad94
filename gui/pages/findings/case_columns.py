"""The columns of the two tables of the case view, and the painting of their cells."""

from functools import partial

import pandas as pd
from PySide6.QtCore import QMarginsF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from engine.detection.deviation import DeviationKind
from gui import theme
from gui.pages.findings.case_details import OUT_OF_SCOPE, CaseDetails
from gui.widgets.formatting import format_duration
from gui.widgets.painting import ALIGN_RIGHT, PADDING, draw_text
from gui.widgets.table_model import RowData, TableColumn, format_cell

_CHIP_MARGINS = QMarginsF(5.5, -2.5, 5.5, -2.5)
_ACTUAL_PLACEHOLDERS = {DeviationKind.MISSING: "missing", DeviationKind.ORDER: "not done here"}
_NORMAL_PLACEHOLDERS = {
    DeviationKind.ORDER: "out of order",
    DeviationKind.REPEATED: "repeated",
    DeviationKind.UNEXPECTED: "unexpected",
}


def make_comparison_columns(row_count: int) -> tuple[TableColumn, ...]:
    return (
        _make_number_column(row_count),
        TableColumn("actual", "This case", 0, paint=_paint_actual),
        TableColumn("normal", "Nearest normal path", 0, paint=_paint_normal),
    )


def make_event_columns(details: CaseDetails, metrics: QFontMetrics) -> tuple[TableColumn, ...]:
    events = details.events

    def measure_texts(*texts: str) -> int:
        return max(map(metrics.horizontalAdvance, texts), default=0) + 3 * PADDING

    def measure_column(key: str) -> int:
        return min(measure_texts(*(text[:80] for text in events[key].head(100).dropna().unique())), 260)

    activity_column = TableColumn("activity", "Activity", measure_column("activity"), paint=_paint_activity)
    columns = [_make_number_column(len(events)), activity_column]
    if any(notes := set(map(_format_note, events["kind"], events["missing_side"], strict=True))):
        columns.append(TableColumn("kind", "Deviation", measure_texts(*notes), paint=_paint_note))
    if "time" in events:
        time_width, gap_width = measure_texts("2000-00-00 00:00:00"), measure_texts("00 min 00 s")
        columns.append(TableColumn("time", "Time", time_width, tooltip=details.zone))
        columns.append(
            TableColumn("gap", "Gap", gap_width, True, _format_gap, tooltip="Since the event before")
        )
    for key, name in details.attributes.items():
        if events[key].notna().any():
            columns.append(
                TableColumn(key, name, measure_column(key), paint=partial(_paint_value, key, name))
            )
    tooltip = "The row in the source file, as a spreadsheet numbers it; in an XES file, the event’s number"
    return (*columns, TableColumn("row", "Source row", 90, format_value=str, tooltip=tooltip))


def _make_number_column(count: int) -> TableColumn:
    def paint_number(painter: QPainter, area: QRect, record: RowData) -> None:
        draw_text(painter, area, str(record["number"]), "muted", ALIGN_RIGHT)

    return TableColumn("number", "#", 2 * PADDING + 9 * max(2, len(str(count))), True, paint=paint_number)


def _format_gap(seconds: float) -> str:
    return "" if pd.isna(seconds) else format_duration(seconds)


def _format_note(kind: str, missing_side: str) -> str:
    return ", ".join(filter(None, (kind, missing_side and f"step missing {missing_side}")))


def _get_kind_color(kind: str) -> QColor:
    return theme.get_color("muted") if kind == OUT_OF_SCOPE else theme.get_kind_color(kind)


def _paint_actual(painter: QPainter, area: QRect, row: RowData) -> None:
    if row["actual"]:
        _draw_chip(painter, area, " · ".join(filter(None, (row["detail"], row["actual"]))), row["kind"])
    else:
        _draw_placeholder(painter, area, _ACTUAL_PLACEHOLDERS, row["kind"])


def _paint_normal(painter: QPainter, area: QRect, row: RowData) -> None:
    if row["normal"]:
        _draw_chip(painter, area, row["normal"], "" if row["kind"] == DeviationKind.VALUE else row["kind"])
    else:
        _draw_placeholder(painter, area, _NORMAL_PLACEHOLDERS, row["kind"])


def _paint_activity(painter: QPainter, area: QRect, event: RowData) -> None:
    _draw_chip(painter, area, event["activity"], event["kind"])
    if event["missing_side"]:
        edge = area.top() + 1 if event["missing_side"] == "before" else area.bottom()
        painter.setPen(QPen(_get_kind_color(DeviationKind.MISSING), 2, Qt.PenStyle.DashLine))
        painter.drawLine(area.left() - 4, edge, area.right() + 4, edge)


def _paint_note(painter: QPainter, area: QRect, event: RowData) -> None:
    if note := _format_note(event["kind"], event["missing_side"]):
        draw_text(painter, area, note, _get_kind_color(event["kind"] or DeviationKind.MISSING))


def _paint_value(key: str, name: str, painter: QPainter, area: QRect, event: RowData) -> None:
    kind = DeviationKind.VALUE if event["deviating_attribute"] == name else ""
    _draw_chip(painter, area, format_cell(event[key]), kind)


def _draw_chip(painter: QPainter, area: QRect, text: str, kind: str) -> None:
    """Draw ``text``, on a chip in the color of ``kind`` if that is a deviation."""
    if kind and kind != OUT_OF_SCOPE:
        painter.setPen(theme.get_kind_color(kind))
        painter.setBrush(theme.make_tint(theme.get_kind_color(kind)))
        painter.drawRoundedRect(QRectF(area) + _CHIP_MARGINS, 4, 4)
    draw_text(painter, area, text, "muted" if kind == OUT_OF_SCOPE else "text")


def _draw_placeholder(
    painter: QPainter, area: QRect, labels: dict[DeviationKind, str], kind: DeviationKind
) -> None:
    """Draw the empty side of a log move or a model move."""
    painter.setPen(QPen(theme.get_kind_color(kind), 1, Qt.PenStyle.DashLine))
    painter.drawRoundedRect(QRectF(area) + _CHIP_MARGINS, 4, 4)
    draw_text(painter, area, labels.get(kind, ""), theme.get_kind_color(kind))
