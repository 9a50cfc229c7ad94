"""``traceaudit self-test``: runs an end-to-end audit of the sample log in the real window."""

import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from cli.sample_files import WRITERS, write_sample
from engine.detection.detect import detect
from engine.detection.methods import METHODS
from engine.export.verify import verify
from engine.formatting import format_count
from engine.log.event_log import EventLog
from engine.version import NAME, VERSION
from gui import theme
from gui.app import create_application
from gui.dialogs.about import AboutDialog
from gui.dialogs.guide import GuideWindow
from gui.dialogs.importing.dialog import ImportDialog
from gui.jobs import JobRunner, cancel_and_join_threads
from gui.main_window import MainWindow
from gui.pages.findings.page import FindingsPage
from gui.pages.model import ModelPage
from gui.shell.workspace import PAGES
from resources import SAMPLE_LOG

_TIMEOUT_SECONDS = 180


class CheckError(Exception):
    """A condition of a check is false."""


def _require_that(condition: object, message: str) -> None:
    if not condition:
        raise CheckError(message)


class SelfTest:
    """Each check returns a short description of its result, or raises an exception."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.unhandled_errors: list[BaseException] = []
        self.window = MainWindow()
        self.window.show()
        self.window.open_file(SAMPLE_LOG)

    def list_checks(self) -> dict[str, Callable[[], str]]:
        return {
            "Window and sample": self.check_sample,
            **{f"Reader {name}": partial(self.check_reader, name) for name in WRITERS},
            **{f"Method {name}": partial(self.check_method, name) for name in reversed(METHODS)},
            "Pages": self.check_pages,
            "Model layout": self.check_layout,
            "Workbook": self.check_workbook,
            "Help": self.check_help,
            "Compiled loops": self.check_kernels,
        }

    def check_sample(self) -> str:
        self.workspace = self._wait_for("the window", lambda: self.window.workspace)
        self.session = self.workspace.session
        self.log = self._wait_for("the sample", lambda: self.session.audit).log
        return f"{self.log.case_count:,} cases on the {QApplication.platformName()} platform"

    def check_reader(self, name: str) -> str:
        previous_log = self.session.log
        self.window.open_file(write_sample(name, self.directory))
        dialog = self.window.findChildren(ImportDialog)[-1]
        self._wait_for("the import dialog", lambda: not dialog.jobs.is_running())
        _require_that(dialog.log, " ".join(item.text() for item in dialog.fix_banner.findChildren(QLabel)))
        dialog.accept()
        log = self._wait_for(name, lambda: None if self.session.log is previous_log else self.session.log)
        compared_columns = ["case_id", "activity", "timestamp"]
        _require_that(
            log.events[compared_columns].equals(self.log.events[compared_columns]),
            "its events differ from the sample's",
        )
        return self.workspace.get_row_summary()

    def check_method(self, name: str) -> str:
        self.workspace.method_bar.buttons[name].click()
        self._wait_until_idle()
        audit = self.session.audit
        assert audit is not None
        result = audit.result
        _require_that(result.options.method == name and not result.is_partial, "the run did not finish")
        cases = result.cases
        # All deviations of the sample may be within a method's cost limit, so a costlier one is tested too.
        simple_result = detect(EventLog.from_traces(["abcd"] * 99 + ["abcxd"]), name)
        _require_that(simple_result.flagged.tolist() == [False] * 99 + [True], "it misses a simple deviation")
        _require_that(result.patterns or "cutoff" not in METHODS[name].settings, "it flags no case")
        _require_that(cases["flagged"].mean() < 0.5, "it flags most cases")
        _require_that(cases["flagged"].equals(cases["reason"] != ""), "a flagged case has no reason")
        flagged = format_count(int(result.flagged.sum()))
        return f"{flagged} flagged, in {format_count(len(result.patterns), 'pattern')}"

    def check_pages(self) -> str:
        for name in reversed(PAGES):
            self.workspace.show_page(name)
            self._wait_until_idle()
            self.window.repaint()
        page = self.workspace.get_page("Findings")
        assert isinstance(page, FindingsPage)
        self._wait_for("the list of cases", lambda: len(page.cases.table.frame_model.ids))
        return ", ".join(PAGES)

    def check_layout(self) -> str:
        self.workspace.show_page("Model")
        page = self.workspace.get_page("Model")
        assert isinstance(page, ModelPage) and self.session.audit is not None
        diagram, image_path = page.model.diagram, self.directory / "model.png"
        self._wait_for("the layout", lambda: diagram.spec is not None)
        diagram.save_image(image_path)
        self._wait_for("the picture", image_path.exists)
        _require_that(not QImage(str(image_path)).isNull(), "the saved picture cannot be read")
        return f"{self.session.audit.result.model.size} vertices"

    def check_workbook(self) -> str:
        path, log = self.directory / "findings.xlsx", self.session.log
        assert log is not None and log.source is not None
        self.workspace.exports.export_to(path)
        self._wait_for("the workbook", path.exists)
        verification = verify(path, log.source.path)
        _require_that(verification.is_same, "; ".join(verification.differences))
        return "saved, and verified against the log"

    def check_help(self) -> str:
        _require_that(
            not QImage(str(theme.ICON_DIRECTORY / "control-down.svg")).isNull(), "SVG pictures cannot be read"
        )
        _require_that(AboutDialog(self.window).licences.toPlainText(), "the licences are missing")
        chapters = GuideWindow(self.window).contents.count()
        _require_that(chapters, "the user guide is empty")
        return f"a guide of {chapters} chapters"

    def check_kernels(self) -> str:
        files = {name: item.__file__ or "" for name, item in sys.modules.items() if _is_kernel(name)}
        uncompiled = [name for name, file in files.items() if not file.endswith(tuple(EXTENSION_SUFFIXES))]
        _require_that(
            not (uncompiled and getattr(sys, "frozen", False)), f"not compiled: {', '.join(uncompiled)}"
        )
        return f"{len(files) - len(uncompiled)} of {len(files)}"

    def _wait_until_idle(self) -> None:
        self._wait_for(
            "the work to end",
            lambda: not any(jobs.is_running() for jobs in self.window.findChildren(JobRunner)),
        )

    def _wait_for[T](self, description: str, get_value: Callable[[], T | None]) -> T:
        """Run the event loop until ``get_value`` returns a truthy value. Any error or message box fails."""
        loop, deadline = QEventLoop(), time.monotonic() + _TIMEOUT_SECONDS
        while True:
            QTimer.singleShot(10, loop.quit)
            loop.exec()
            if self.unhandled_errors:
                raise self.unhandled_errors[0]
            for box in QApplication.topLevelWidgets():
                if isinstance(box, QMessageBox) and box.isVisible():
                    raise CheckError(f"{box.text()}: {box.informativeText()}")
            if self.window.workspace is not None and self.window.workspace.session.error_message:
                raise CheckError(self.window.workspace.session.error_message)
            if value := get_value():
                return value
            _require_that(time.monotonic() < deadline, f"timed out waiting for {description}")


def _is_kernel(module: str) -> bool:
    return module.startswith("engine.") and module.endswith("_kernel")


def run_self_test() -> int:
    print(f"{NAME} {VERSION} self-test", flush=True)
    with tempfile.TemporaryDirectory(prefix="traceaudit-", ignore_cleanup_errors=True) as directory:
        os.environ["TRACEAUDIT_HOME"] = directory
        create_application()
        test = SelfTest(Path(directory))
        sys.excepthook = lambda kind, error, trace: test.unhandled_errors.append(error)
        passed = all(_run_check(name, check) for name, check in test.list_checks().items())
        sys.excepthook = sys.__excepthook__
        if (workspace := test.window.workspace) is not None:
            workspace.session.close_log()
        test.window.close()
        cancel_and_join_threads(5)
        if not passed and (error_log := Path(directory) / "errors.log").exists():
            print(error_log.read_text(encoding="utf-8"))
    print("All checks passed." if passed else "The self-test failed.", flush=True)
    return 0 if passed else 1


def _run_check(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok      {name}: {check()}", flush=True)
    except Exception as error:
        print(
            f"FAILED  {name}: {error if isinstance(error, CheckError) else traceback.format_exc()}",
            flush=True,
        )
        return False
    return True
