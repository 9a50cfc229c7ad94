"""The About dialog, with the third-party licences."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.version import NAME, VERSION
from gui import theme
from gui.dialogs.base import Dialog
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, make_column, make_row
from gui.widgets.text import make_icon_label, make_label
from resources import RESOURCE_DIRECTORY

LICENCES_PATH = RESOURCE_DIRECTORY / "third-party-licences.txt"
"""Written by the bundle's build."""

_SUMMARY = (
    "Finds the cases in an event log that depart from how the process normally runs. It works "
    "offline. Sampling, Threshold and Iterative are those of Bezerra and Wainer (2008).\n\n"
    "Uses Qt and PySide6 under the GNU LGPL version 3, and Graphviz under the EPL 2.0."
)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, f"About {NAME}", 680)
        text = "This copy runs from source. Each installed library carries its own licence."
        if LICENCES_PATH.exists():
            text = LICENCES_PATH.read_text(encoding="utf-8")
        self.licences = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
        name = make_column(make_label(NAME, "title"), make_label(f"Version {VERSION}", "muted"), spacing=0)
        header = make_row(make_icon_label(theme.get_app_icon(), 56), (name, 1), spacing=GAP)
        labels = (make_label(_SUMMARY, wrap=True), make_label("Third-party licences", "heading"))
        content = make_column(header, *labels, (self.licences, 1), spacing=GAP)
        self.set_content(content, make_button("Close", self.accept, "primary"), None)
