"""Runs tasks in worker threads and delivers their progress and results on the GUI thread."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import Cancelled
from engine.progress import Progress

type Callback = Callable[[], object]

_POLL_MS = 15
_NICENESS = 5


@dataclass(eq=False)
class _Job:
    """The state shared with a worker thread. It holds no Qt object, so it may outlive the window."""

    callbacks: SimpleQueue[Callable[[], None]]
    is_cancelled: bool = False
    last_progress: tuple[float, str] = (0.0, "")
    outcome: tuple[Any, Exception | None] | None = None

    def report_progress(self, fraction: float, stage: str) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.last_progress = (fraction, stage)

    def run_task(self, task: Callable[[Progress], Any]) -> None:
        # On Linux, nice applies to the calling thread. Windows and macOS prioritize the GUI thread anyway.
        if sys.platform == "linux":
            with suppress(OSError):
                os.nice(_NICENESS)
        try:
            self.outcome = (task(self.report_progress), None)
        except Exception as error:
            self.outcome = (None, error)


class _JobThread(threading.Thread):
    def __init__(self, job: _Job, task: Callable[[Progress], Any]) -> None:
        super().__init__(target=job.run_task, args=(task,), daemon=True)
        self.job = job


def post_callback(callback: Callable[[], None]) -> None:
    """From a task, queue ``callback`` for the GUI thread. It is dropped if the job is cancelled."""
    worker = threading.current_thread()
    assert isinstance(worker, _JobThread)
    worker.job.callbacks.put(callback)


def cancel_and_join_threads(timeout_seconds: float) -> int:
    """Cancel all jobs, wait for each thread to clean up, and return the number still alive."""
    workers = [thread for thread in threading.enumerate() if isinstance(thread, _JobThread)]
    for worker in workers:
        worker.job.is_cancelled = True
    for worker in workers:
        worker.join(timeout_seconds)
    return sum(worker.is_alive() for worker in workers)


def make_timer(parent: QObject, delay_ms: int, callback: Callback) -> QTimer:
    """Return a stopped single-shot timer. Restarting it postpones ``callback``."""
    timer = QTimer(parent, singleShot=True, interval=delay_ms)
    timer.timeout.connect(callback)
    return timer


def report_error(error: Exception) -> None:
    """Pass ``error`` to ``sys.excepthook``, which the application shows in a dialog."""
    sys.excepthook(type(error), error, error.__traceback__)


class JobRunner(QObject):
    """Runs named jobs. Starting a job cancels the previous one of that name, which then delivers nothing.

    Callbacks must not run a nested event loop: no other job of the runner is delivered until they return.
    """

    progressed = Signal(float, str)
    """The progress of the oldest job."""
    state_changed = Signal()
    """A job started, was delivered or was cancelled."""
    cancelled = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: dict[str, _Job] = {}
        self._handlers: dict[str, tuple[Callable[[Any], object], Callable[[Exception], object]]] = {}
        self._last_progress: tuple[float, str] | None = None
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll_jobs)
        self.destroyed.connect(partial(_flag_cancelled, self._jobs))

    @property
    def job_names(self) -> tuple[str, ...]:
        return tuple(self._jobs)

    def is_running(self, name: str | None = None) -> bool:
        """Return whether the job ``name``, or by default any job, is running."""
        return bool(self._jobs) if name is None else name in self._jobs

    def start_job[T](
        self,
        name: str,
        task: Callable[[Progress], T],
        on_result: Callable[[T], object],
        on_error: Callable[[Exception], object] = report_error,
    ) -> None:
        """Run ``task`` in a worker thread. It must not access widgets."""
        self._discard_job(name)
        job = self._jobs[name] = _Job(SimpleQueue())
        self._handlers[name] = (on_result, on_error)
        self._last_progress = None
        _JobThread(job, task).start()
        if not self._timer.isActive():
            self._timer.start()
        self.state_changed.emit()

    def cancel_jobs(self, name: str | None = None) -> None:
        """Cancel the job ``name``, or by default all jobs."""
        if self.is_running(name):
            for job_name in [name] if name else self.job_names:
                self._discard_job(job_name)
            self.cancelled.emit()
            self.state_changed.emit()

    def _discard_job(self, name: str) -> None:
        if name in self._jobs:
            self._jobs.pop(name).is_cancelled = True
            del self._handlers[name]

    def _poll_jobs(self) -> None:
        for name, job in list(self._jobs.items()):
            outcome = job.outcome
            if job.is_cancelled:
                continue
            # One callback per job and timer tick, so that input events are handled in between.
            if not job.callbacks.empty():
                job.callbacks.get()()
            elif outcome is not None:
                self._deliver_outcome(name, *outcome)
        if not self._jobs:
            self._timer.stop()
        elif (progress := next(iter(self._jobs.values())).last_progress) != self._last_progress:
            self._last_progress = progress
            self.progressed.emit(*progress)

    def _deliver_outcome(self, name: str, value: object, error: Exception | None) -> None:
        on_result, on_error = self._handlers[name]
        self._discard_job(name)
        try:
            if error is None:
                on_result(value)
            elif not isinstance(error, Cancelled):
                on_error(error)
        finally:
            self.state_changed.emit()


def _flag_cancelled(jobs: dict[str, _Job], *_: object) -> None:
    for job in jobs.values():
        job.is_cancelled = True
