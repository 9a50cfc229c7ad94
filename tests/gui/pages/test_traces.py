import pytest
from PySide6.QtCore import Qt

from engine.log.event_log import EventLog
from tests.support.window import get_column_texts, wait_until_idle


@pytest.fixture
def traces_page(qtbot, workspace):
    workspace.show_page("Traces")
    wait_until_idle(qtbot)
    return workspace.get_page("Traces")


def test_row_for_each_variant_starting_at_the_selected_case(workspace, traces_page):
    assert get_column_texts(traces_page.table, "cases") == ["400", "2", "1"]
    assert get_column_texts(traces_page.table, "share") == ["99.3%", "0.5%", "0.2%"]
    assert get_column_texts(traces_page.table, "trace")[1] == "Order → Receive → Invoice → Pay"
    assert (
        traces_page.table.get_current_id()
        == workspace.session.log.variants.variant_of_case[workspace.session.case]
    )


def test_selecting_a_trace_lists_its_cases_and_selects_one(qtbot, workspace, traces_page):
    for row, cases in ((2, ["403"]), (1, ["401", "402"])):
        traces_page.table.selectRow(row)
        wait_until_idle(qtbot)
        assert get_column_texts(traces_page.cases, "case_id") == cases
        assert workspace.session.log.case_ids[workspace.session.case] == cases[0]
    traces_page.review_button.click()
    wait_until_idle(qtbot)
    assert get_column_texts(workspace.get_page("Findings").cases.table, "case_id") == ["401", "402"]


def test_flagged_trace_opens_under_its_pattern_on_the_findings_page(qtbot, workspace, traces_page):
    for row, cases in ((2, ["403"]), (1, ["401", "402"])):
        workspace.show_page("Traces")
        traces_page.table.selectRow(row)
        wait_until_idle(qtbot)
        workspace.show_page("Findings")
        wait_until_idle(qtbot)
        assert get_column_texts(workspace.get_page("Findings").cases.table, "case_id") == cases
        assert workspace.window().focusWidget() is workspace.get_page("Findings").cases.table


def test_flagged_only_search_and_sort_work_together(qtbot, workspace, traces_page):
    traces_page.table.sortByColumn(5, Qt.SortOrder.DescendingOrder)
    assert get_column_texts(traces_page.table, "steps") == ["4", "6", "5"]
    traces_page.search.setText("approve")
    wait_until_idle(qtbot)
    assert get_column_texts(traces_page.table, "steps") == ["6", "5"]
    traces_page.flagged_only.click()
    wait_until_idle(qtbot)
    assert get_column_texts(traces_page.table, "steps") == ["6"]


def test_new_log_replaces_the_rows_even_with_a_very_long_case(qtbot, workspace, traces_page):
    workspace.session.load_log(EventLog.from_traces([["a", "b"]] * 9 + [["a", "b"] * 5000]))
    workspace.show_page("Traces")
    wait_until_idle(qtbot)
    traces_page.grab()
    assert get_column_texts(traces_page.table, "steps") == ["2", "10,000"]
