import gc
import os
import sys

import pytest

from engine.export.diagrams.graphviz_process import LayoutError
from engine.export.workbook import writer

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # The offscreen platform does not look for Windows' fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))


@pytest.fixture(autouse=True)
def isolate_home_directory(tmp_path_factory, monkeypatch):
    """Keep settings, recovery files and error logs out of the real user's folders."""
    monkeypatch.setenv("TRACEAUDIT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def collect_on_this_thread():
    """As in the app, since a widget that is collected in a worker thread is a crash."""
    gc.disable()
    yield
    gc.collect(1)


@pytest.fixture
def no_picture(monkeypatch):
    """Make model rendering fail, so that tests which do not check the picture start no subprocess."""

    def raise_layout_error(model, progress):
        raise LayoutError("It is too tangled.")

    monkeypatch.setattr(writer, "render_model_pages", raise_layout_error)
