"""Runs miners in parallel. They release the GIL, so threads use both cores."""

from collections.abc import Callable, Sequence
from operator import call

from engine.errors import Cancelled
from engine.executor import Executor

WORKER_COUNT = 2


class MiningExecutor:
    """An executor for long tasks, which a cancellation interrupts instead of abandoning."""

    def __init__(self) -> None:
        self._is_cancelled = False

    def check_cancelled(self, done_count: int) -> None:
        """The heartbeat for the tasks' miners: raise ``Cancelled`` once ``run_tasks`` has failed."""
        if self._is_cancelled:
            raise Cancelled

    def run_tasks[T](self, tasks: Sequence[Callable[[], T]], report: Callable[[], None]) -> list[T]:
        """Return the results of ``tasks`` in order, calling ``report`` ten times a second."""
        try:
            with Executor(lambda *_: report()) as executor:
                return list(executor.map_tasks(call, tasks))
        except BaseException:
            self._is_cancelled = True
            raise
