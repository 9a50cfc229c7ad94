from PySide6.QtWidgets import QApplication, QMessageBox

from engine.errors import LogError
from gui.dialogs.errors import get_error_log_path, show_error


def close_messages():
    boxes = [
        box for box in QApplication.topLevelWidgets() if isinstance(box, QMessageBox) and box.isVisible()
    ]
    texts = [box.informativeText() for box in boxes]
    for box in boxes:
        box.close()
    return texts


def test_user_error_shows_message_without_keywords_and_is_not_logged(qtbot):
    show_error(LogError("Row 3 has no <case>.", settings=["case"]))
    assert close_messages() == ["Row 3 has no <case>."]
    assert not get_error_log_path().exists()


def test_unexpected_error_is_shown_once_and_logged_without_its_text(qtbot):
    secret = "PO-" + str(4711)
    try:
        try:
            raise KeyError(secret)
        except KeyError as cause:
            raise ValueError(secret) from cause
    except ValueError as error:
        show_error(error)
        show_error(error)
    [message] = close_messages()
    logged = get_error_log_path().read_text(encoding="utf-8")
    assert "KeyError" in logged and "test_unexpected_error" in logged
    assert secret not in logged + message
