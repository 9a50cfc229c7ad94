"""Saves a diagram with its caption and legend as SVG or PNG."""

import html
import math
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsScene

from engine.errors import SaveError
from engine.export.diagrams.flow_chart import replace_unprintable
from engine.export.diagrams.layout import DiagramLayout
from engine.progress import Progress
from engine.storage.atomic import write_atomically
from engine.version import NAME
from gui import theme
from gui.diagram.scene import get_font, populate_scene
from gui.diagram.spec import DiagramSpec

_MAX_PIXELS = 40_000_000
_PIXELS_PER_BAND = 1_000_000
_MAX_SIDE_LENGTH = 32_000


def format_legend_html(spec: DiagramSpec) -> str:
    entries = (
        f'<b style="color: {theme.get_color(role).name()}">{symbol}</b>&nbsp;{meaning.replace(" ", "&nbsp;")}'
        for symbol, role, meaning in spec.legend
    )
    return "&nbsp;&nbsp;&nbsp; ".join(entries)


class ImageExport:
    """Run ``render_image`` on the GUI thread, and then ``write_file`` in a job."""

    def __init__(self, spec: DiagramSpec, layout: DiagramLayout, path: Path) -> None:
        self._spec, self._layout, self._path = spec, layout, path
        self._rendered: QImage | bytes = b""

    def render_image(self) -> Iterator[None]:
        scene = QGraphicsScene()
        yield from populate_scene(scene, self._spec, self._layout)
        _add_caption(scene, self._spec)
        area = scene.sceneRect()
        if self._path.suffix.lower() == ".svg":
            self._rendered = _render_svg(scene)
            return
        max_scale = math.sqrt(_MAX_PIXELS / (area.width() * area.height()))
        scale = min(2, max_scale, _MAX_SIDE_LENGTH / max(area.width(), area.height()))
        image = self._rendered = QImage((area.size() * scale).toSize(), QImage.Format.Format_RGB32)
        rows = _PIXELS_PER_BAND // image.width()
        for top in range(0, image.height(), rows):
            band = QRectF(0, top, image.width(), rows)
            _render_region(
                scene, image, band, QRectF(area.topLeft() + band.topLeft() / scale, band.size() / scale)
            )
            yield

    def write_file(self, progress: Progress) -> None:
        content = self._rendered
        if isinstance(content, QImage):
            encoded = QBuffer()
            if not content.save(encoded, "PNG"):  # type: ignore[call-overload]
                raise SaveError(f"{self._path.name} was not saved. The picture is too large. Save it as SVG.")
            content = bytes(encoded.data().data())
        with write_atomically(self._path) as temporary_path:
            temporary_path.write_bytes(content)


def _add_caption(scene: QGraphicsScene, spec: DiagramSpec) -> None:
    area, caption = scene.sceneRect(), scene.addText("", get_font(12))
    caption.document().setDocumentMargin(14)
    caption.setDefaultTextColor(theme.get_color("muted"))
    caption.setHtml(f"{html.escape(replace_unprintable(spec.caption))}<br>{format_legend_html(spec)}")
    caption.setTextWidth(max(area.width(), 480))
    caption.setPos(area.center().x() - caption.textWidth() / 2, area.bottom())
    scene.setSceneRect(area | caption.sceneBoundingRect())


def _render_svg(scene: QGraphicsScene) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    page = QRectF(QPointF(), scene.sceneRect().size())
    generator.setOutputDevice(buffer)
    generator.setResolution(96)
    generator.setSize(page.size().toSize())
    generator.setViewBox(page)
    generator.setTitle(NAME)
    _render_region(scene, generator, page, scene.sceneRect())
    return bytes(buffer.data().data())


def _render_region(scene: QGraphicsScene, device: QPaintDevice, target: QRectF, source: QRectF) -> None:
    with QPainter(device) as painter:
        painter.fillRect(target, scene.backgroundBrush())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        scene.render(painter, target, source, Qt.AspectRatioMode.IgnoreAspectRatio)
