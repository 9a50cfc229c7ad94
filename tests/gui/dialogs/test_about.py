import gui.dialogs.about
from gui.dialogs.about import AboutDialog


def test_about_shows_the_bundled_licences(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(gui.dialogs.about, "LICENCES_PATH", tmp_path / "licences.txt")
    gui.dialogs.about.LICENCES_PATH.write_text("<Qt> © LGPL", encoding="utf-8")
    about = AboutDialog()
    qtbot.addWidget(about)
    assert about.licences.toPlainText() == "<Qt> © LGPL"
