"""Cards, banners and other composite widgets."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from gui import theme
from gui.widgets.layouts import GAP, MARGIN, LayoutItem, Margin, make_column, make_row
from gui.widgets.text import ElidedLabel, make_icon_label, make_label


def make_separator() -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "separator")
    return frame


def make_page_layout(title: str, detail: str | QLabel, body: LayoutItem, *actions: QWidget) -> QVBoxLayout:
    """Lay out a header with ``title``, ``detail`` and ``actions`` above ``body``."""
    detail_label = ElidedLabel(detail, "muted") if isinstance(detail, str) else detail
    header = make_row(make_label(title, "title"), (detail_label, 1), *actions, spacing=GAP)
    return make_column(header, (make_column(body), 1), spacing=GAP, margin=MARGIN)


class Card(QFrame):
    """A bordered panel that holds ``items`` in the column ``body``."""

    def __init__(
        self, *items: LayoutItem, title: str = "", margin: Margin = MARGIN, spacing: int = 8
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        heading = [make_label(title, "heading")] if title else []
        self.body = make_column(*heading, *items, spacing=spacing, margin=margin)
        self.setLayout(self.body)


class Banner(QFrame):
    """A tinted message, hidden while its text is empty. ``tone`` is info, good, warning or error."""

    def __init__(self, text: str = "", tone: str = "info", *buttons: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = make_label(text, wrap=True)
        self.message.setMinimumHeight(26)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body = make_column(make_row((self.message, 1), *buttons), spacing=4, margin=(12, 4, 6, 4))
        self.setLayout(self.body)
        if not text:
            self.hide()

    def show_message(self, text: str, tone: str = "") -> None:
        self.message.setText(text)
        theme.set_style_property(self, "tone", tone or self.property("tone"))
        self.setVisible(bool(text))


class EmptyState(QWidget):
    """A placeholder that explains why there is no content."""

    def __init__(self, icon: str = "search", *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.detail = make_label("", "heading", wrap=True), make_label("", "muted", wrap=True)
        labels = (make_icon_label(theme.get_icon(icon, "disabled"), 36), self.title, self.detail)
        for label in labels:
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(
            make_column(None, *labels, make_row(None, *buttons, None), None, spacing=6, margin=MARGIN)
        )

    def show_message(self, title: str, detail: str = "") -> None:
        self.title.setText(title)
        self.detail.setText(detail)


class ProgressBar(QProgressBar):
    def __init__(self, width: int = 0) -> None:
        super().__init__(maximum=1000, textVisible=False)
        self.setAccessibleName("Progress")
        if width:
            self.setFixedWidth(width)

    def show_fraction(self, fraction: float) -> None:
        self.setValue(round(fraction * self.maximum()))
