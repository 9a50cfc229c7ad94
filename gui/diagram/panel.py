"""A diagram with its tool buttons, caption and legend. Its spec and layout are computed in jobs."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGraphicsScene, QWidget

from engine.errors import TraceAuditError
from engine.export.diagrams.layout import DiagramLayout, LayoutEdge, NodeBox, compute_layout
from engine.progress import Progress
from gui import theme
from gui.diagram.canvas import ZOOM_STEP, DiagramCanvas
from gui.diagram.image_export import ImageExport, format_legend_html
from gui.diagram.scene import get_node_rect, measure_node, populate_scene
from gui.diagram.spec import DiagramSpec
from gui.diagram.time_slicing import TimeSlicedRunner
from gui.dialogs.files import ask_save_path
from gui.jobs import JobRunner, make_timer, report_error
from gui.widgets.inputs import make_button, make_tool_button
from gui.widgets.layouts import make_column, make_container, make_row, make_stack
from gui.widgets.panels import EmptyState
from gui.widgets.text import escape_tooltip, make_label

_MAX_CACHED_LAYOUTS = 32
_PLACEHOLDER_DELAY_MS = 700
_MIN_LEGEND_AREA = 110_000
"""In square pixels. A smaller panel shows the legend only in the tooltip of the caption."""
_FILTERS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


class DiagramPanel(QWidget):
    saved = Signal(Path)

    def __init__(self, name: str, is_horizontal: bool = False) -> None:
        super().__init__()
        self.spec: DiagramSpec | None = None
        canvas = self.canvas = DiagramCanvas(name)
        self._caption, self._legend = (
            make_label("", "caption", wrap=True),
            make_label("", "caption", wrap=True),
        )
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._stop_button = make_button("Stop", self.stop_drawing)
        self.retry_button = make_button("Draw it", self._retry_drawing)
        self._placeholder = EmptyState("model", self._stop_button, self.retry_button)
        self._name, self._is_horizontal = name, is_horizontal
        self._jobs, self._scene_builder = JobRunner(self), TimeSlicedRunner(self)
        self._build_spec: Callable[[Progress], DiagramSpec] | None = None
        self._layout = DiagramLayout(0, 0, (), ())
        self._layouts: dict[tuple[tuple[NodeBox, ...], tuple[LayoutEdge, ...]], DiagramLayout] = {}
        """An LRU cache, oldest first."""
        show_busy = partial(self._show_placeholder, "Drawing…", can_stop=True)
        self._placeholder_timer = make_timer(self, _PLACEHOLDER_DELAY_MS, show_busy)
        tools = (
            make_tool_button(
                "zoom-in", "Zoom in (+, or Ctrl and the wheel)", lambda: canvas.zoom_by(ZOOM_STEP)
            ),
            make_tool_button("zoom-out", "Zoom out (−)", lambda: canvas.zoom_by(1 / ZOOM_STEP)),
            make_tool_button("fit", "Show all of it (0). Home goes back", canvas.zoom_to_fit),
            make_tool_button("picture", "Save as a picture", self.ask_and_save),
        )
        drawing = make_row(canvas, make_column(*tools, None, spacing=0), spacing=2)
        body = make_container((drawing, 1), self._caption, self._legend, spacing=4)
        self._stack = make_stack(self._placeholder, body)
        self.setLayout(self._stack)
        self._show_placeholder("")

    def draw_diagram(self, build_spec: Callable[[Progress], DiagramSpec], keep_zoom: bool = False) -> None:
        """Run ``build_spec`` in a job. The previous diagram stays briefly, to avoid flicker."""
        self._cancel_work()
        self._build_spec = build_spec
        self._placeholder_timer.start()
        self._jobs.start_job(
            "draw", build_spec, lambda spec: self._start_layout(spec, keep_zoom), self._show_error
        )

    def show_message(self, title: str, detail: str = "") -> None:
        self._cancel_work()
        self._build_spec = None
        self._show_placeholder(title, detail)

    def stop_drawing(self) -> None:
        self._cancel_work()
        self._show_placeholder("The drawing was stopped", "A diagram with less in it is drawn sooner.")
        self.retry_button.show()

    def ask_and_save(self) -> None:
        default = Path(f"{self._name}.png")
        ask_save_path(self, "Save as a picture", _FILTERS, default, lambda path, _: self.save_image(path))

    def save_image(self, path: Path) -> None:
        """Write the whole diagram as SVG or PNG, by the suffix of ``path``, always in the light theme."""
        if self.spec is None:
            return
        image_export = ImageExport(self.spec, self._layout, path)
        renderer = TimeSlicedRunner(self, theme.use_light_colors)

        def render_and_write() -> Iterator[None]:
            yield from image_export.render_image()
            self._jobs.start_job(f"save {path}", image_export.write_file, lambda _: self.saved.emit(path))
            renderer.deleteLater()

        renderer.start_generator(render_and_write())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._legend.setVisible(self.width() * self.height() >= _MIN_LEGEND_AREA)

    def _retry_drawing(self) -> None:
        if self._build_spec:
            self.draw_diagram(self._build_spec)

    def _cancel_work(self) -> None:
        self._jobs.cancel_jobs("draw")
        self._placeholder_timer.stop()
        self._scene_builder.stop_generator()

    def _show_placeholder(self, title: str, detail: str = "", can_stop: bool = False) -> None:
        self.spec = None
        self._placeholder.show_message(title, detail)
        self._stop_button.setVisible(can_stop)
        self.retry_button.hide()
        self._stack.setCurrentIndex(0)

    def _show_error(self, error: Exception) -> None:
        self.show_message(
            "This cannot be drawn", error.full_message if isinstance(error, TraceAuditError) else ""
        )
        if not isinstance(error, TraceAuditError):
            report_error(error)

    def _start_layout(self, spec: DiagramSpec, keep_zoom: bool) -> None:
        graph = tuple(map(measure_node, spec.nodes)), tuple(edge.link for edge in spec.edges)

        def on_layout(layout: DiagramLayout) -> None:
            self._layouts = dict([*self._layouts.items(), (graph, layout)][-_MAX_CACHED_LAYOUTS:])
            self._scene_builder.start_generator(self._build_scene(spec, layout, keep_zoom))

        if graph in self._layouts:
            on_layout(self._layouts.pop(graph))
        else:
            is_horizontal, start = self._is_horizontal, partial(self._jobs.start_job, "draw")
            start(
                lambda progress: compute_layout(*graph, progress, is_horizontal), on_layout, self._show_error
            )

    def _build_scene(self, spec: DiagramSpec, layout: DiagramLayout, keep_zoom: bool) -> Iterator[None]:
        scene = QGraphicsScene()
        yield from populate_scene(scene, spec, layout)
        self._placeholder_timer.stop()
        self.spec, self._layout = spec, layout
        self._caption.setText(spec.caption)
        self._caption.setToolTip(
            escape_tooltip("\n".join(f"{symbol}  {text}" for symbol, _, text in spec.legend))
        )
        self._legend.setText(format_legend_html(spec))
        self._stack.setCurrentIndex(1)
        self._stack.currentWidget().layout().activate()  # type: ignore[union-attr]
        tasks = [index for index, node in enumerate(spec.nodes) if node.shape == "task"]
        tasks.sort(key=lambda index: layout.centers[index][:: 1 if self._is_horizontal else -1])
        self.canvas.tab_stops = [
            (index, get_node_rect(spec.nodes[index], layout.centers[index])) for index in tasks
        ]
        scene.setParent(self.canvas)
        self.canvas.show_scene(scene, QPointF(*layout.centers[spec.focus]), keep_zoom)
