"""Creates the graphics items of a diagram spec and its layout."""

import math
import textwrap
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from engine.detection.deviation import DeviationKind
from engine.export.diagrams.flow_chart import GATEWAY_SYMBOLS, wrap_label
from engine.export.diagrams.layout import DiagramLayout, EdgeRoute, NodeBox
from gui import theme
from gui.diagram.spec import DiagramSpec, EdgeSpec, ElementStyle, NodeSpec
from gui.widgets.text import escape_tooltip

NODE_KEY, EDGE_KEY = 0, 1
"""The ``QGraphicsItem.data`` keys that hold the index of the item's node or edge."""

_BORDER = 28
_LINE_HEIGHT = 16
_NOTE_HEIGHT = 14
_STYLE_COLOR_ROLES = {ElementStyle.HIGHLIGHTED: "accent", ElementStyle.ADDED: "good"}


@cache
def get_font(pixels: int, bold: bool = False) -> QFont:
    scene_font = QFont()
    scene_font.setPixelSize(pixels)
    scene_font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Hinted text does not scale linearly, and would overflow its box when zoomed.
    scene_font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return scene_font


@lru_cache(4096)
def _measure_text(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(get_font(pixels, bold)).horizontalAdvance(text)


def measure_node(node: NodeSpec) -> NodeBox:
    if node.shape in GATEWAY_SYMBOLS:
        return NodeBox(30, 30, "diamond")
    if node.shape != "task":
        return NodeBox(math.ceil(_measure_text(node.label, 12, True)) + 26, 24)
    lines = wrap_label(node.label)
    width = max(70, _measure_text(node.note, 11, True), *(_measure_text(line, 13) for line in lines))
    return NodeBox(math.ceil(width) + 24, _LINE_HEIGHT * len(lines) + _NOTE_HEIGHT * bool(node.note) + 14)


def get_node_rect(node: NodeSpec, center: tuple[float, float]) -> QRectF:
    box = measure_node(node)
    return QRectF(center[0] - box.width / 2, center[1] - box.height / 2, box.width, box.height)


def populate_scene(scene: QGraphicsScene, spec: DiagramSpec, layout: DiagramLayout) -> Iterator[None]:
    """Add the items to ``scene``, yielding after each edge and node for time slicing."""
    scene.setSceneRect(-_BORDER, -_BORDER / 2, layout.width + 2 * _BORDER, layout.height + _BORDER)
    scene.setBackgroundBrush(theme.get_color("surface"))
    for index, (edge, route) in enumerate(zip(spec.edges, layout.routes, strict=True)):
        z_value = edge.strength + (edge.style in _STYLE_COLOR_ROLES)
        _tag_items(_add_edge(scene, edge, route), z_value, edge.tooltip, EDGE_KEY, index)
        yield
    for index, (node, center) in enumerate(zip(spec.nodes, layout.centers, strict=True)):
        items = _add_node(scene, node, get_node_rect(node, center))
        _tag_items(items, 3 + bool(node.mark), node.tooltip, NODE_KEY, index)
        yield


def _tag_items(items: Iterator[QGraphicsItem], z_value: float, tooltip: str, key: int, index: int) -> None:
    for item in items:
        item.setZValue(z_value)
        item.setToolTip(escape_tooltip(textwrap.shorten(tooltip, 1000) if len(tooltip) > 1000 else tooltip))
        item.setData(key, index)


def _add_edge(scene: QGraphicsScene, edge: EdgeSpec, route: EdgeRoute) -> Iterator[QGraphicsItem]:
    width = 1.1 + 3.4 * edge.strength
    if edge.style in _STYLE_COLOR_ROLES:
        color, width = theme.get_color(_STYLE_COLOR_ROLES[edge.style]), max(width, 2.2)
    else:
        color = theme.make_tint(
            theme.get_color("text"), 0.25 if edge.style is ElementStyle.FADED else 0.42 + 0.3 * edge.strength
        )
    points = [QPointF(*point) for point in route.curve]
    segments = [points[index : index + 3] for index in range(1, len(points) - 2, 3)]
    curve = QPainterPath(points[0])
    for segment in segments:
        curve.cubicTo(*segment)
    yield scene.addPath(curve, QPen(color, width, c=Qt.PenCapStyle.FlatCap))

    arrow_tip = QPointF(*route.tip)
    axis = QLineF(arrow_tip, points[-1])
    axis.setLength(max(axis.length() + 1, 5 + width))
    normal = axis.normalVector()
    normal.setLength(2.8 + 0.75 * width)
    offset = normal.p2() - normal.p1()
    yield scene.addPolygon(
        QPolygonF([arrow_tip, axis.p2() + offset, axis.p2() - offset]), Qt.PenStyle.NoPen, color
    )
    if route.label:
        label_color = theme.get_color(
            _STYLE_COLOR_ROLES.get(edge.style, "text" if edge.strength > 0.5 else "muted")
        )
        yield _add_text(scene, label_color, edge.note, QPointF(*route.label), 11)


def _add_node(scene: QGraphicsScene, node: NodeSpec, area: QRectF) -> Iterator[QGraphicsItem]:
    fill_color, pen, text_color = _get_node_colors(node)
    outline, center, add_text = QPainterPath(), area.center(), partial(_add_text, scene, text_color)
    if node.shape in GATEWAY_SYMBOLS:
        dx, dy = QPointF(area.width() / 2, 0), QPointF(0, area.height() / 2)
        outline.addPolygon(QPolygonF([center - dy, center + dx, center + dy, center - dx]))
        outline.closeSubpath()
    else:
        radius = 6 if node.shape == "task" else area.height() / 2
        outline.addRoundedRect(area, radius, radius)
    yield scene.addPath(outline, pen, fill_color)
    if node.shape in GATEWAY_SYMBOLS:
        yield add_text(
            GATEWAY_SYMBOLS[node.shape], center - QPointF(0, 0.5), 15 if node.shape == "loop" else 20, True
        )
    elif node.shape != "task":
        yield add_text(node.label, center, 12, True)
    else:
        for index, line in enumerate(wrap_label(node.label)):
            yield add_text(line, QPointF(center.x(), area.top() + 7 + _LINE_HEIGHT * (index + 0.5)), 13)
        if node.note:
            yield add_text(node.note, QPointF(center.x(), area.bottom() - 6 - _NOTE_HEIGHT / 2), 11, True)
    if node.mark:
        yield from _add_badge(scene, node.mark, area)


def _get_node_colors(node: NodeSpec) -> tuple[QColor, QPen, QColor]:
    """Return the fill color, the outline pen and the text color of ``node``."""
    accent, good, muted, surface, text = map(theme.get_color, ("accent", "good", "muted", "surface", "text"))
    if node.mark is DeviationKind.MISSING:
        return surface, QPen(theme.get_kind_color(node.mark), 1.8, Qt.PenStyle.DashLine), text
    if node.shape in ("start", "end"):
        return theme.make_tint(text, 0.8), QPen(Qt.PenStyle.NoPen), surface
    if node.style is ElementStyle.ADDED:
        return theme.make_tint(good, 0.22), QPen(good, 2.2), text
    if node.style is ElementStyle.HIGHLIGHTED:
        return theme.get_color("accent_soft"), QPen(accent, 1.8), text
    if node.style is ElementStyle.FADED:
        return surface, QPen(theme.get_color("outline"), 1), muted
    if node.shape in GATEWAY_SYMBOLS:
        return surface, QPen(muted, 1.1), text
    if node.strength > 0.75:
        return accent, QPen(accent, 1), theme.get_color("on_accent")
    return theme.make_tint(accent, 0.07 + 0.5 * node.strength), QPen(theme.make_tint(accent, 0.6), 1), text


def _add_badge(scene: QGraphicsScene, kind: DeviationKind, area: QRectF) -> Iterator[QGraphicsItem]:
    """Label the corner of a node with ``kind``, so that color is not the only cue."""
    width = _measure_text(kind.value, 10, True) + 12
    tag = QRectF(max(area.right() + 12 - width, area.center().x() + 8), area.top() - 10, width, 15)
    outline = QPainterPath()
    outline.addRoundedRect(tag, 7.5, 7.5)
    yield scene.addPath(outline, Qt.PenStyle.NoPen, theme.get_kind_color(kind))
    yield _add_text(scene, theme.get_color("surface"), kind.value, tag.center(), 10, True)


def _add_text(
    scene: QGraphicsScene, color: QColor, text: str, center: QPointF, pixels: int, bold: bool = False
) -> QGraphicsItem:
    item = scene.addSimpleText(text, get_font(pixels, bold))
    item.setBrush(color)
    item.setPos(center - item.boundingRect().center())
    return item
