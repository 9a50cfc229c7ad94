"""The directly-follows map, with sliders for how many activities and paths it shows."""

from engine.log.variants import Variants
from engine.mining.dfg import END, START, count_activities, discover_dfg
from gui.diagram.map_spec import MapSpec, build_map_spec
from gui.diagram.panel import DiagramPanel
from gui.pages.base import Page
from gui.session import Session
from gui.widgets.layouts import make_column, make_row
from gui.widgets.slider import LabeledSlider

_DEFAULT_ACTIVITY_COUNT = 20
_MAX_ACTIVITY_COUNT = 100
_DEFAULT_PATH_PERCENT = 25


class MapView(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._variants: Variants | None = None
        self._activity_count = 0
        self.diagram = DiagramPanel("Process map")
        self.diagram.canvas.node_opened.connect(self._list_node_cases)
        self.diagram.canvas.edge_opened.connect(self._list_edge_cases)
        tooltip = "How many activities to show, those in most cases first"
        self.activities = LabeledSlider(
            "Activities", tooltip, lambda count: f"{count} of {self._activity_count:,}"
        )
        tooltip = "From only the paths that hold the map together, to the rarer ones too"
        self.paths = LabeledSlider("Paths", tooltip, "{}%".format)
        self.paths.show_value(_DEFAULT_PATH_PERCENT, 0, 100)
        for slider in (self.activities, self.paths):
            slider.committed.connect(self.refresh_view)
        self.setLayout(make_column(make_row(self.activities, self.paths, spacing=16), self.diagram))

    def refresh_view(self) -> None:
        audit, previous_variants = self.session.audit, self._variants
        for slider in (self.activities, self.paths):
            slider.setEnabled(audit is not None)
        variants = self._variants = audit.result.log.variants if audit else None
        if variants is None:
            self.diagram.show_message("No map yet", "It appears when the log has been analysed.")
            return
        if variants is not previous_variants:
            self._activity_count = count_activities(variants)
            self.activities.show_value(
                _DEFAULT_ACTIVITY_COUNT, 1, min(self._activity_count, _MAX_ACTIVITY_COUNT)
            )
        max_activities, detail = self.activities.slider.value(), self.paths.slider.value() / 100
        self.diagram.draw_diagram(lambda _: build_map_spec(discover_dfg(variants, max_activities), detail))

    def _get_current_spec(self) -> MapSpec | None:
        """Return the displayed spec, if its case indices are still valid in the session."""
        spec = self.diagram.spec
        return spec if isinstance(spec, MapSpec) and spec.dfg.variants is self._variants else None

    def _list_node_cases(self, node: int) -> None:
        if (spec := self._get_current_spec()) and node not in (START, END):
            self.session.show_cases(f"With {spec.nodes[node].label}", spec.dfg.find_node_cases(node))

    def _list_edge_cases(self, edge: int) -> None:
        if spec := self._get_current_spec():
            link = spec.edges[edge].link
            label = f"{spec.nodes[link.tail].label} → {spec.nodes[link.head].label}"
            self.session.show_cases(label, spec.dfg.find_edge_cases(spec.dfg_edges[edge]))
