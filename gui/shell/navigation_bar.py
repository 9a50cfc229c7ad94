"""The page buttons at the side of the window."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from gui import theme
from gui.widgets.layouts import make_column


class NavigationBar(QFrame):
    def __init__(self, icons: Mapping[str, str], on_selected: Callable[[str], None]) -> None:
        """``icons`` maps each page name to its icon name."""
        super().__init__()
        self.setObjectName("navigation")
        self.page_actions: list[QAction] = []
        group, layout = QActionGroup(self), make_column(spacing=4, margin=6)
        group.triggered.connect(lambda action: on_selected(action.text()))
        for number, (name, icon) in enumerate(icons.items(), 1):
            keys = QKeySequence(f"Ctrl+{number}")
            action = QAction(name, group, checkable=True, shortcut=keys, iconVisibleInMenu=False)
            action.setIcon(theme.get_icon(icon, "navigation_text"))
            action.setToolTip(f"{name} ({keys.toString(QKeySequence.SequenceFormat.NativeText)})")
            self.page_actions.append(action)
            button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.setDefaultAction(action)
            button.setIconSize(QSize(20, 20))
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            button.setMinimumWidth(66)
            layout.addWidget(button)
        layout.addStretch()
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

    def check_page(self, name: str) -> None:
        next(action for action in self.page_actions if action.text() == name).setChecked(True)
