import pytest

from gui.main_window import MainWindow
from tests.support.window import make_purchase_log, wait_until_idle


@pytest.fixture(autouse=True)
def close_dialogs(qapp):
    yield
    while dialog := qapp.activeModalWidget():
        dialog.close()


@pytest.fixture
def window(qtbot):
    """The main window on its start screen, with the workspace loaded behind it."""
    main_window = MainWindow()
    main_window.resize(1280, 720)
    main_window.show()
    main_window.with_workspace(lambda workspace: None)
    qtbot.waitUntil(lambda: main_window.workspace is not None, timeout=30_000)
    yield main_window
    main_window.workspace.exports.discard_queued()
    main_window.workspace.session.close_log()
    main_window.close()
    main_window.deleteLater()


@pytest.fixture
def workspace(window, qtbot):
    """The workspace with the findings of a small log."""
    window.workspace.session.load_log(make_purchase_log())
    wait_until_idle(qtbot)
    return window.workspace
