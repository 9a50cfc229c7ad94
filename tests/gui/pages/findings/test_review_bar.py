from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget

from engine import read_log
from engine.audit.controls import Control
from engine.mining.constraints.rules import Rule
from gui.pages.findings import review_bar
from gui.pages.findings.review_bar import ReviewBar
from gui.widgets.layouts import make_column, make_container
from tests.support.audit import build_purchase_cases, write_csv
from tests.support.window import answer_message, show_widget, wait_until_idle

DUTIES = Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve")


@pytest.fixture(params=["at once", "in a worker"])
def review_panel(request, qtbot, csv_session, monkeypatch):
    if request.param == "in a worker":
        monkeypatch.setattr(review_bar, "_MAX_SYNC_CELLS", 0)
    review_panel, cases = ReviewBar(csv_session), QListWidget()
    window = show_widget(qtbot, make_container(make_column(cases, review_panel)))
    cases.setFocus()
    yield review_panel
    window.close()


def press_keys(qtbot, review_panel, keys):
    for key in keys:
        qtbot.keyClick(review_panel.window().focusWidget(), Qt.Key.Key_Return if key == "\n" else key)
        qtbot.wait(0)


def get_reviews(qtbot, csv_session, *cases):
    wait_until_idle(qtbot, csv_session)
    table = csv_session.reviews.build_table(csv_session.audit.result.log, np.array(cases))
    return list(zip(table.status, table.note, strict=True))


def test_review_by_keyboard_with_undo(qtbot, csv_session, review_panel):
    review_panel.reviewer.setText("Auditor 1")
    csv_session.select_case(10)
    wait_until_idle(qtbot, csv_session)
    press_keys(qtbot, review_panel, "nfee of one\nf")
    csv_session.select_case(10, np.array([10, 20]))
    press_keys(qtbot, review_panel, "e")
    answer_message(qtbot, "Mark all")
    assert get_reviews(qtbot, csv_session, 10, 20, 30) == [
        ("explained", "fee of one"),
        ("explained", ""),
        ("open", ""),
    ]
    csv_session.undo_stack.undo()
    assert get_reviews(qtbot, csv_session, 10, 20) == [("finding", "fee of one"), ("open", "")]
    csv_session.select_case(10)
    qtbot.waitUntil(lambda: review_panel.state.text().startswith("Auditor 1, 2"))
    assert review_panel.buttons["finding"].isChecked()


def test_overwriting_other_status_needs_confirmation(qtbot, csv_session, review_panel):
    csv_session.select_case(10)
    review_panel.mark_selection("finding")
    wait_until_idle(qtbot, csv_session)
    csv_session.select_case(10, np.array([10, 20]))
    for answer in ("Cancel", "Mark only the rest"):
        review_panel.mark_selection("explained")
        answer_message(qtbot, answer)
    assert get_reviews(qtbot, csv_session, 10, 20) == [("finding", ""), ("explained", "")]


def test_note_is_committed_to_previous_selection(qtbot, csv_session, review_panel):
    csv_session.select_case(10)
    wait_until_idle(qtbot, csv_session)
    press_keys(qtbot, review_panel, "nlate")
    csv_session.select_case(20)
    assert get_reviews(qtbot, csv_session, 10, 20) == [("open", "late"), ("open", "")]
    qtbot.waitUntil(lambda: review_panel.note.text() == "")


def test_changed_case_warning_is_shown_until_marked_again(qtbot, csv_session, review_panel, tmp_path):
    csv_session.select_case(10)
    review_panel.mark_selection("finding")
    wait_until_idle(qtbot, csv_session)
    csv_session.replace_log(
        read_log(write_csv(tmp_path / "new.csv", build_purchase_cases({"PO-10": [("Order", 240)]})))
    )
    csv_session.set_plan(replace(csv_session.plan, controls=(DUTIES,)), "")
    wait_until_idle(qtbot, csv_session)
    csv_session.select_case(10)
    qtbot.waitUntil(review_panel.warning.isVisible)
    review_panel.mark_selection("finding")
    qtbot.waitUntil(review_panel.warning.isHidden)


def test_failed_mark_does_not_block_later_marks(qtbot, csv_session, review_panel, monkeypatch):
    csv_session.select_case(10)
    with monkeypatch.context() as patch, qtbot.captureExceptions() as errors:
        patch.setattr(type(csv_session.reviews), "mark_cases", lambda *_: 1 / 0)
        review_panel.mark_selection("finding")
        wait_until_idle(qtbot, csv_session)
    assert [error[0] for error in errors] == [ZeroDivisionError] and not csv_session.is_marking
    review_panel.mark_selection("explained")
    assert get_reviews(qtbot, csv_session, 10) == [("explained", "")]
