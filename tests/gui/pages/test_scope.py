from PySide6.QtCore import QDate, Qt

from engine.audit.conditions import Condition, Operator
from engine.audit.plan import Plan
from engine.audit.scope import ActivityFilter, EndpointFilter, PeriodFilter, Scope, ValueFilter
from gui.pages.scope import ScopePage
from tests.support.window import get_detail_texts, show_widget, wait_until_idle


def check_name(qtbot, checklist, name):
    wait_until_idle(qtbot)
    (item,) = checklist.list.findItems(f"{name}   ", Qt.MatchFlag.MatchStartsWith)
    checklist.list.scrollToItem(item)
    center = checklist.list.visualItemRect(item).center()
    qtbot.mouseClick(checklist.list.viewport(), Qt.MouseButton.LeftButton, pos=center)


def test_filters_stack_and_show_what_they_remove(qtbot, csv_session):
    page = show_widget(qtbot, ScopePage(csv_session))
    period = page.add_filter(PeriodFilter)
    period.last.setDate(QDate(2025, 1, 31))
    qtbot.waitUntil(lambda: "That leaves 31 cases" in period.preview_banner.message.text())
    period.ok_button.click()
    activities = page.add_filter(ActivityFilter)
    assert not activities.ok_button.isEnabled()
    check_name(qtbot, activities.activities, "Pay")
    activities.ok_button.click()
    wait_until_idle(qtbot, csv_session)
    assert get_detail_texts(page.filters) == [
        "Removes 70 cases and 207 events.",
        "Removes 0 cases and 31 events.",
    ]
    assert page.scope_size.text() == "31 cases in scope"
    page.filters.rows[1].buttons["raise"].click()
    page.filters.rows[1].buttons["remove"].click()
    assert csv_session.plan.scope == Scope((ActivityFilter(("Pay",), keep=False),))
    csv_session.undo_stack.undo()
    assert len(csv_session.plan.scope.filters) == 2


def test_opening_and_applying_a_filter_leaves_it_as_it_was(qtbot, csv_session):
    filters = (
        ValueFilter(Condition("amount", Operator.AT_LEAST, number=0.125)),
        ValueFilter(Condition("user", Operator.IS_NOT, ("Robot", ""))),
        EndpointFilter(("Order",), ("Pay", "Archive")),
        ActivityFilter(("Order", "Pay")),
        ValueFilter(Condition("Plant", values=("1000",))),
    )
    csv_session.set_plan(Plan(Scope(filters)), "")
    page = show_widget(qtbot, ScopePage(csv_session))
    for index in range(len(filters)):
        page.edit_filter(index).ok_button.click()
    assert csv_session.plan.scope.filters == filters
    qtbot.waitUntil(lambda: page.scope_size.text() == "The audit cannot run")
    assert "no activity “Archive”" in get_detail_texts(page.filters)[2]
    assert get_detail_texts(page.filters)[4] == "This log has no column “Plant”."


def test_incomplete_cases_and_segments(qtbot, csv_session):
    page = show_widget(qtbot, ScopePage(csv_session))
    assert page.incomplete.text() == "1 case"
    with qtbot.waitSignal(csv_session.cases_requested) as request:
        page.list_incomplete.click()
    assert list(request.args[1]) == [100]
    page.spare.click()
    qtbot.keyClick(page.segment, Qt.Key.Key_Down)
    assert (csv_session.plan.detection.spare_incomplete, csv_session.plan.detection.segment) == (
        False,
        "user",
    )
