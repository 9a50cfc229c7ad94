"""An end-to-end audit in the real window. To run it on another log, with a screenshot of each step:

python -m tests.support.audit_scenario LOG "ACTIVITY A" "ACTIVITY B" DIRECTORY
"""

import os
import sys
from datetime import timedelta
from pathlib import Path

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from engine.audit.scope import PeriodFilter
from engine.log.statistics import get_date_range
from engine.mining.constraints.rules import Rule
from gui import theme
from gui.dialogs.control_editor import ControlEditor
from gui.dialogs.filter_editors import PeriodEditor
from gui.dialogs.verification import VerificationDialog
from gui.main_window import MainWindow
from gui.pages.findings.review_bar import ReviewBar
from tests.support.window import TIMEOUT_MS, accept_import, activate_window, choose_file, wait_until_idle

NOTE = "One person did both steps"


class AuditScenario:
    def __init__(self, qtbot, log, directory, saves_screenshots=False):
        self.qtbot, self.log, self.directory, self.saves_screenshots = (
            qtbot,
            log,
            directory,
            saves_screenshots,
        )
        self.project, self.workbook = directory / "audit.traceaudit", directory / "audit.xlsx"

    def run_audit(self, first, second):
        """Return the audit of the reopened project."""
        self.start_window()
        self.import_log()
        self.add_period_filter()
        self.add_duties_test(first, second)
        self.review_breaches()
        before = self.build_findings_table()
        self.save_and_quit()
        self.start_window()
        self.trigger_command("Open…", self.project)
        self.finish_step("reopened")
        assert self.build_findings_table().equals(before)
        assert not self.window.isWindowModified()
        self.export_and_verify()
        audit = self.workspace.session.audit
        assert self.window.close()
        return audit

    def start_window(self):
        self.window = MainWindow()
        self.window.resize(1280, 720)
        activate_window(self.qtbot, self.window)
        self.window.with_workspace(lambda workspace: workspace.start_up(None))
        self.qtbot.waitUntil(lambda: self.window.workspace is not None, timeout=TIMEOUT_MS)
        self.workspace = self.window.workspace

    def import_log(self):
        self.trigger_command("Open…", self.log)
        accept_import(self.qtbot)
        self.finish_step("imported")
        assert self.workspace.session.audit.result.flagged.any()

    def add_period_filter(self):
        session = self.workspace.session
        self.workspace.show_page("Scope")
        self.workspace.get_page("Scope").add_buttons[PeriodFilter].click()
        editor = self.window.findChild(PeriodEditor)
        editor.first.setDate(QDate(get_date_range(session.log)[0] + timedelta(31)))
        editor.ok_button.click()
        self.finish_step("scope")
        assert 0 < session.audit.result.log.case_count < session.log.case_count
        assert session.audit.result.flagged.any()

    def add_duties_test(self, first, second):
        self.workspace.show_page("Controls")
        page, result = self.workspace.get_page("Controls"), self.workspace.session.audit.result
        page.add_control()
        editor = self.window.findChild(ControlEditor)
        editor.rule.select_value(Rule.DIFFERENT_PEOPLE)
        editor.first.select_value(first)
        editor.second.select_value(second)
        editor.ok_button.click()
        self.finish_step("controls")
        assert self.workspace.session.audit.result is result
        page.controls.rows[0].buttons["breaches"].click()

    def review_breaches(self):
        self.finish_step("breaches")
        activate_window(self.qtbot, self.window)
        cases = self.workspace.get_page("Findings").cases
        self.window.findChild(ReviewBar).reviewer.setText("Auditor 1")
        cases.select_all.click()
        cases.table.setFocus()
        self.finish_step("selected")
        for key in (*f"fn{NOTE}", Qt.Key.Key_Return):
            self.qtbot.keyClick(self.window.focusWidget(), key)
        self.finish_step("reviewed")
        reviewed = self.build_findings_table().query("breaches != ''")
        assert len(reviewed) == len(self.workspace.session.reviews) > 0
        assert set(zip(reviewed.status, reviewed.note, strict=True)) == {("finding", NOTE)}

    def save_and_quit(self):
        assert self.window.isWindowModified()
        self.trigger_command("Save project", self.project)
        assert self.window.close()

    def export_and_verify(self):
        self.trigger_command("Export findings…", self.workbook)
        assert self.workbook.exists()
        self.trigger_command("Verify a workbook…", self.workbook, self.log)
        dialog = self.window.findChild(VerificationDialog)
        self.finish_step("verified")
        assert dialog.verification.is_same, dialog.verification.differences
        dialog.accept()

    def trigger_command(self, text, *files):
        """Trigger the menu action ``text``, and choose ``files`` in the file dialogs that it opens."""
        (action,) = {
            item for item in self.window.findChildren(QAction) if item.text().replace("&", "") == text
        }
        assert action.isEnabled()
        action.trigger()
        for path in files:
            choose_file(self.qtbot, path)
        wait_until_idle(self.qtbot)

    def build_findings_table(self):
        audit, reviews = self.workspace.session.audit, self.workspace.session.reviews
        cases = audit.is_finding.nonzero()[0]
        return audit.build_case_table(cases).join(reviews.build_table(audit.result.log, cases))

    def finish_step(self, step):
        wait_until_idle(self.qtbot)
        if self.saves_screenshots:
            self.qtbot.wait(300)
            self.window.grab().save(str(self.directory / f"{step}.png"))


def main(log, first, second, directory):
    from pytestqt.qt_compat import qt_api
    from pytestqt.qtbot import QtBot

    directory = Path(directory).absolute()
    directory.mkdir(parents=True, exist_ok=True)
    os.environ["TRACEAUDIT_HOME"] = str(directory / "settings")
    qt_api.set_qt_api("pyside6")
    app = QApplication([])
    theme.apply_theme()
    audit = AuditScenario(QtBot(None), Path(log).absolute(), directory, saves_screenshots=True).run_audit(
        first, second
    )
    print(
        f"{audit.result.flagged.sum()} of {audit.result.log.case_count} flagged.", audit.controls[0].summary
    )
    app.quit()


if __name__ == "__main__":
    main(*sys.argv[1:])
