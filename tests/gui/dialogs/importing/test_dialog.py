import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from engine.log.amounts import compute_case_amounts
from engine.log.importing.formats import stream
from gui.dialogs.importing.dialog import ImportDialog
from tests.support.log import build_timed_csv, build_xlsx, get_times, get_traces
from tests.support.window import select_option, wait_for_jobs

CLEAN = "case,activity,timestamp,user,item\n1,Pay,2024-03-02,Clerk 01,10\n1,Order,2024-03-01,Buyer 01,20\n"


@pytest.fixture
def open_import(qtbot, tmp_path):
    def open_dialog(content, wait=True):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        dialog = ImportDialog(path)
        qtbot.addWidget(dialog)
        dialog.open()
        return wait_for_jobs(qtbot, dialog) if wait else dialog

    return open_dialog


def click_import(qtbot, dialog):
    with qtbot.waitSignal(dialog.loaded) as signal:
        dialog.import_button.click()
    assert not dialog.isVisible()
    return signal.args[0]


def trigger_action(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_clean_file_needs_one_click(qtbot, open_import):
    dialog = open_import(CLEAN)
    assert dialog.counts.text() == "1 case  ·  2 events  ·  2 activities"
    assert dialog.row_summary.text() == "2 rows read = 2 used + 0 set aside"
    assert "2024-03-02 → 2 Mar 2024" in " ".join(dialog.form.examples.text().split())
    assert get_traces(click_import(qtbot, dialog)) == {"1": ["Order", "Pay"]}


def test_import_can_be_pressed_before_the_file_is_read(qtbot, open_import, monkeypatch):
    monkeypatch.setattr(stream, "MAX_ROW_BYTES", 500)
    assert (
        click_import(
            qtbot, open_import(CLEAN + "2,Order,2024-03-01,Buyer 01,20\n" * 100, wait=False)
        ).event_count
        == 102
    )


def test_cancel_delivers_nothing(qtbot, open_import):
    dialog = open_import(CLEAN, wait=False)
    with qtbot.assertNotEmitted(dialog.loaded):
        dialog.import_button.click()
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert not dialog.jobs.is_running()


def test_suggested_fixes_apply_with_one_click(qtbot, open_import):
    dialog = open_import(build_timed_csv("01/02/2024", "", "03/02/2024"))
    assert not dialog.import_button.isEnabled()
    assert "--" not in dialog.fix_banner.message.text()
    for answer in ("Day first: 1 February 2024", "Set aside 1 row and go on"):
        assert dialog.fix_banner.buttons[0].text() == answer
        dialog.fix_banner.buttons[0].click()
        wait_for_jobs(qtbot, dialog)
    log = click_import(qtbot, dialog)
    assert (get_times(log)[0], list(log.source.set_aside["row"])) == ("2024-02-01 00:00:00", [3])


def test_another_sheet_can_be_chosen(qtbot, open_import):
    dialog = open_import(
        build_xlsx(May=[["case", "activity"], [1, "a"]], June=[["June"], ["Case ID", "Task"], [2, "b"]])
    )
    dialog.fix_banner.buttons[0].click()
    select_option(qtbot, wait_for_jobs(qtbot, dialog), "sheet", "June")
    assert dialog.form.header_row.value() == 2
    assert get_traces(click_import(qtbot, dialog)) == {"2": ["b"]}


@pytest.mark.parametrize(("label", "expected"), [("unit", ("EUR", "GBP")), ("None, or in the amount", ("",))])
def test_currency_column_can_be_chosen(qtbot, open_import, label, expected):
    dialog = open_import("case,activity,amount,currency,unit\n1,Pay,10,USD,EUR\n2,Pay,20,JPY,GBP\n")
    assert dialog.form.combo_boxes["currency"].currentText() == "currency"
    select_option(qtbot, dialog, "currency", label)
    assert compute_case_amounts(click_import(qtbot, dialog)).currencies == expected


def test_roles_are_changed_and_remembered_for_the_same_header(qtbot, open_import):
    dialog = open_import(CLEAN)
    select_option(qtbot, dialog, "activity", "user")
    trigger_action(dialog.form.make_join_menu("case"), "item")
    trigger_action(wait_for_jobs(qtbot, dialog).grid.make_role_menu(2), "Leave out")
    log = click_import(qtbot, wait_for_jobs(qtbot, dialog))
    assert get_traces(log) == {"1 + 10": ["Clerk 01"], "1 + 20": ["Buyer 01"]}
    assert (log.timestamps, log.source.options.person, "timestamp" in log.attributes) == (None, None, False)

    second_dialog = open_import(CLEAN.replace("\n1,", "\n2,"))
    assert list(second_dialog.log.case_ids) == ["2 + 10", "2 + 20"]
    second_dialog.recall_banner.findChild(QPushButton).click()
    assert list(wait_for_jobs(qtbot, second_dialog).log.case_ids) == ["2"]


def test_unsupported_file_type_shows_error(open_import):
    dialog = open_import("%PDF-1.7")
    assert "PDF" in dialog.fix_banner.message.text()
    assert not dialog.import_button.isEnabled()
