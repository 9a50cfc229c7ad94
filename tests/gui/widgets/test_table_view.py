import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from gui.widgets.table_model import RowSource, TableColumn
from gui.widgets.table_view import TableView

UP, DOWN = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder


@pytest.fixture
def table_view(qtbot):
    view = TableView("Values", [TableColumn("value", "Value")])
    qtbot.addWidget(view)
    view.show()
    return view


def test_sorting_is_stable_with_blanks_last_and_keeps_the_selection(table_view):
    table_view.frame_model.set_frame(
        pd.DataFrame({"value": pd.Categorical(["b", None, "a", "b"], ["b", "a"])})
    )
    table_view.select_id(3)
    table_view.sortByColumn(0, UP)
    assert table_view.frame_model.ids.tolist() == [2, 0, 3, 1]
    table_view.sortByColumn(0, DOWN)
    assert table_view.frame_model.ids.tolist() == [0, 3, 2, 1]
    assert table_view.get_current_id() == 3
    table_view.sortByColumn(-1, UP)
    assert table_view.frame_model.ids.tolist() == [0, 1, 2, 3]


def test_million_rows_are_sorted_and_selected_lazily(table_view, qtbot):
    built_ids = []

    def build_rows(ids):
        built_ids.extend(ids)
        return pd.DataFrame({"value": -ids})

    table_view.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
    table_view.frame_model.set_source(RowSource(build_rows, lambda key, ids: -ids), np.arange(1_000_000))
    table_view.sortByColumn(0, UP)
    qtbot.waitUntil(lambda: not table_view.frame_model.jobs.is_running())
    table_view.selectAll()
    qtbot.keyClicks(table_view, "7")
    table_view.grab()
    assert table_view.frame_model.get_text(0, 0) == "-999,999"
    assert len(table_view.get_selected_ids()) == 1_000_000
    assert len(built_ids) < 500


def test_error_while_sorting_is_an_exception_and_not_a_crash(table_view):
    table_view.frame_model.set_source(
        RowSource(lambda ids: pd.DataFrame({"value": ids}), lambda *_: [][1]), np.arange(3)
    )
    with pytest.raises(IndexError):
        table_view.frame_model.sort(0, UP)


def test_selection_edited_is_emitted_for_user_input_only(table_view, qtbot):
    table_view.frame_model.set_frame(pd.DataFrame({"value": [5, 6, 7]}))
    with qtbot.assertNotEmitted(table_view.selection_edited):
        table_view.select_id(0)
    with qtbot.waitSignal(table_view.selection_edited):
        qtbot.keyClick(table_view, Qt.Key.Key_Down)
    assert table_view.get_current_id() == 1


def test_markup_in_a_cell_stays_text_in_its_tooltip(table_view):
    table_view.frame_model.set_frame(pd.DataFrame({"value": ["<img src=x> & co"]}))
    assert "&lt;img src=x&gt; &amp; co" in table_view.frame_model.index(0, 0).data(
        Qt.ItemDataRole.ToolTipRole
    )
