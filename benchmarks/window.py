"""Measures the responsiveness and the memory use of the window.

    python -m benchmarks.window LOG [LOG ...] [--opens N]

For each action it prints the latency until the result is on screen, and the longest event loop stall.
With --opens it instead opens each log N times, visits every page, and prints the resident memory.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from gui.app import create_application
from gui.dialogs.importing.dialog import ImportDialog
from gui.jobs import JobRunner, cancel_and_join_threads
from gui.main_window import MainWindow
from gui.pages.base import Page
from gui.pages.findings.page import FindingsPage
from gui.pages.traces import TracesPage
from gui.shell.workspace import PAGES
from gui.widgets.table_view import TableView


@dataclass(frozen=True)
class ActionTiming:
    action: str
    seconds: float
    stall: float


class WindowDriver:
    def __init__(self) -> None:
        self.window = MainWindow()
        self.window.show()
        self.window.start_up(None)
        self.time_action("", lambda: None, lambda: self.window.workspace is not None)
        assert self.window.workspace is not None
        self.workspace = self.window.workspace

    def is_idle(self) -> bool:
        return not any(runner.is_running() for runner in self.window.findChildren(JobRunner))

    def time_action(
        self, action: str, perform: Callable[[], object], is_done: Callable[[], bool] | None = None
    ) -> ActionTiming:
        """Time ``perform`` until ``is_done`` holds for three loop iterations: pages refresh one later."""
        loop, ticks, idle_turns = QEventLoop(), [time.perf_counter()], 0
        perform()
        while idle_turns < 3:
            # Polling takes the GIL from the workers, so the interval grows after half a second.
            QTimer.singleShot(2 if ticks[-1] - ticks[0] < 0.5 else 25, loop.quit)
            loop.exec()
            idle_turns = idle_turns + 1 if (is_done or self.is_idle)() else 0
            ticks.append(time.perf_counter())
        return ActionTiming(
            action, ticks[-1] - ticks[0], max(map(float.__sub__, ticks[1:], ticks, strict=False))
        )

    def time_actions(self, path: Path, directory: Path) -> Iterator[ActionTiming]:
        workspace, session = self.workspace, self.workspace.session
        yield self.time_action("read", partial(self.window.open_file, path))
        yield self.time_action("detect", self.window.findChildren(ImportDialog)[-1].accept)
        findings, traces = workspace.get_page("Findings"), workspace.get_page("Traces")
        assert isinstance(findings, FindingsPage) and isinstance(traces, TracesPage)
        yield self.time_action("list all cases", findings.list_buttons["all"].click)
        yield from self._sort_and_select("cases", findings.cases.table)
        yield self.time_action("search cases", partial(findings.cases.search.setText, "17"))
        findings.cases.clear_filters()
        findings.cases.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        for name in list(PAGES)[1:]:
            yield self.time_action(f"show {name}", partial(workspace.show_page, name))
        self.time_action("", partial(workspace.show_page, "Traces"))
        yield from self._sort_and_select("traces", traces.table)
        yield self.time_action("export", partial(workspace.exports.export_to, directory / "findings.xlsx"))
        deadline = time.perf_counter() + 0.5
        self.time_action(
            "", workspace.method_bar.buttons["iterative"].click, lambda: time.perf_counter() > deadline
        )
        yield self.time_action(
            "cancel Iterative", session.jobs.cancel_jobs, lambda: not cancel_and_join_threads(0)
        )
        session.close_log()

    def measure_memory(self, path: Path) -> int:
        """Open ``path``, visit every page, idle for a second and return the resident set size in bytes."""
        self.time_action("", partial(self.window.open_file, path))
        self.time_action("", self.window.findChildren(ImportDialog)[-1].accept)
        for name in PAGES:
            self.time_action("", partial(self.workspace.show_page, name))
        deadline = time.perf_counter() + 1
        self.time_action("", lambda: None, lambda: time.perf_counter() > deadline)
        return psutil.Process().memory_info().rss

    def _sort_and_select(self, name: str, table: TableView) -> Iterator[ActionTiming]:
        model = table.frame_model
        for index, column in enumerate(model.columns):
            sort = partial(table.sortByColumn, index, Qt.SortOrder.DescendingOrder)
            yield self.time_action(
                f"sort {name} by {column.key}", sort, partial(_is_reordered, table, model.ids)
            )
            self.time_action("", lambda: None)
        # The Traces page also redraws its diagram, which the selection does not wait for.
        runners = [page.jobs for page in self.window.findChildren(Page)]
        select = partial(table.selectRow, model.rowCount() // 2)
        yield self.time_action(
            f"select in {name}", select, lambda: not any(map(JobRunner.is_running, runners))
        )
        self.time_action("", lambda: None)


def _is_reordered(table: TableView, before: object) -> bool:
    """Return whether the top rows are sorted. A long table shows those before the full sort ends."""
    return table.frame_model.ids is not before or not table.frame_model.jobs.is_running()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the window on some logs.")
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG")
    parser.add_argument("--opens", type=int, metavar="N", help="measure memory over N opens of each log")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["TRACEAUDIT_HOME"] = directory
        create_application()
        driver = WindowDriver()
        for path in arguments.logs:
            if arguments.opens:
                sizes: list[int] = []
                for number in range(1, arguments.opens + 1):
                    sizes.append(driver.measure_memory(path))
                    print(f"{path.name}, open {number}: {sizes[-1] / 1e6:,.0f} MB", flush=True)
                print(f"last against first: {sizes[-1] / sizes[0] - 1:+.0%}")
                continue
            print(f"\n{path.name:32}{'answer, ms':>12}{'longest stall, ms':>20}")
            for timing in driver.time_actions(path, Path(directory)):
                print(
                    f"{timing.action:32}{timing.seconds * 1000:12,.0f}{timing.stall * 1000:20,.0f}",
                    flush=True,
                )
        driver.window.close()


if __name__ == "__main__":
    main()
