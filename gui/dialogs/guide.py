"""The offline user guide. It follows only links within the document."""

import re

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextBlock, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from engine.version import NAME
from gui.widgets.inputs import make_search_box, with_name
from gui.widgets.layouts import GAP, MARGIN, make_column, make_row
from resources import RESOURCE_DIRECTORY

GUIDE_PATH = RESOURCE_DIRECTORY / "guide" / "user-guide.md"

_IMAGE_WIDTH = 720


class _GuideBrowser(QTextBrowser):
    def loadResource(self, resource_type: int, name: QUrl | str) -> QImage:
        """Load an image from the directory of the guide, scaled to the text width in device pixels."""
        image = QImage(str(GUIDE_PATH.parent / QUrl(name).path()))
        ratio = self.devicePixelRatioF()
        if not image.isNull():
            width = round(min(image.width(), _IMAGE_WIDTH) * ratio)
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(ratio)
        return image


class GuideWindow(QDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(f"{NAME} user guide")
        self.text = _GuideBrowser(openLinks=False)
        self.text.setMinimumWidth(_IMAGE_WIDTH + 80)
        self.text.document().setDocumentMargin(MARGIN)
        self.text.setMarkdown(GUIDE_PATH.read_text(encoding="utf-8"))
        self.text.anchorClicked.connect(self._follow_link)
        self._headings = _add_heading_margins(self.text.document())
        self.contents = with_name(QListWidget(), "Contents")
        self.contents.setWordWrap(True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._chapters = [block for block in self._headings if block.blockFormat().headingLevel() <= 2]
        self.contents.addItems([block.text() for block in self._chapters])
        self.contents.currentRowChanged.connect(lambda index: self._scroll_to(self._chapters[index]))
        self.search = make_search_box("Find in the guide")
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        for part in (self.search, self.contents):
            part.setFixedWidth(220)
        self.setLayout(
            make_row(make_column(self.search, self.contents), self.text, spacing=GAP, margin=MARGIN)
        )
        self.resize(QSize(1080, 660))

    def _scroll_to(self, block: QTextBlock) -> None:
        top = self.text.document().documentLayout().blockBoundingRect(block).top()
        self.text.verticalScrollBar().setValue(round(top) - GAP)

    def _follow_link(self, link: QUrl) -> None:
        for block in self._headings:
            if re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-") == link.fragment():
                self._scroll_to(block)
                return

    def _find_next(self) -> None:
        if not self.text.find(self.search.text()):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(self.search.text())


def _add_heading_margins(document: QTextDocument) -> list[QTextBlock]:
    """Add the margins that Qt's Markdown import omits, and return the heading blocks."""
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    headings = [block for block in blocks if block.blockFormat().headingLevel()]
    for block in headings:
        block_format = block.blockFormat()
        block_format.setTopMargin(22)
        block_format.setBottomMargin(6)
        QTextCursor(block).setBlockFormat(block_format)
    return headings
