from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QRect
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLabel, QPushButton, QTreeWidget

from engine.audit.scope import EndpointFilter
from engine.mining.constraints.rules import Rule
from gui import theme
from gui.dialogs.base import open_dialog
from gui.dialogs.verification import VerificationDialog
from gui.pages.findings import pattern_list
from gui.shell.workspace import PAGES
from gui.widgets.table_view import TableView
from tests.support.window import make_purchase_log, wait_until_idle


def open_verification(workspace):
    verification = SimpleNamespace(
        is_same=True, summary_text="The same. " * 30, differences=(), notes=("A note. " * 30,)
    )
    open_dialog(VerificationDialog(verification, Path("a.xlsx"), Path("a.csv"), workspace))


@pytest.mark.parametrize(
    "open_dialog",
    [
        open_verification,
        lambda workspace: workspace.get_page("Controls").add_control().rule.select_value(Rule.WITHIN),
        lambda workspace: workspace.get_page("Scope").add_filter(EndpointFilter),
        lambda workspace: workspace.method_bar.edit_settings(),
    ],
    ids=["verification", "time limit", "endpoints", "detection settings"],
)
def test_dialog_at_minimum_size_clips_nothing(qtbot, workspace, open_dialog):
    theme.apply_theme()
    open_dialog(workspace)
    dialog = QApplication.activeModalWidget()
    wait_until_idle(qtbot)
    dialog.resize(1, 1)
    wait_until_idle(qtbot)
    for widget_class in (QLabel, QComboBox, QAbstractSpinBox, QPushButton, QTreeWidget):
        for widget in filter(widget_class.isVisible, dialog.findChildren(widget_class)):
            required_height = max(
                widget.heightForWidth(widget.width()), widget.height(), widget.minimumHeight()
            )
            assert widget.visibleRegion().boundingRect().height() >= required_height, widget


def test_column_titles_fit(qtbot, workspace):
    theme.apply_theme()
    for name in PAGES:
        workspace.show_page(name)
        wait_until_idle(qtbot)
    for table in workspace.findChildren(TableView):
        for index, column in enumerate(table.frame_model.columns):
            assert (
                not column.width
                or table.columnWidth(index) >= table.fontMetrics().horizontalAdvance(column.title) + 16
            )


def test_long_case_ids_fit(qtbot, workspace):
    log = make_purchase_log()
    workspace.session.load_log(replace(log, case_ids="4500000000_0" + log.case_ids))
    wait_until_idle(qtbot)
    table = workspace.get_page("Findings").cases.table
    assert table.columnWidth(1) >= table.fontMetrics().horizontalAdvance("4500000000_0403") + 16


def test_pattern_counts_fit_between_tag_and_progress_bar(qapp, monkeypatch):
    draw_calls = []
    monkeypatch.setattr(
        pattern_list, "draw_text", lambda _, area, text, role: draw_calls.append((area, text))
    )
    pattern = SimpleNamespace(kind="control breach", cases=range(12_345))
    image = QImage(280, 20, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        pattern_list._paint_counts(painter, QRect(0, 0, 280, 20), pattern, 1_234)
        [(area, text)] = draw_calls
        assert text == "1,234/12,345" and painter.fontMetrics().horizontalAdvance(text) <= area.width()
