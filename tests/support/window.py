"""A small log with known findings, and helpers that drive and inspect the window."""

import threading
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from engine.log.event_log import EventLog
from engine.log.schema import AttributeColumn
from gui.diagram.time_slicing import TimeSlicedRunner
from gui.dialogs.importing.dialog import ImportDialog
from gui.jobs import JobRunner

TIMEOUT_MS = 60_000
NORMAL = ["Order", "Approve", "Receive", "Invoice", "Pay"]
UNAPPROVED = ["Order", "Receive", "Invoice", "Pay"]
PAID_TWICE = [*NORMAL, "Pay"]


def make_purchase_log():
    """Cases 1 to 400 are normal, 401 and 402 are unapproved, and 403 is paid twice."""
    log = EventLog.from_traces([NORMAL] * 400 + [UNAPPROVED] * 2 + [PAID_TWICE])
    attributes = {
        "Team": AttributeColumn.from_values("Team", np.array(log.activities)[log.activity_codes]),
        "Ticket": AttributeColumn.from_values("Ticket", np.arange(log.event_count).astype(str)),
    }
    return replace(log, attributes=attributes)


def wait_until_idle(qtbot, *owners):
    """Wait until no job of any window or of ``owners`` is running, including those that refreshes start."""

    def is_idle():
        QApplication.processEvents()
        roots = [*owners, *QApplication.topLevelWidgets()]
        jobs = (runner.is_running() for root in roots for runner in root.findChildren(JobRunner))
        slices = (runner.is_running for root in roots for runner in root.findChildren(TimeSlicedRunner))
        return not any(jobs) and not any(slices)

    qtbot.waitUntil(lambda: is_idle() and is_idle(), timeout=TIMEOUT_MS)


def activate_window(qtbot, window):
    """Show and activate ``window``: shortcuts reach the active window only."""
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def wait_for_dialog(qtbot, dialog_class):
    qtbot.waitUntil(lambda: isinstance(QApplication.activeModalWidget(), dialog_class), timeout=TIMEOUT_MS)
    return QApplication.activeModalWidget()


def answer_message(qtbot, label):
    """Click the button ``label`` of the next message box, and return the text of that box."""
    box = wait_for_dialog(qtbot, QMessageBox)
    text = f"{box.text()} {box.informativeText()}"
    {button.text().replace("&", ""): button for button in box.buttons()}[label].click()
    return text


def choose_file(qtbot, path=None, name_filter=None):
    """Accept the next file dialog with ``path``, or with its default."""
    dialog = wait_for_dialog(qtbot, QFileDialog)
    if name_filter:
        dialog.selectNameFilter(name_filter)
    if path:
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def accept_import(qtbot):
    dialog, logs = wait_for_dialog(qtbot, ImportDialog), []
    dialog.loaded.connect(logs.append)
    dialog.import_button.click()
    qtbot.waitUntil(lambda: bool(logs), timeout=TIMEOUT_MS)


def block_calls(monkeypatch, module, function_name):
    """Make calls of ``module.function_name`` wait until the returned event is set."""
    release, function = threading.Event(), getattr(module, function_name)

    def call_when_released(*args, **kwargs):
        assert release.wait(TIMEOUT_MS / 1000)
        return function(*args, **kwargs)

    monkeypatch.setattr(module, function_name, call_when_released)
    return release


def get_column_texts(table, key):
    index = [item.key for item in table.frame_model.columns].index(key)
    return [table.frame_model.get_text(row, index) for row in range(table.frame_model.rowCount())]


def show_widget(qtbot, page):
    qtbot.addWidget(page)
    activate_window(qtbot, page)
    return page


def get_detail_texts(entries):
    return [item.detail.text() for item in entries.rows]


def wait_for_jobs(qtbot, widget):
    qtbot.waitUntil(lambda: not widget.jobs.is_running())
    return widget


def select_option(qtbot, dialog, name, text):
    combo = dialog.form.combo_boxes[name]
    combo.setCurrentText(text)
    combo.activated.emit(combo.currentIndex())
    wait_for_jobs(qtbot, dialog)
