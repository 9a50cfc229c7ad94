import gc
import weakref
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from engine import EventLog, mine
from engine.detection.deviation import DeviationKind
from engine.export.diagrams.graphviz_process import LayoutError
from engine.export.diagrams.model_image import render_model_pages
from gui.diagram.canvas import MIN_INITIAL_ZOOM
from gui.diagram.model_spec import build_model_spec
from gui.diagram.spec import ElementStyle
from gui.pages.findings.case_view import CaseView
from gui.pages.model import ModelPage, ModelView
from gui.pages.overview import OverviewPage
from gui.pages.process_map import MapView
from tests.support.purchase_log import (
    BANK_CHANGE_CASE,
    MARKUP_NAME,
    NORMAL,
    SELF_APPROVED_CASE,
    UNAPPROVED_CASE,
)
from tests.support.window import wait_until_idle

LONG = [f"Step number {number}" for number in range(80)]


def get_marks(spec):
    return {node.label: node.mark for node in spec.nodes if node.mark}


def test_added_node_count_equals_inclusion_cost(session):
    result = session.audit.result
    expected = {
        UNAPPROVED_CASE: (2, {"Approve": DeviationKind.MISSING}),
        BANK_CHANGE_CASE: (3, {MARKUP_NAME: DeviationKind.UNEXPECTED}),
        SELF_APPROVED_CASE: (0, {"Approve": DeviationKind.VALUE}),
    }
    for case, (cost, expected_marks) in expected.items():
        spec = build_model_spec(result, case)
        assert (
            sum(node.style is ElementStyle.ADDED for node in spec.nodes)
            == result.inclusion_costs[case]
            == cost
        )
        assert get_marks(spec) == expected_marks
        assert "its cost" in spec.caption
        highlighted = [
            node.label for node in spec.nodes if node.shape == "task" and node.style is not ElementStyle.FADED
        ]
        assert tuple(highlighted) == result.cases["trace"][case]


def test_diagram_is_saved_with_its_text_as_text(qtbot, session, show_view, tmp_path):
    view = show_view(ModelView)
    session.select_case(BANK_CHANGE_CASE)
    wait_until_idle(qtbot, session)
    for name in ("model.svg", "model.png"):
        with qtbot.waitSignal(view.diagram.saved):
            view.diagram.save_image(tmp_path / name)
    texts = [text.text for text in ElementTree.parse(tmp_path / "model.svg").iterfind(".//{*}text")]
    assert {*NORMAL, MARKUP_NAME, "unexpected"} <= set(texts)
    assert QImage(str(tmp_path / "model.png")).height() > 500
    assert len(list(tmp_path.iterdir())) == 2


def test_long_model_opens_readable_and_the_keys_zoom(qtbot, session, show_view):
    view = show_view(ModelView)
    session.load_log(EventLog.from_traces([LONG] * 3))
    wait_until_idle(qtbot, session)
    canvas = view.diagram.canvas
    initial_zoom = canvas.zoom_factor
    assert initial_zoom >= MIN_INITIAL_ZOOM
    assert canvas.verticalScrollBar().value() == canvas.verticalScrollBar().minimum()
    qtbot.keyClick(canvas, Qt.Key.Key_Plus)
    assert canvas.zoom_factor > initial_zoom
    qtbot.keyClick(canvas, Qt.Key.Key_0)
    assert canvas.mapFromScene(canvas.sceneRect()).boundingRect().height() <= canvas.height()
    qtbot.keyClick(canvas, Qt.Key.Key_Home)
    assert canvas.zoom_factor == initial_zoom


def test_stopped_drawing_can_be_retried(qtbot, session, show_view):
    view = show_view(ModelView)
    view.diagram.stop_drawing()
    assert view.diagram.spec is None
    view.diagram.retry_button.click()
    qtbot.waitUntil(lambda: view.diagram.spec is not None, timeout=20_000)


def test_coverage_slider_changes_the_plan_and_can_be_undone(qtbot, session, show_view):
    page = show_view(ModelPage)
    with qtbot.waitSignal(session.plan_changed):
        page.coverage.slider.setValue(40)
    assert session.plan.detection.coverage == 0.4
    session.undo_stack.undo()
    qtbot.waitUntil(lambda: page.coverage.slider.value() == 100)
    assert session.plan.detection.coverage is None


def test_map_shows_counts_and_lists_cases(qtbot, session, show_view):
    view = show_view(MapView)
    wait_until_idle(qtbot, session)
    spec, canvas = view.diagram.spec, view.diagram.canvas
    assert {node.label: node.note for node in spec.nodes}["Approve"] == "199"
    index = next(area for node, area in canvas.tab_stops if spec.nodes[node].label == MARKUP_NAME)
    with qtbot.waitSignal(session.cases_requested) as request:
        qtbot.mouseDClick(
            canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.mapFromScene(index.center())
        )
    assert list(request.args[1]) == [BANK_CHANGE_CASE]
    with qtbot.waitSignal(session.cases_requested) as request:
        for key in (Qt.Key.Key_Space, Qt.Key.Key_Space, Qt.Key.Key_Return):
            qtbot.keyClick(canvas, key)
    assert (request.args[0], len(request.args[1])) == ("With Approve", 199)

    with qtbot.waitSignal(view.paths.committed):
        view.paths.slider.setValue(100)
    wait_until_idle(qtbot)
    assert len(view.diagram.spec.edges) == len(spec.edges) + 1


def test_printed_model_matches_page_aspect_ratio():
    image = QImage.fromData(*render_model_pages(mine([LONG])))
    assert 0.7 < image.width() / image.height() < 2.2
    with pytest.raises(LayoutError, match="no model"):
        render_model_pages(mine([]))


def test_long_model_spans_two_pages():
    assert len(render_model_pages(mine([NORMAL]))) == 1
    pages = [
        QImage.fromData(page) for page in render_model_pages(mine([[f"Step number {n}" for n in range(250)]]))
    ]
    assert len(pages) == 2
    # Drawn at 200 pixels to the inch, so that this is a page on which the names keep over half their size.
    assert all(page.width() < 4000 and page.height() < 2400 for page in pages)


def test_hidden_views_release_closed_log(qtbot, session, show_view):
    session.load_log(EventLog.from_traces([NORMAL] * 3))
    wait_until_idle(qtbot, session)
    session.select_case(0)
    views = [show_view(view_class) for view_class in (ModelView, MapView, OverviewPage, CaseView)]
    wait_until_idle(qtbot, session)
    for view in views:
        view.hide()
    reference = weakref.ref(session.log.variants)
    session.close_log()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("traces", [[["a"]], [[" ", "\n", "\x00<", "W" * 5000]] * 2])
def test_tiny_logs_and_odd_names_are_drawn(qtbot, session, show_view, traces):
    session.load_log(EventLog.from_traces(traces))
    wait_until_idle(qtbot, session)
    session.select_case(0)
    for view in (show_view(ModelView, (300, 180)), show_view(MapView)):
        wait_until_idle(qtbot, session)
        assert sum(node.shape == "task" for node in view.diagram.spec.nodes) == len(traces[0])
    assert not QImage.fromData(*render_model_pages(session.audit.result.model)).isNull()
