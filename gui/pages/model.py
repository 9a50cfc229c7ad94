"""The Model page, and the view of the mined model with the current case."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from gui.diagram.model_spec import build_model_spec
from gui.diagram.panel import DiagramPanel
from gui.pages.base import Page
from gui.pages.process_map import MapView
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, make_column, make_row, make_splitter
from gui.widgets.panels import Card, make_page_layout
from gui.widgets.slider import LabeledSlider
from gui.widgets.text import ElidedLabel, make_label


class ModelView(Page):
    def __init__(self, session: Session, is_horizontal: bool = False) -> None:
        super().__init__(session, session.selection_changed)
        self.diagram = DiagramPanel("Process model", is_horizontal)
        self._shows_case = True
        self.setLayout(make_column(self.diagram))

    def set_case_visible(self, is_visible: bool) -> None:
        self._shows_case = is_visible
        self.invalidate_view()

    def refresh_view(self) -> None:
        audit, case = self.session.audit, self.session.case if self._shows_case else None
        if audit is None:
            self.diagram.show_message("No model yet", "It appears when the log has been analysed.")
        elif not audit.result.model.size:
            detail = "It is mined from unflagged, complete cases, and none is left."
            self.diagram.show_message("There is no model", detail)
        else:
            self.diagram.draw_diagram(
                lambda _: build_model_spec(audit.result, case), keep_zoom=case is not None
            )


class ModelPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.plan_changed, session.selection_changed)
        self.model, self.map = ModelView(session), MapView(session)
        tooltip = (
            "The share of the unflagged cases that the model is mined from. It does not change the flags."
        )
        self.coverage = LabeledSlider("Cases covered", tooltip, "{}%".format)
        set_coverage = partial(session.set_detection, "Change the model’s coverage", True)
        self.coverage.committed.connect(lambda: set_coverage(coverage=self.coverage.slider.value() / 100))
        tooltip = "Cover as many cases as leave the model readable"
        self._auto_button = make_button(
            "Automatic", partial(set_coverage, coverage=None), "quiet", "", tooltip
        )
        self._case_box = QCheckBox("Show the selected case")
        self._case_box.setChecked(True)
        self._case_box.toggled.connect(self.model.set_case_visible)
        self.map.activities.setMinimumHeight(self._auto_button.sizeHint().height())
        model_header = make_row(make_label("Normal process", "heading"), None, self._case_box)
        model_card = Card(
            model_header, make_row(self.coverage, self._auto_button), (self.model, 1), margin=GAP
        )
        hint = ElidedLabel("Double-click a step or a path to list its cases", "caption")
        map_header = make_row(make_label("Process map", "heading"), (hint, 1), spacing=GAP)
        panes = make_splitter("model", (model_card, 600), (Card(map_header, (self.map, 1), margin=GAP), 600))
        detail = "How the process normally runs, beside what directly follows what"
        self.setLayout(make_page_layout("Model", detail, panes))

    def refresh_view(self) -> None:
        audit, coverage = self.session.audit, self.session.plan.detection.coverage
        self.coverage.setEnabled(audit is not None)
        self._auto_button.setEnabled(coverage is not None)
        self._case_box.setVisible(self.session.case is not None)
        if not self.coverage.is_moving:
            fraction = coverage if coverage is not None else audit.result.model_coverage if audit else 1
            self.coverage.show_value(int(fraction * 100 + 1e-9), 1, 100)
