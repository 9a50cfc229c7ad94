"""A list of entries, each with an icon, a title, a detail line and its own buttons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from gui import theme
from gui.theme import set_style_property
from gui.widgets.layouts import make_column, make_row
from gui.widgets.panels import make_separator
from gui.widgets.text import make_label

_TONE_STYLES = {
    "neutral": ("scope", "muted", "muted"),
    "suggested": ("controls", "accent", "muted"),
    "waiting": ("clock", "muted", "muted"),
    "good": ("check", "good", "muted"),
    "breached": ("flag", "flag", ""),
    "warning": ("warning", "warning", "warning"),
    "error": ("warning", "flag", "error"),
}
_MAX_TEXT_LENGTH = 400


@dataclass(frozen=True)
class ListEntry:
    title: str
    detail: str
    tone: str = "neutral"


class EntryRow(QWidget):
    def __init__(self, buttons: dict[str, QAbstractButton]) -> None:
        super().__init__()
        self.buttons = buttons
        self._icon_label = QLabel(alignment=Qt.AlignmentFlag.AlignTop)
        self._icon_label.setFixedWidth(24)
        self.title, self.detail = make_label("", "strong", wrap=True), make_label(wrap=True)
        for label in (self.title, self.detail):
            # An explicit minimum keeps one long word from pushing the buttons out of view.
            label.setMinimumWidth(1)
        texts = make_column(self.title, self.detail, spacing=2)
        row = make_row(self._icon_label, (texts, 1), *buttons.values(), spacing=4)
        self.setLayout(make_column(make_separator(), row, spacing=10))

    def show_entry(self, entry: ListEntry) -> None:
        icon, icon_role, detail_role = _TONE_STYLES[entry.tone]
        self._icon_label.setPixmap(theme.get_icon(icon, icon_role).pixmap(16))
        for label, text in ((self.title, entry.title), (self.detail, entry.detail)):
            label.setText(text[:_MAX_TEXT_LENGTH] + "…" * (len(text) > _MAX_TEXT_LENGTH))
        set_style_property(self.detail, "role", detail_role)


class EntryList(QWidget):
    """Rows are reused, so that the keyboard focus survives a refresh."""

    def __init__(self, buttons: Callable[[int], dict[str, QAbstractButton]], empty: str = "") -> None:
        """``buttons(index)`` creates the buttons of a row."""
        super().__init__()
        self._make_buttons = buttons
        self._row_pool: list[EntryRow] = []
        self.rows: list[EntryRow] = []
        self.empty_label = make_label(empty, "muted", wrap=True)
        self._box = make_column(self.empty_label, None, spacing=10)
        self.setLayout(self._box)

    def show_entries(self, entries: Sequence[ListEntry]) -> None:
        while len(self._row_pool) < len(entries):
            self._row_pool.append(EntryRow(self._make_buttons(len(self._row_pool))))
            self._box.insertWidget(len(self._row_pool), self._row_pool[-1])
        self.rows = self._row_pool[: len(entries)]
        for entry_row, entry in zip(self.rows, entries, strict=True):
            entry_row.show_entry(entry)
        for index, entry_row in enumerate(self._row_pool):
            entry_row.setVisible(index < len(entries))
        self.empty_label.setVisible(not entries)
