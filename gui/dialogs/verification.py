"""Shows the result of verifying a workbook."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.export.verify import Verification
from gui import theme
from gui.dialogs.base import Dialog
from gui.widgets.inputs import make_button, with_name
from gui.widgets.layouts import GAP, make_column, make_row
from gui.widgets.text import ElidedLabel, make_icon_label, make_label


class VerificationDialog(Dialog):
    def __init__(self, verification: Verification, workbook: Path, log: Path, parent: QWidget) -> None:
        super().__init__(parent, "Verify a workbook", 560 if verification.is_same else 720)
        self.verification, is_same, differences = verification, verification.is_same, verification.differences
        title = "The workbook is confirmed" if is_same else "The workbook is not confirmed"
        files = [f"Workbook: {workbook.name}", f"Log: {log.name}"]
        report = "\n".join([title, *files, verification.summary_text, *differences, *verification.notes])
        labels = [make_label(text, wrap=True) for text in (verification.summary_text, *verification.notes)]
        labels += [ElidedLabel(name, "muted") for name in files]
        icon = theme.get_icon("check", "good") if is_same else theme.get_icon("warning", "warning")
        texts = make_column(make_label(title, "heading"), *labels, spacing=4)
        self.details = QPlainTextEdit("\n\n".join(differences), readOnly=True, tabChangesFocus=True)
        top_row = make_row(make_icon_label(icon, 32), (texts, 1), spacing=GAP)
        content = make_column(top_row, (with_name(self.details, "Differences"), 1), spacing=GAP)
        if is_same:
            self.details.hide()
        copy_button = make_button("Co&py the result", lambda: QGuiApplication.clipboard().setText(report))
        close_button = make_button("Close", self.accept, "primary")
        self.set_content(content, close_button, copy_button, None)
        close_button.setFocus()
