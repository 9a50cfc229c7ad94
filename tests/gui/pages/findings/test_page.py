import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import gui.session
from engine.audit.run import run_audit
from engine.log.event_log import EventLog
from gui.pages.findings.review_bar import ReviewBar
from tests.support.window import NORMAL, get_column_texts, wait_until_idle


@pytest.fixture
def findings_page(workspace):
    return workspace.get_page("Findings")


def get_listed_ids(findings_page):
    return get_column_texts(findings_page.cases.table, "case_id")


def select_pattern(qtbot, workspace, keyword):
    patterns = workspace.get_page("Findings").patterns
    patterns.selectRow(next(index for index, item in enumerate(patterns.patterns) if keyword in item.title))
    wait_until_idle(qtbot)


def test_detection_starts_on_load_and_selects_top_finding(workspace, findings_page):
    audit = workspace.session.audit
    assert audit.result.options.method == "deviation"
    assert findings_page.summary.text() == "3 of 403 cases flagged (0.7%), in 2 patterns"
    assert workspace.session.selection.tolist() == [audit.patterns[0].cases[0]]


def test_pattern_lists_its_cases_and_counts_their_reviews(qtbot, workspace, findings_page):
    select_pattern(qtbot, workspace, "Approve")
    assert get_listed_ids(findings_page) == ["401", "402"]
    assert "Approve is missing" in get_column_texts(findings_page.cases.table, "reason")[0]
    findings_page.cases.select_all.click()
    wait_until_idle(qtbot)
    findings_page.findChild(ReviewBar).buttons["explained"].click()
    wait_until_idle(qtbot)
    assert get_column_texts(findings_page.cases.table, "review") == ["Explained"] * 2
    assert findings_page.reviewed.text() == "2 of 3 cases reviewed"
    assert (
        findings_page.patterns.frame_model.get_row(findings_page.patterns.get_current_id())["reviewed"] == 2
    )
    findings_page.list_buttons["findings"].click()
    for status, cases in (("Open", ["403"]), ("Finding", []), ("Explained", ["401", "402"])):
        findings_page.cases.status.setCurrentText(status)
        wait_until_idle(qtbot)
        assert get_listed_ids(findings_page) == cases
    workspace.session.undo_stack.undo()
    wait_until_idle(qtbot)
    assert get_column_texts(findings_page.cases.table, "review") == ["Open"] * 2


def test_selection_excludes_filtered_out_cases(qtbot, workspace, findings_page):
    findings_page.list_buttons["findings"].click()
    wait_until_idle(qtbot)
    findings_page.cases.select_all.click()
    findings_page.cases.search.setText("403")
    wait_until_idle(qtbot)
    assert workspace.session.selection.tolist() == [402]


@pytest.mark.parametrize(
    ("query", "expected"), [("402", ["402"]), ("IS MISSING", ["401", "402"]), ("(.*", [])]
)
def test_search_finds_ids_and_reasons(qtbot, workspace, findings_page, query, expected):
    findings_page.list_buttons["findings"].click()
    findings_page.cases.search.setText(query)
    wait_until_idle(qtbot)
    assert get_listed_ids(findings_page) == expected


def test_another_page_can_list_subset(qtbot, workspace, findings_page):
    workspace.show_page("Scope")
    workspace.session.show_cases("Two cases", np.array([6, 402]))
    wait_until_idle(qtbot)
    assert findings_page.isVisible() and findings_page.cases.title.text() == "Two cases"
    assert get_listed_ids(findings_page) == ["403", "7"]
    select_pattern(qtbot, workspace, "Approve")
    assert get_listed_ids(findings_page) == ["401", "402"]


def test_hidden_list_does_not_apply_its_case_numbers_to_a_new_log(qtbot, workspace, findings_page):
    workspace.show_page("Data")
    workspace.session.replace_log(EventLog.from_traces([NORMAL] * 5))
    wait_until_idle(qtbot)
    findings_page.cases.status.setCurrentText("Open")
    wait_until_idle(qtbot)
    assert get_listed_ids(findings_page) == []


def test_sensitivity_updates_count_immediately_and_merges_undo_steps(qtbot, workspace, findings_page):
    session, plot = workspace.session, findings_page.sensitivity.plot
    for x in (plot.width() // 2 + 40, plot.width() - 1):
        with qtbot.waitSignal(session.plan_changed):
            qtbot.mouseClick(plot, Qt.MouseButton.LeftButton, pos=QPoint(x, 10))
            count_text = findings_page.sensitivity.count_label.text()
        wait_until_idle(qtbot)
        assert count_text.startswith(f"{session.audit.result.flagged.sum()} case")
    assert not session.audit.result.flagged.any()
    session.undo_stack.undo()
    wait_until_idle(qtbot)
    assert session.audit.result.flagged.sum() == 3 and plot.value() == 0


def test_method_bar_switches_method(qtbot, workspace, findings_page):
    workspace.method_bar.buttons["sampling"].click()
    wait_until_idle(qtbot)
    assert workspace.session.audit.result.options.method == "sampling"
    assert "not audit sampling" in findings_page.method_note.text() and findings_page.method_note.isVisible()
    workspace.session.undo_stack.undo()
    assert workspace.method_bar.buttons["deviation"].isChecked()


def test_stopped_run_keeps_partial_result(qtbot, workspace, findings_page, monkeypatch):
    def block_after_first_partial(log, plan, progress, on_partial, previous):
        def report_and_block(audit):
            on_partial(audit)
            while not threading.Event().wait(0.002):
                progress(0.5, "Held")

        return run_audit(log, plan, progress, report_and_block, previous)

    with monkeypatch.context() as patch:
        patch.setattr(gui.session, "run_audit", block_after_first_partial)
        with qtbot.waitSignal(workspace.session.audit_changed, timeout=30_000):
            workspace.method_bar.buttons["iterative"].click()
    assert "so far" in workspace.run_notice.banner.message.text()
    workspace.window().status_bar.stop_button.click()
    wait_until_idle(qtbot)
    assert workspace.run_notice.banner.message.text().startswith("Partial: the run was stopped")
    assert findings_page.summary.text().startswith("Partial")
    workspace.run_notice.rerun_button.click()
    wait_until_idle(qtbot)
    assert not workspace.session.audit.result.is_partial and not workspace.run_notice.isVisible()


@pytest.mark.parametrize("traces", [[], [NORMAL], [NORMAL] * 5], ids=["empty", "one case", "one variant"])
def test_tiny_logs_give_no_findings_and_no_error(qtbot, workspace, findings_page, traces):
    workspace.session.load_log(EventLog.from_traces(traces))
    for name in ("Traces", "Findings"):
        workspace.show_page(name)
        wait_until_idle(qtbot)
        workspace.grab()
    assert len(get_listed_ids(findings_page)) == len(traces) and not findings_page.patterns.patterns


@pytest.mark.parametrize("order", [Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder])
def test_ranked_sort_by_reason_equals_text_sort(qtbot, workspace, findings_page, order, monkeypatch):
    findings_page.list_buttons["all"].click()
    wait_until_idle(qtbot)
    table, orders = findings_page.cases.table, []
    for ranked_from in (10**9, 1):
        monkeypatch.setattr("gui.pages.case_table._MIN_CASES_TO_RANK", ranked_from)
        table.frame_model.sort([item.key for item in table.frame_model.columns].index("reason"), order)
        wait_until_idle(qtbot)
        orders.append(get_listed_ids(findings_page))
    assert orders[0] == orders[1]
    expected = get_column_texts(table, "reason")[: workspace.session.audit.is_finding.sum()]
    assert expected == sorted(expected, reverse=order == Qt.SortOrder.DescendingOrder)
    assert "Not flagged" not in expected
