"""The status bar: the row reconciliation, the last message and the progress of jobs."""

from PySide6.QtWidgets import QStatusBar

from gui.jobs import JobRunner
from gui.widgets.inputs import make_button
from gui.widgets.layouts import make_container, make_row
from gui.widgets.panels import ProgressBar
from gui.widgets.text import ElidedLabel


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self._runners: list[JobRunner] = []
        self.row_summary, self.message_label, self._stage = (ElidedLabel(role="muted") for _ in range(3))
        tooltip = "Show the rows that were set aside, and the data check"
        self.details_button = make_button("Details", role="inline", tooltip=tooltip)
        self.details_button.hide()
        self._progress_bar = ProgressBar(180)
        self.stop_button = make_button("Stop", self.stop_jobs, "inline")
        self._progress = make_container(make_row(self._stage, self._progress_bar, self.stop_button))
        self._progress.hide()
        items = (self.row_summary, self.details_button, (self.message_label, 1), self._progress)
        content = make_container(make_row(*items, margin=(8, 0, 4, 0)))
        content.setFixedHeight(self.fontMetrics().height() + 6)
        self.addWidget(content, 1)

    def watch_runner(self, runner: JobRunner) -> None:
        self._runners.append(runner)
        runner.state_changed.connect(self._show_busy)
        runner.progressed.connect(self._show_progress)

    def stop_jobs(self) -> None:
        for runner in self._runners:
            runner.cancel_jobs()

    def _show_busy(self) -> None:
        if self._progress.isHidden():
            self._show_progress(0, "")
        self._progress.setVisible(any(runner.is_running() for runner in self._runners))

    def _show_progress(self, fraction: float, stage: str) -> None:
        self._stage.setText(stage or "Working")
        self._progress_bar.show_fraction(fraction)
