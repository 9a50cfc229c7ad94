from PySide6.QtWidgets import QLabel

from engine.audit.controls import Control
from engine.mining.constraints.rules import Rule
from gui.pages.controls import ControlsPage
from tests.support.window import get_detail_texts, show_widget, wait_until_idle

DUTIES = Control(Rule.DIFFERENT_PEOPLE, "Order", "Approve")


def test_control_is_built_from_drop_downs_without_detecting_again(qtbot, csv_session):
    page, result = show_widget(qtbot, ControlsPage(csv_session)), csv_session.audit.result
    editor = page.add_control()
    editor.rule.select_value(Rule.DIFFERENT_PEOPLE)
    editor.first.select_value("Order")
    editor.second.select_value("Approve")
    editor.has_condition.click()
    editor.condition.attribute.select_value("amount")
    editor.condition.number.setValue(1500)
    qtbot.waitUntil(lambda: "1 of 83 cases" in editor.preview_banner.message.text())
    editor.ok_button.click()
    wait_until_idle(qtbot, csv_session)
    assert csv_session.audit.result is result
    assert get_detail_texts(page.controls) == ["In breach: 1 of 83 cases tested."]
    with qtbot.waitSignal(csv_session.cases_requested) as request:
        page.controls.rows[0].buttons["breaches"].click()
    assert list(request.args[1]) == [20]


def test_loaded_control_set_reports_missing_activity(qtbot, csv_session, tmp_path):
    controls = (DUTIES, Control(Rule.WITHIN, "Order", "<b>Ship</b>", delay=1.5, unit="hours", name="C2"))
    page = show_widget(qtbot, ControlsPage(csv_session))
    page.append_controls(controls)
    page.save_set(tmp_path / "set.controls")
    page.remove_control(1)
    page.load_set(tmp_path / "set.controls")
    page.edit_control(1).ok_button.click()
    wait_until_idle(qtbot, csv_session)
    assert csv_session.plan.controls == controls
    assert get_detail_texts(page.controls)[1] == "Not tested. This log has no activity “<b>Ship</b>”."


def test_suggestion_is_added_with_one_click(qtbot, csv_session):
    page = show_widget(qtbot, ControlsPage(csv_session))
    qtbot.waitUntil(lambda: bool(page.suggestions.rows))
    page.suggestions.rows[0].buttons["add"].click()
    wait_until_idle(qtbot, csv_session)
    assert csv_session.plan.controls == (DUTIES,)
    assert DUTIES.description not in [item.title.text() for item in page.suggestions.rows]


def test_editor_shows_calendar_day_note_for_time_limits_only(qtbot, csv_session):
    editor = show_widget(qtbot, ControlsPage(csv_session)).add_control()
    [note] = [label for label in editor.findChildren(QLabel) if "calendar days" in label.text()]
    for rule in Rule:
        editor.rule.select_value(rule)
        assert note.isVisible() == (rule in (Rule.WITHIN, Rule.NOT_SOONER))
