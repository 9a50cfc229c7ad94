from PySide6.QtCore import Qt

from engine import EventLog, read_log
from gui.pages.overview import OverviewPage
from tests.support.purchase_log import BANK_CHANGE_CASE, SELF_APPROVED_CASE, UNAPPROVED_CASE
from tests.support.window import get_column_texts, wait_until_idle


def test_chart_bars_list_cases_by_mouse_and_keyboard(qtbot, session, show_view):
    page = show_view(OverviewPage)
    wait_until_idle(qtbot, session)
    assert page.tiles["Cases"].figure.text() == "200"
    assert page.tiles["Amount at stake"].figure.text() == "303.00"
    assert page.attribute.currentText() == "user"

    week = int(page.over_time.breakdown.finding_counts.argmax())
    with qtbot.waitSignal(session.cases_requested) as request:
        qtbot.mouseClick(
            page.over_time, Qt.MouseButton.LeftButton, pos=page.over_time.get_slot(week).center()
        )
    assert request.args[0] == "Flagged cases: began in the week of 14 Apr 2025"
    assert list(request.args[1]) == [UNAPPROVED_CASE, BANK_CHANGE_CASE, SELF_APPROVED_CASE]

    with qtbot.waitSignal(session.cases_requested) as request:
        qtbot.keyClick(page.by_value, Qt.Key.Key_End)
        qtbot.keyClick(page.by_value, Qt.Key.Key_Return)
    assert request.args[0] == "Flagged cases: user is Approve clerk"
    assert list(request.args[1]) == [BANK_CHANGE_CASE]
    assert not page.grab().isNull()


def test_log_without_times_or_amounts_hides_tiles(qtbot, session, show_view):
    page = show_view(OverviewPage)
    session.load_log(EventLog.from_traces(["a"]))
    wait_until_idle(qtbot, session)
    assert not page.tiles["Period"].isVisible()
    assert not page.tiles["Amount at stake"].isVisible()
    assert (page.over_time.bar_count, page.by_kind.bar_count, page.by_value.bar_count) == (0, 0, 0)
    assert page.over_time.empty_text == "The log has no times."


def test_amounts_are_listed_by_currency(qtbot, session, show_view, tmp_path):
    rows = [f"{case},{activity},10 EUR" for case in range(200) for activity in ("Order", "Approve", "Pay")]
    rows += ["200,Order,5000 JPY", "200,Pay,5000 JPY"]
    (tmp_path / "log.csv").write_text("\n".join(["case,activity,amount", *rows]), encoding="utf-8")
    page = show_view(OverviewPage)
    session.load_log(read_log(tmp_path / "log.csv"))
    wait_until_idle(qtbot, session)
    assert page.tiles["Amount at stake"].figure.text() == "2 currencies" and page.amounts.isVisible()
    assert [get_column_texts(page.amounts, key) for key in ("currency", "at_stake", "in_scope")] == [
        ["EUR", "JPY"],
        ["0.00", "5,000.00"],
        ["2,000.00", "5,000.00"],
    ]
