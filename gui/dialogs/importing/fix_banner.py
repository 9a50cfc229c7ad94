"""Shows an import error, with its suggested fixes as buttons."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from engine.errors import SuggestedFix
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_row
from gui.widgets.panels import Banner
from gui.widgets.text import escape_mnemonics

_MAX_BUTTONS = 4
_MAX_TOTAL_LABEL_LENGTH = 90


class FixBanner(Banner):
    options_changed = Signal(object)
    """New values by ``ReadOptions`` field name."""

    def __init__(self) -> None:
        super().__init__()
        self.buttons: list[QPushButton] = []
        self._button_row = make_row(None, margin=(0, 0, 0, 4))
        self.body.addLayout(self._button_row)

    def show_error(self, text: str, fixes: Sequence[SuggestedFix] = ()) -> None:
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        choices = [
            (escape_mnemonics(fix.label), partial(self.options_changed.emit, fix.changes)) for fix in fixes
        ]
        if len(fixes) > _MAX_BUTTONS or sum(len(fix.label) for fix in fixes) > _MAX_TOTAL_LABEL_LENGTH:
            self.buttons = [make_button("Choose…")]
            menu = QMenu(self.buttons[0])
            for label, apply_fix in choices:
                menu.addAction(label, lambda *_, apply_fix=apply_fix: apply_fix())
            self.buttons[0].setMenu(menu)
        else:
            self.buttons = [make_button(*choice) for choice in choices]
        for index, button in enumerate(self.buttons):
            button.setAutoDefault(True)
            self._button_row.insertWidget(index, button)
        self.show_message(text, "warning" if fixes else "error")
