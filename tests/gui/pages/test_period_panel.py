from datetime import date

import pytest
from PySide6.QtCore import QDate

from engine import read_log
from engine.audit.project import load_project
from gui.dialogs.extract_period import ExtractPeriodDialog
from gui.pages.period_panel import PeriodPanel
from tests.support.audit import build_purchase_cases, write_csv
from tests.support.window import accept_import, wait_for_dialog, wait_until_idle

PERIOD = (date(2025, 1, 1), date(2025, 12, 31))


@pytest.fixture
def log_path(workspace, qtbot, tmp_path):
    path = write_csv(
        tmp_path / "log.csv", build_purchase_cases({"PO-100": [("Order", 24 * 99 + 1.5, "Buyer 01", "1")]})
    )
    workspace.session.load_log(read_log(path))
    wait_until_idle(qtbot)
    return path


@pytest.mark.parametrize("page_name", ["Scope", "Data"])
def test_period_is_set_reset_and_undone(workspace, log_path, qtbot, page_name):
    session, panel = workspace.session, workspace.get_page(page_name).findChild(PeriodPanel)

    def get_state():
        wait_until_idle(qtbot)
        return panel.dates.text(), panel.origin.text().split()[0], session.audit.result.is_incomplete.sum()

    workspace.show_page(page_name)
    assert get_state() == ("2025-01-01 to 2025-04-10", "Estimated", 1)
    panel.change_button.click()
    dialog = wait_for_dialog(qtbot, ExtractPeriodDialog)
    dialog.last.setDate(QDate(2024, 12, 31))
    assert not dialog.ok_button.isEnabled()
    dialog.last.setDate(QDate(2025, 12, 31))
    dialog.ok_button.click()
    assert get_state() == ("2025-01-01 to 2025-12-31", "Set", 0)
    assert workspace.projects.is_modified
    panel.reset_button.click()
    assert get_state() == ("2025-01-01 to 2025-04-10", "Estimated", 1)
    session.undo_stack.undo()
    assert get_state() == ("2025-01-01 to 2025-12-31", "Set", 0)


def test_period_is_saved_in_project_but_not_for_other_files(workspace, log_path, qtbot, tmp_path):
    session, project_path = workspace.session, tmp_path / "audit.traceaudit"
    session.set_period(PERIOD)
    workspace.get_page("Data").change_button.click()
    accept_import(qtbot)
    workspace.projects.save_to(project_path)
    wait_until_idle(qtbot)
    assert load_project(project_path).options.period == PERIOD
    workspace.projects.open_file(log_path)
    accept_import(qtbot)
    assert session.log.read_options.period is None
    workspace.projects.open_file(project_path)
    wait_until_idle(qtbot)
    assert session.log.read_options.period == PERIOD


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_period_is_not_carried_to_newer_extract(workspace, log_path, qtbot, is_overwritten):
    session = workspace.session
    session.set_period(PERIOD)
    if is_overwritten:
        write_csv(log_path, build_purchase_cases())
        workspace.get_page("Data").change_button.click()
    else:
        workspace.projects.use_extract(write_csv(log_path.with_stem("newer"), build_purchase_cases()))
    accept_import(qtbot)
    session.undo_stack.undo()
    session.undo_stack.redo()
    assert (session.log.case_count, session.log.read_options.period) == (100, None)
