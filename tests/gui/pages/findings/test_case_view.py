from dataclasses import replace

import pytest

from engine import EventLog
from engine.audit.controls import Control
from engine.audit.scope import ActivityFilter, Scope
from engine.mining.constraints.rules import Rule
from gui.pages.findings.case_view import EVENTS_TAB, CaseView
from tests.support.purchase_log import BANK_CHANGE_CASE, MARKUP_NAME, SELF_APPROVED_CASE, UNAPPROVED_CASE
from tests.support.window import wait_until_idle


@pytest.fixture
def open_case_view(qtbot, session, show_view):
    view = show_view(CaseView, (420, 500))

    def open_case(case):
        wait_until_idle(qtbot, session)
        session.select_case(case)
        wait_until_idle(qtbot, session)
        for table in (view.comparison, view.events):
            table.grab()
        return view

    return open_case


def get_column_texts(table, title):
    index = [column.title for column in table.frame_model.columns].index(title)
    return [table.frame_model.get_text(row, index) for row in range(table.frame_model.rowCount())]


def test_missing_activity_is_aligned_with_placeholder(open_case_view):
    view = open_case_view(UNAPPROVED_CASE)
    assert view.title.text() == "Case PO-100"
    assert "Approve is missing" in view.reason.message.text()
    assert get_column_texts(view.comparison, "This case") == ["Order", "", "Receive", "Invoice", "Pay"]
    assert get_column_texts(view.comparison, "Nearest normal path") == [
        "Order",
        "Approve",
        "Receive",
        "Invoice",
        "Pay",
    ]
    assert list(view.details.events["missing_side"]) == ["", "before", "", ""]
    assert get_column_texts(view.events, "Time")[1] == "2025-04-16 10:30:00"
    assert get_column_texts(view.events, "Gap") == ["", *["1 h 30 min"] * 3]
    assert get_column_texts(view.events, "user")[0] == "Order clerk"
    assert get_column_texts(view.events, "Source row") == ["502", "503", "504", "505"]
    assert view.details.zone and view.details.zone in view.zone.text()


def test_breach_is_described_and_its_events_are_marked(open_case_view, session):
    control = Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve", name="C1")
    session.set_plan(replace(session.plan, controls=(control,)), "Add a control")
    view = open_case_view(SELF_APPROVED_CASE)
    assert "C1" in view.breaches.message.text()
    assert get_column_texts(view.events, "Deviation") == ["control breach", "unusual value", "", "", ""]
    assert list(view.details.events["deviating_attribute"]) == ["", "user", "", "", ""]


def test_events_outside_the_scope_are_listed_and_do_not_shift_the_marks(open_case_view, session):
    session.set_plan(replace(session.plan, scope=Scope((ActivityFilter(("Approve",), keep=False),))), "Scope")
    view = open_case_view(BANK_CHANGE_CASE)
    assert get_column_texts(view.events, "Activity")[4] == MARKUP_NAME
    assert get_column_texts(view.events, "Deviation") == ["", "outside the scope", "", "", "unexpected", ""]


def test_case_that_is_not_flagged_shows_its_events(open_case_view):
    view = open_case_view(0)
    assert view.status.text().startswith("Not flagged")
    assert view.tabs.currentIndex() == EVENTS_TAB
    assert open_case_view(None).details is None


def test_very_long_case_without_times(open_case_view, session):
    session.load_log(EventLog.from_traces(["abc"] * 50 + ["a" + "b" * 9998 + "c"]))
    view = open_case_view(50)
    assert view.events.frame_model.rowCount() == 10_000
    assert "Time" not in [column.title for column in view.events.frame_model.columns]
    assert "no times" in view.zone.text()
