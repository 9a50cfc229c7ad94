"""Saves the screenshots of the user guide and the README, from the real window on the sample.

Run ``python -m docs.screenshots`` on a screen of at least 1280 by 800.
"""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from benchmarks.window import WindowDriver
from engine.mining.constraints.rules import Rule
from gui.app import create_application
from gui.dialogs.control_editor import ControlEditor
from gui.dialogs.guide import GUIDE_PATH
from gui.dialogs.importing.dialog import ImportDialog
from gui.pages.controls import ControlsPage
from gui.pages.findings.review_bar import ReviewBar
from resources import SAMPLE_LOG


def save_screenshots(directory: Path) -> None:
    driver = WindowDriver()
    window, workspace = driver.window, driver.workspace
    window.resize(1280, 800)

    def save_screenshot(name: str, widget: QWidget) -> None:
        for _ in range(10):
            driver.time_action("", lambda: None)
        widget.grab().save(str(GUIDE_PATH.with_name(f"{name}.png")))

    driver.time_action("", partial(window.open_file, Path(shutil.copy(SAMPLE_LOG, directory))))
    dialog = window.findChildren(ImportDialog)[-1]
    save_screenshot("import", dialog)
    driver.time_action("", dialog.accept)
    window.findChildren(ReviewBar)[0].reviewer.setText("Auditor 1")
    save_screenshot("findings", window)
    workspace.show_page("Model")
    save_screenshot("model", window)
    workspace.show_page("Controls")
    driver.time_action("", window.findChildren(ControlsPage)[0].add_control)
    editor = window.findChildren(ControlEditor)[0]
    editor.rule.select_value(Rule.DIFFERENT_PEOPLE)
    editor.first.select_value("Create order")
    editor.second.select_value("Approve order")
    save_screenshot("control", editor)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["TRACEAUDIT_HOME"] = temporary_directory
        create_application()
        save_screenshots(Path(temporary_directory))
