"""The start screen: a drop zone, the recent files and the sample."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.version import NAME
from gui import theme
from gui.dialogs.files import ALL_FILES, ask_open_path
from gui.settings import get_recent_files, set_recent_files
from gui.widgets.inputs import make_button, with_name
from gui.widgets.layouts import GAP, MARGIN, make_column, make_container, make_row
from gui.widgets.panels import Card
from gui.widgets.text import ElidedLabel, make_icon_label, make_label
from resources import SAMPLE_LOG

_WIDTH = 820
_MAX_RECENT_ENTRIES = 5
_NAME_FILTER = (
    "Event logs and projects (*.csv *.tsv *.txt *.xlsx *.xlsm *.xlsb *.xls *.ods *.xes *.parquet *.gz *.zip "
    f"*.traceaudit);;{ALL_FILES}"
)
_SAMPLE_TEXT = (
    "Explore a purchase-to-pay log with a few planted irregularities. "
    "It is made up: no real company, person or payment is in it."
)


class StartScreen(QWidget):
    file_requested = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self.sample_button = make_button("Try the sample", partial(self.file_requested.emit, SAMPLE_LOG))
        self._recent_layout = make_column(spacing=0)
        logo = make_icon_label(theme.get_app_icon(), 64)
        tagline = make_label("See which cases depart from how the process normally runs, and why.", "muted")
        name = make_column(None, make_label(NAME, "hero"), tagline, None, spacing=0)
        formats = "CSV, Excel, XES or Parquet, with a row for each step: case, activity and time"
        open_button = make_button("Open a log or project…", self.ask_for_file, "primary", "open")
        items = (make_label("Drop an event log here", "heading"), make_label(formats, "muted"), open_button)
        self._drop_zone = Card(*(make_row(None, item, None) for item in items), margin=32)
        self._drop_zone.body.insertSpacing(2, 8)
        self._drop_zone.setProperty("role", "drop")
        recent = Card(self._recent_layout, None, title="Recent")
        sample_text = make_label(_SAMPLE_TEXT, "muted", wrap=True)
        sample = Card(sample_text, None, make_row(self.sample_button, None), title="No log to hand?")
        privacy = make_label("Your log is only read, and nothing leaves this computer.", "muted")
        header, cards = (
            make_row(logo, name, None, spacing=MARGIN),
            make_row((recent, 3), (sample, 2), spacing=GAP),
        )
        content = make_container(
            header, self._drop_zone, cards, make_row(None, privacy, None), spacing=MARGIN
        )
        content.setFixedWidth(_WIDTH)
        self.setLayout(make_column(None, make_row(None, content, None), None, margin=MARGIN))

    def ask_for_file(self) -> None:
        directory = next((path.parent for path in get_recent_files()), Path())
        ask_open_path(
            self.window(), "Open a log or project", _NAME_FILTER, directory, self.file_requested.emit
        )

    def highlight_drop_zone(self, is_active: bool) -> None:
        theme.set_style_property(self._drop_zone, "active", is_active)

    def clear_recent(self) -> None:
        set_recent_files([])
        self._list_recent()

    def showEvent(self, event: QShowEvent) -> None:
        self._list_recent()

    def _list_recent(self) -> None:
        while (item := self._recent_layout.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        buttons = list(map(self._make_recent_button, get_recent_files()[:_MAX_RECENT_ENTRIES]))
        for widget in buttons or [
            make_label("The logs and projects that you open will be listed here.", "muted")
        ]:
            self._recent_layout.addWidget(widget)

    def _make_recent_button(self, path: Path) -> QWidget:
        button = make_button("", partial(self.file_requested.emit, path), "quiet", tooltip=str(path))
        name, directory = ElidedLabel(path.name, "link"), ElidedLabel(str(path.parent), "caption")
        name.setMaximumWidth(260)
        for label in (name, directory):
            label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        button.setLayout(make_row(name, (directory, 1), spacing=GAP, margin=4))
        return with_name(button, path.name)
