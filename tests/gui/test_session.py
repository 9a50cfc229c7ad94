"""Replacing the log must cancel everything that refers to the previous one, and free it."""

import gc
import weakref
from datetime import date

import pytest
from PySide6.QtWidgets import QApplication

from engine import read_log
from engine.audit.plan import Plan
from engine.audit.scope import PeriodFilter, Scope
from engine.errors import LogError, SuggestedFix
from gui.commands import reread, source_linker
from gui.shell.workspace import PAGES
from tests.support.audit import build_purchase_cases, write_csv
from tests.support.window import answer_message, block_calls, wait_until_idle


@pytest.fixture
def file_workspace(window, qtbot, tmp_path):
    window.workspace.session.load_log(read_log(write_csv(tmp_path / "first.csv", build_purchase_cases())))
    wait_until_idle(qtbot)
    return window.workspace


@pytest.fixture
def second_log(tmp_path):
    return read_log(write_csv(tmp_path / "second.csv", dict(list(build_purchase_cases().items())[40:])))


@pytest.mark.parametrize(
    ("module", "start_job"),
    [
        (reread, lambda workspace: reread.reread_log(workspace.session, workspace, {"merge_names": True})),
        (source_linker, lambda workspace: workspace.projects.use_extract(workspace.session.log.source.path)),
    ],
    ids=["data-check fix", "newer extract"],
)
def test_job_of_previous_log_does_not_replace_new_log(
    qtbot, file_workspace, second_log, monkeypatch, module, start_job
):
    release = block_calls(monkeypatch, module, "read_log")
    start_job(file_workspace)
    file_workspace.session.load_log(second_log)
    release.set()
    wait_until_idle(qtbot)
    assert file_workspace.session.log is second_log


@pytest.mark.parametrize(
    "open_editor",
    [
        lambda workspace: workspace.get_page("Scope").add_filter(PeriodFilter),
        lambda workspace: workspace.get_page("Controls").add_control(),
        lambda workspace: workspace.get_page("Data").change_button.click(),
        lambda workspace: workspace.method_bar.edit_settings(),
        lambda workspace: workspace.exports.ask_and_export(),
        lambda workspace: workspace.projects.save_as(),
    ],
    ids=["filter", "control", "import settings", "detection settings", "export", "save as"],
)
def test_dialog_of_previous_log_is_closed(file_workspace, second_log, open_editor):
    open_editor(file_workspace)
    assert QApplication.activeModalWidget() is not None
    file_workspace.session.load_log(second_log)
    assert QApplication.activeModalWidget() is None


def test_reread_error_offers_fixes_as_buttons(qtbot, file_workspace, monkeypatch):
    def read_or_fail(path, options, progress):
        if not options.set_aside:
            raise LogError("Row 3 has no time.", [SuggestedFix("Set it aside", {"set_aside": True})])
        return read_log(path, options, progress)

    monkeypatch.setattr(reread, "read_log", read_or_fail)
    reread.reread_log(file_workspace.session, file_workspace, {"merge_names": True})
    assert answer_message(qtbot, "Set it aside").endswith("Row 3 has no time.")
    wait_until_idle(qtbot)
    options = file_workspace.session.log.source.options
    assert options.merge_names and options.set_aside


@pytest.mark.parametrize("is_replaced", [False, True], ids=["closed", "replaced"])
def test_previous_log_is_freed_after_visiting_every_page(qtbot, file_workspace, second_log, is_replaced):
    session = file_workspace.session
    session.set_plan(Plan(Scope((PeriodFilter(date(2025, 1, 3), date(2025, 12, 31)),))), "")
    wait_until_idle(qtbot)
    session.select_case(0)
    for name in PAGES:
        file_workspace.show_page(name)
        wait_until_idle(qtbot)
    result = session.audit.result
    references = list(map(weakref.ref, (session.log, result, result.log, result.log.variants, result.scores)))
    del result
    session.load_log(second_log if is_replaced else None)
    wait_until_idle(qtbot)
    gc.collect()
    assert [reference() for reference in references] == [None] * 5
