"""The detection method selector in the top bar."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from engine.detection.methods import METHODS
from gui.dialogs.base import open_dialog
from gui.dialogs.detection_settings import DetectionDialog
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_row
from gui.widgets.panels import Card
from gui.widgets.text import make_label


class MethodBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.buttons: dict[str, QPushButton] = {}
        for name, method in METHODS.items():
            select = partial(session.set_detection, f"Use the {name.title()} method", method=name)
            button = self.buttons[name] = make_button(name.title(), select, "segment", "", method.description)
            button.setCheckable(True)
        group = QButtonGroup(self)
        for button in self.buttons.values():
            group.addButton(button)
        segments = Card(make_row(*self.buttons.values(), spacing=2), margin=2)
        segments.setProperty("role", "segments")
        tooltip = "Columns to judge, segments, incomplete cases and each method’s own settings"
        settings_button = make_button("Settings…", self.edit_settings, "tab", "settings", tooltip)
        self.setLayout(make_row(make_label("Method", "muted"), segments, settings_button, spacing=6))
        session.plan_changed.connect(self._check_current)
        self._check_current()

    def edit_settings(self) -> DetectionDialog:
        return open_dialog(DetectionDialog(self._session, self.window()))

    def _check_current(self) -> None:
        self.buttons[self._session.plan.detection.method].setChecked(True)
