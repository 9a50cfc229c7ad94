"""A graphics view that zooms and pans by mouse, touchpad and keyboard."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from gui import theme
from gui.diagram.scene import EDGE_KEY, NODE_KEY

MIN_INITIAL_ZOOM = 0.72
"""Below this zoom, labels are hard to read."""
ZOOM_STEP = 1.25
_MAX_ZOOM = 4.0
_ZOOM_KEYS = {Qt.Key.Key_Plus: ZOOM_STEP, Qt.Key.Key_Equal: ZOOM_STEP, Qt.Key.Key_Minus: 1 / ZOOM_STEP}


class DiagramCanvas(QGraphicsView):
    node_opened = Signal(int)
    edge_opened = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.tab_stops: list[tuple[int, QRectF]] = []
        """The index and the area of each node that Space steps through."""
        self._stop_index: int | None = None
        self._home = QPointF()
        self._is_zoomed = False
        self._is_panned = False
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.actionTriggered.connect(self._on_panned)

    @property
    def zoom_factor(self) -> float:
        return self.transform().m11()

    def show_scene(self, scene: QGraphicsScene, home: QPointF, keep_zoom: bool) -> None:
        """Replace the scene. It is shown whole if that is legible, and otherwise centered on ``home``."""
        old, center = self.scene(), self.mapToScene(self.viewport().rect().center())
        is_same_layout = old is not None and old.sceneRect() == scene.sceneRect() and home == self._home
        self.setScene(scene)
        if old is not None:
            old.deleteLater()
        self._home, self._stop_index = home, None
        if is_same_layout:
            self.centerOn(center)
        elif keep_zoom and self._is_zoomed:
            self.centerOn(home)
        else:
            self.reset_view()

    def reset_view(self) -> None:
        axis_zoom, full_zoom = self._compute_fit_zooms()
        self._set_zoom(
            min(full_zoom, 1.1)
            if full_zoom >= MIN_INITIAL_ZOOM
            else max(MIN_INITIAL_ZOOM, min(axis_zoom, 0.9))
        )
        self.centerOn(self._home)
        self._is_zoomed = self._is_panned = False

    def zoom_to_fit(self) -> None:
        self._set_zoom(min(self._compute_fit_zooms()[1], 1.5))
        self._is_zoomed = True

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Zoom about the viewport point ``anchor``, by default the center."""
        center = QRectF(self.viewport().rect()).center()
        anchor = center if anchor is None else anchor
        scene_anchor = self.mapToScene(anchor.toPoint())
        self._set_zoom(max(min(self.zoom_factor * factor, _MAX_ZOOM), min(self._compute_fit_zooms()[1], 0.5)))
        self.centerOn(scene_anchor + (center - anchor) / self.zoom_factor)
        self._is_zoomed = True

    def _compute_fit_zooms(self) -> tuple[float, float]:
        """Return the zoom that fits the scene along one axis, and the zoom that fits all of it."""
        viewport_size, area = self.maximumViewportSize(), self.sceneRect()
        x_zoom = max(viewport_size.width() - 16, 1) / max(area.width(), 1)
        y_zoom = max(viewport_size.height() - 16, 1) / max(area.height(), 1)
        return max(x_zoom, y_zoom), min(x_zoom, y_zoom)

    def _set_zoom(self, zoom: float) -> None:
        self.setTransform(QTransform.fromScale(zoom, zoom))

    def _on_panned(self) -> None:
        self._is_panned = True

    def sizeHint(self) -> QSize:
        return QSize(300, 200)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # Not in resizeEvent, which also fires when a scroll bar appears and would then recurse.
        if isinstance(event, QResizeEvent) and not (self._is_zoomed or self._is_panned):
            self.reset_view()
        return handled

    def viewportEvent(self, event: QEvent) -> bool:
        zoom_gesture = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == zoom_gesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._on_panned()
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        for item in self.items(event.position().toPoint()):
            for key, signal in ((NODE_KEY, self.node_opened), (EDGE_KEY, self.edge_opened)):
                if (index := item.data(key)) is not None:
                    signal.emit(index)
                    return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ZOOM_KEYS:
            self.zoom_by(_ZOOM_KEYS[key])
        elif key == Qt.Key.Key_0:
            self.zoom_to_fit()
        elif key == Qt.Key.Key_Home:
            self.reset_view()
        elif key == Qt.Key.Key_Space and self.tab_stops:
            direction = -1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._stop_index = (
                min(direction, 0) if self._stop_index is None else self._stop_index + direction
            ) % len(self.tab_stops)
            self.ensureVisible(self.tab_stops[self._stop_index][1])
            self.viewport().update()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._stop_index is not None:
            self.node_opened.emit(self.tab_stops[self._stop_index][0])
        else:
            super().keyPressEvent(event)

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # type: ignore[override]
        if not self.hasFocus():
            return
        painter.save()
        if self._stop_index is not None:
            painter.setPen(QPen(theme.get_color("text"), 2))
            painter.drawRoundedRect(self.tab_stops[self._stop_index][1].adjusted(-4, -4, 4, 4), 9, 9)
        painter.resetTransform()
        painter.setPen(theme.make_tint(theme.get_color("accent"), 0.5))
        painter.drawRoundedRect(QRectF(self.viewport().rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.restore()
