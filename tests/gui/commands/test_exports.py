import pytest
from PySide6.QtWidgets import QWidget

import gui.session
from engine.audit.plan import Plan
from engine.log.read import read_log
from gui.commands.exports import FILE_TYPES, ExportCommands
from gui.dialogs.verification import VerificationDialog
from gui.session import Session
from tests.support.export import DUTIES, read_table, write_purchase_log
from tests.support.window import answer_message, block_calls, choose_file, wait_for_dialog, wait_until_idle

pytestmark = pytest.mark.usefixtures("no_picture")
WORKBOOK_FILTER, _, CSV_FILTER, _ = FILE_TYPES


@pytest.fixture
def log_session(tmp_path, qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    session = Session(parent)
    session.load_log(read_log(write_purchase_log(tmp_path)))
    wait_until_idle(qtbot)
    yield session


@pytest.fixture
def export_commands(log_session):
    return ExportCommands(log_session, log_session.parent())


@pytest.mark.parametrize(
    ("typed_name", "name_filter", "expected_name"),
    [
        (None, WORKBOOK_FILTER, "purchases findings.xlsx"),
        (None, CSV_FILTER, "purchases findings.csv"),
        ("Q1.final", WORKBOOK_FILTER, "Q1.final.xlsx"),
        ("table.csv", WORKBOOK_FILTER, "table.csv"),
    ],
)
def test_export_path_gets_suffix_of_format(
    export_commands, qtbot, tmp_path, typed_name, name_filter, expected_name
):
    export_commands.ask_and_export()
    choose_file(qtbot, typed_name, name_filter)
    wait_until_idle(qtbot)
    assert (tmp_path / expected_name).read_bytes().startswith(b"PK") == expected_name.endswith(".xlsx")


def test_overwrite_is_confirmed_when_suffix_was_appended(export_commands, qtbot, tmp_path):
    (tmp_path / "old.xlsx").write_bytes(b"earlier")
    export_commands.ask_and_export()
    choose_file(qtbot, "old")
    assert answer_message(qtbot, "Cancel").startswith("Replace the file?")
    wait_until_idle(qtbot)
    assert (tmp_path / "old.xlsx").read_bytes() == b"earlier"


def test_all_exports_requested_during_run_are_written(export_commands, log_session, qtbot, tmp_path):
    log_session.set_plan(Plan(controls=(DUTIES,)), "Add a control")
    for name in ("first.xlsx", "second.xlsx"):
        export_commands.export_to(tmp_path / name)
    wait_until_idle(qtbot)
    for name in ("first.xlsx", "second.xlsx"):
        assert read_table(tmp_path / name, "Controls")[0]["In breach"] == 1


@pytest.mark.parametrize(
    "interrupt_run",
    [lambda session: session.jobs.cancel_jobs(), lambda session: session.load_log(session.log)],
    ids=["stop", "load another log"],
)
def test_interrupted_run_reports_unwritten_exports(
    export_commands, log_session, qtbot, tmp_path, interrupt_run
):
    log_session.set_plan(Plan(controls=(DUTIES,)), "Add a control")
    for name in ("first.xlsx", "second.csv"):
        export_commands.export_to(tmp_path / name)
    interrupt_run(log_session)
    assert "Export first.xlsx and second.csv again" in answer_message(qtbot, "OK")
    wait_until_idle(qtbot)
    assert not (tmp_path / "first.xlsx").exists()


def test_closing_with_queued_export_needs_confirmation(
    export_commands, log_session, qtbot, tmp_path, monkeypatch
):
    release = block_calls(monkeypatch, gui.session, "run_audit")
    log_session.start_audit()
    export_commands.export_to(tmp_path / "out.csv")
    export_commands.confirm_close(pytest.fail)
    assert "still being saved" in answer_message(qtbot, "Cancel")
    release.set()
    wait_until_idle(qtbot)
    assert (tmp_path / "out.csv").exists()


def test_export_error_is_shown(export_commands, log_session, qtbot):
    export_commands.export_to(log_session.log.source.path)
    assert "the log itself" in answer_message(qtbot, "OK")


@pytest.mark.parametrize("is_changed", [False, True])
def test_verification_result_is_shown(export_commands, log_session, qtbot, tmp_path, is_changed):
    export_commands.export_to(tmp_path / "out.xlsx")
    wait_until_idle(qtbot)
    if is_changed:
        with log_session.log.source.path.open("a", encoding="utf-8") as file:
            file.write("\n")
    export_commands.ask_and_verify()
    for _ in ("workbook", "log"):
        choose_file(qtbot)
    dialog = wait_for_dialog(qtbot, VerificationDialog)
    assert dialog.verification.is_same is not is_changed
    assert ("The source has changed" in dialog.details.toPlainText()) is is_changed
