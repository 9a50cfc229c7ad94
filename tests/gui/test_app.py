import subprocess
import sys
from pathlib import Path

from gui.dialogs.errors import get_error_log_path

# The real application object and its hooks need a process of their own.
SCRIPT = """
import sys
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QMessageBox
import gui.app
from resources import SAMPLE_LOG

print("heavy:", [name for name in ("numpy", "pandas", "pyarrow") if name in sys.modules])
app = gui.app.create_application()

def open_and_fail():
    [window] = [each for each in app.topLevelWidgets() if isinstance(each, gui.app.MainWindow)]
    app.sendEvent(app, QFileOpenEvent(str(SAMPLE_LOG)))
    once = Qt.ConnectionType.SingleShotConnection
    window.with_workspace(lambda workspace: workspace.session.loaded.connect(lambda: {}["Supplier 07"], once))

    def poll_for_message():
        if box := window.findChild(QMessageBox):
            print(box.text(), "| log open:", window.workspace.session.log is not None)
            box.close()
            window.close()
        else:
            QTimer.singleShot(10, poll_for_message)

    poll_for_message()

QTimer.singleShot(0, open_and_fail)
sys.exit(gui.app.run_app(None))
"""


def test_app_defers_heavy_imports_handles_file_open_event_and_survives_error():
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=root, text=True, timeout=60)
    assert output.splitlines() == ["heavy: []", "Something went wrong | log open: True"]
    logged = get_error_log_path().read_text(encoding="utf-8")
    assert "KeyError" in logged and "Supplier" not in logged
