import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton, QSlider, QTableView

from gui.settings import get_recent_files
from gui.shell.workspace import PAGES
from tests.support.window import accept_import, activate_window, answer_message, choose_file, wait_until_idle


@pytest.fixture
def log_file(tmp_path):
    path = tmp_path / "R&D, año.csv"
    rows = [
        f"{case},{activity},2025-03-0{day} 09:00"
        for case in "12"
        for day, activity in ((1, "Order"), (2, "Pay"))
    ]
    path.write_text("\n".join(["case,activity,timestamp", *rows]), encoding="utf-8")
    return path


def test_dropped_log_is_opened_and_added_to_recent_files(qtbot, window, log_file):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(log_file)])
    keys = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    drop = QDropEvent(QPointF(), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, *keys)
    window.dropEvent(drop)
    assert drop.dropAction() == Qt.DropAction.CopyAction
    accept_import(qtbot)
    wait_until_idle(qtbot)
    assert window.status_bar.row_summary.text() == "4 rows read = 4 used + 0 set aside"
    assert get_recent_files() == [log_file]
    window.workspace.close_log()
    assert window.start_screen.isVisible() and not window.status_bar.row_summary.text()


def test_sample_is_labelled_synthetic_and_pages_fit_1280x720(qtbot, window):
    with qtbot.waitSignal(window.workspace.session.loaded, timeout=30_000):
        window.start_screen.sample_button.click()
    assert "made up" in window.windowTitle()
    for name in PAGES:
        window.workspace.show_page(name)
        wait_until_idle(qtbot)
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 660


def test_unsaved_work_blocks_closing(qtbot, window, log_file):
    window.open_file(log_file)
    accept_import(qtbot)
    wait_until_idle(qtbot)
    workspace, project = window.workspace, log_file.with_suffix(".traceaudit")
    workspace.method_bar.buttons["threshold"].click()
    assert window.isWindowModified() and not window.close()
    answer_message(qtbot, "Cancel")
    workspace.projects.save_to(project)
    wait_until_idle(qtbot)
    workspace.close_log()
    assert get_recent_files() == [project, log_file]
    with qtbot.waitSignal(workspace.session.loaded, timeout=30_000):
        window.open_file(project)
    assert workspace.method_bar.buttons["threshold"].isChecked() and not window.isWindowModified()


def test_window_closes_after_saving(qtbot, window, log_file):
    window.open_file(log_file)
    accept_import(qtbot)
    window.workspace.method_bar.buttons["threshold"].click()
    window.close()
    answer_message(qtbot, "Save")
    choose_file(qtbot)
    qtbot.waitUntil(window.isHidden)
    assert log_file.with_suffix(".traceaudit").exists()


def test_tab_key_reaches_every_control_of_every_page(qtbot, window, workspace):
    activate_window(qtbot, window)
    for name in PAGES:
        workspace.show_page(name)
        wait_until_idle(qtbot)
        focused = set()
        for _ in range(80):
            qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
            focused.add(window.focusWidget())
        for widget_class in (QPushButton, QCheckBox, QComboBox, QLineEdit, QSlider, QTableView):
            for widget in workspace.get_page(name).findChildren(widget_class):
                assert widget in focused or not (widget.isVisible() and widget.isEnabled()), (name, widget)
