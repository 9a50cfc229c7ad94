from PySide6.QtGui import QImage

import gui.dialogs.guide
from gui.dialogs.guide import GuideWindow


def test_guide_lists_chapters_and_loads_images(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(gui.dialogs.guide, "GUIDE_PATH", tmp_path / "guide.md")
    gui.dialogs.guide.GUIDE_PATH.write_text(
        "# Guide\n\n## Opening\n\n![Start](start.png)\n", encoding="utf-8"
    )
    QImage(1440, 900, QImage.Format.Format_RGB32).save(str(tmp_path / "start.png"))
    guide = GuideWindow()
    qtbot.addWidget(guide)
    guide.show()
    assert [guide.contents.item(row).text() for row in range(guide.contents.count())] == ["Guide", "Opening"]
    assert 450 < guide.text.document().size().height() < 700
