from PySide6.QtWidgets import QLabel, QPushButton

from gui.dialogs.importing.dialog import ImportDialog
from gui.pages.data import DataPage
from gui.session import Session
from tests.support.log import read_content
from tests.support.window import select_option, wait_for_dialog, wait_for_jobs

CSV_TEXT = "case,activity,timestamp,user,item\n1,Pay,2024-03-02,Clerk 01,10\n1,Order,2024-03-01,Buyer 01,20\n"


def test_data_page_lists_rows_and_merges_names(qtbot, tmp_path):
    session = Session()
    page = DataPage(session)
    qtbot.addWidget(page)
    session.load_log(read_content(tmp_path, CSV_TEXT + "2,pay,2024-03-02,,\n2,Pay,,,\n", set_aside=True))
    page.show()
    wait_for_jobs(qtbot, page)
    assert [figure.text() for figure in page.figures.values()] == ["4", "3", "1"]
    assert [page.rejected_rows.frame_model.get_text(0, column) for column in range(3)] == [
        "5",
        "No time",
        "timestamp",
    ]

    with qtbot.waitSignal(session.log_changed):
        page.checks.findChild(QPushButton).click()
    assert session.log.activities == ("Order", "Pay")
    qtbot.waitUntil(
        lambda: any("found nothing" in label.text() for label in page.checks.findChildren(QLabel))
    )

    page.change_button.click()
    dialog = wait_for_jobs(qtbot, wait_for_dialog(qtbot, ImportDialog))
    select_option(qtbot, dialog, "person", "None")
    with qtbot.waitSignal(session.log_changed):
        dialog.accept()
    assert (session.log.source.options.person, session.log.event_count) == (None, 3)
    wait_for_jobs(qtbot, session)
