import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QWidget

from engine import read_log
from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.project import load_project
from engine.mining.constraints.rules import Rule
from gui.commands import projects, source_linker
from gui.commands.projects import ProjectCommands
from gui.pages.findings import review_bar
from gui.pages.findings.review_bar import ReviewBar
from gui.session import Session
from tests.support.audit import NOON, build_purchase_cases, write_csv
from tests.support.window import accept_import, answer_message, block_calls, choose_file, wait_until_idle

PLAN = Plan(controls=(Control(Rule.CONTAINS, "Approve"),))


class ProjectWindow(QWidget):
    def __init__(self, qtbot):
        super().__init__()
        qtbot.addWidget(self)
        self.qtbot, self.session = qtbot, Session(self)
        self.projects = ProjectCommands(self.session, self)

    def mark_case(self, case):
        session = self.session
        session.set_reviews(
            session.reviews.mark_cases(session.log, np.array([case]), "finding", "", "", NOON), ""
        )

    def open_file(self, path):
        self.projects.open_file(path)
        wait_until_idle(self.qtbot)

    def save_project(self):
        self.projects.save_project()
        wait_until_idle(self.qtbot)


@pytest.fixture
def saved_window(qtbot, tmp_path):
    window = ProjectWindow(qtbot)
    window.session.load_log(read_log(write_csv(tmp_path / "data" / "log.csv", build_purchase_cases())))
    assert not window.projects.is_modified
    window.session.set_plan(PLAN, "")
    window.mark_case(10)
    assert window.projects.is_modified
    window.projects.save_to(tmp_path / "audit.traceaudit")
    wait_until_idle(qtbot)
    return window


@pytest.fixture
def other_window(qtbot):
    return ProjectWindow(qtbot)


def count_saved_reviews(window):
    return len(load_project(window.projects.path).reviews)


def test_project_reopens_unmodified_and_undo_restores_that_state(saved_window, other_window):
    other_window.open_file(saved_window.projects.path)
    assert (other_window.session.plan, len(other_window.session.reviews)) == (PLAN, 1)
    assert not other_window.projects.is_modified
    other_window.mark_case(20)
    assert other_window.projects.is_modified
    other_window.session.undo_stack.undo()
    assert not other_window.projects.is_modified


def test_loading_another_log_clears_project_path(saved_window):
    saved_window.session.load_log(saved_window.session.log)
    assert saved_window.projects.path is None


@pytest.mark.parametrize(
    ("answer", "is_confirmed", "review_count"),
    [("Save", True, 2), ("Don’t save", True, 1), ("Cancel", False, 1)],
)
def test_closing_asks_about_unsaved_work(saved_window, qtbot, answer, is_confirmed, review_count):
    saved_window.mark_case(20)
    calls = []
    saved_window.projects.confirm_close(partial(calls.append, "close"))
    answer_message(qtbot, answer)
    wait_until_idle(qtbot)
    assert (calls, count_saved_reviews(saved_window)) == (["close"] * is_confirmed, review_count)


def test_failed_save_keeps_work_open(saved_window, qtbot):
    saved_window.mark_case(20)
    saved_window.projects.path.chmod(0o444)
    saved_window.projects.confirm_close(pytest.fail)
    answer_message(qtbot, "Save")
    assert "read-only" in answer_message(qtbot, "OK")
    assert saved_window.projects.is_modified


def test_edit_during_save_is_confirmed_before_closing(saved_window, qtbot, monkeypatch):
    release = block_calls(monkeypatch, projects, "save_project")
    saved_window.mark_case(20)
    saved_window.projects.confirm_close(pytest.fail)
    answer_message(qtbot, "Save")
    saved_window.mark_case(30)
    release.set()
    assert answer_message(qtbot, "Cancel").startswith("Save the project?")
    assert count_saved_reviews(saved_window) == 2


def test_consecutive_saves_are_serialized(saved_window):
    for case in (20, 30):
        saved_window.mark_case(case)
        saved_window.projects.save_project()
    wait_until_idle(saved_window.qtbot)
    assert count_saved_reviews(saved_window) == 3 and QApplication.activeModalWidget() is None


def test_mark_in_progress_when_project_arrives_is_finished_and_confirmed(
    saved_window, other_window, qtbot, monkeypatch
):
    session = other_window.session
    session.load_log(saved_window.session.log)
    review_panel = ReviewBar(session)
    qtbot.addWidget(review_panel)
    wait_until_idle(qtbot)
    monkeypatch.setattr(review_bar, "_MAX_SYNC_CELLS", 0)
    release_read = block_calls(monkeypatch, source_linker, "read_log")
    release_mark = block_calls(monkeypatch, type(session.reviews), "mark_cases")
    other_window.projects.open_file(saved_window.projects.path)
    session.select_case(20)
    review_panel.mark_selection("finding")
    release_read.set()
    qtbot.waitUntil(lambda: not session.file_jobs.is_running())
    assert other_window.projects.path is None
    release_mark.set()
    qtbot.waitUntil(lambda: list(session.reviews.case_ids) == ["PO-20"])
    answer_message(qtbot, "Don’t save")
    assert list(session.reviews.case_ids) == ["PO-10"]


def test_concurrent_save_is_not_overwritten_without_confirmation(saved_window, other_window, qtbot):
    other_window.open_file(saved_window.projects.path)
    other_window.mark_case(20)
    other_window.save_project()
    saved_window.mark_case(30)
    saved_window.projects.save_project(pytest.fail)
    answer_message(qtbot, "Cancel")
    assert "PO-20" in load_project(saved_window.projects.path).reviews.case_ids


def test_moved_log_is_relinked(saved_window, other_window, qtbot, tmp_path):
    moved_path = (tmp_path / "data" / "log.csv").rename(tmp_path / "renamed.csv")
    other_window.open_file(saved_window.projects.path)
    answer_message(qtbot, "Find the log…")
    choose_file(qtbot, moved_path)
    wait_until_idle(qtbot)
    assert other_window.projects.is_modified
    other_window.save_project()
    assert load_project(saved_window.projects.path).source == moved_path


def test_changed_log_is_detected(saved_window, other_window, qtbot, tmp_path):
    write_csv(tmp_path / "data" / "log.csv", build_purchase_cases({"PO-10": [("Order", 240)]}))
    other_window.open_file(saved_window.projects.path)
    assert "has changed" in answer_message(qtbot, "Use it as it is now")
    accept_import(qtbot)
    session = other_window.session
    assert other_window.projects.is_modified
    assert list(session.reviews.build_table(session.log, np.array([10])).changed) == [True]


def test_newer_extract_keeps_reviews_of_absent_cases(saved_window, qtbot, tmp_path):
    saved_window.projects.use_extract(
        write_csv(tmp_path / "newer.csv", dict(list(build_purchase_cases().items())[40:]))
    )
    accept_import(qtbot)
    saved_window.save_project()
    project = load_project(saved_window.projects.path)
    assert (project.source.name, project.plan) == ("newer.csv", PLAN)
    assert list(project.reviews.case_ids) == ["PO-10"]


def test_damaged_project_leaves_current_project_open(saved_window, qtbot, tmp_path):
    (tmp_path / "bad.traceaudit").write_text("{", encoding="utf-8")
    saved_window.open_file(tmp_path / "bad.traceaudit")
    assert "bad.traceaudit is damaged" in answer_message(qtbot, "OK")
    assert (saved_window.projects.path.name, len(saved_window.session.reviews)) == ("audit.traceaudit", 1)


def test_version_1_project_opens_unmodified(other_window, tmp_path):
    directory = shutil.copytree(Path(__file__).parents[2] / "fixtures" / "version-1", tmp_path / "version-1")
    other_window.open_file(directory / "orders.traceaudit")
    assert len(other_window.session.reviews) >= 3 and other_window.session.audit.controls
    assert not other_window.projects.is_modified


def test_damaged_recovery_file_can_be_discarded(other_window, qtbot):
    orphan = other_window.projects.recovery.path.with_stem("orphan")
    orphan.parent.mkdir()
    orphan.write_text("{", encoding="utf-8")
    calls = []
    other_window.projects.offer_recovery(partial(calls.append, "declined"))
    assert "cannot be recovered" in answer_message(qtbot, "Discard")
    assert calls == ["declined"] and not orphan.exists()


def test_unsaved_work_is_recovered_after_crash(saved_window, other_window, qtbot):
    saved_window.mark_case(20)
    wait_until_idle(qtbot)
    commands, declined = other_window.projects, []
    commands.offer_recovery(partial(declined.append, "owner is alive"))
    orphan = saved_window.projects.recovery.path.with_stem("orphan")
    shutil.copy(saved_window.projects.recovery.path, orphan)
    for answer in ("Cancel", "Recover"):
        commands.offer_recovery(partial(declined.append, answer))
        answer_message(qtbot, answer)
    wait_until_idle(qtbot)
    assert declined == ["owner is alive", "Cancel"]
    assert (commands.path, len(other_window.session.reviews)) == (saved_window.projects.path, 2)
    assert not orphan.exists() and commands.recovery.path.exists()
    other_window.save_project()
    saved_window.projects.close_project()
    assert list(orphan.parent.iterdir()) == []
