"""Runs long work that must stay on the GUI thread, such as building a scene, in short time slices."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from PySide6.QtCore import QObject, QTimer

_SLICE_SECONDS = 0.02


class TimeSlicedRunner(QObject):
    """Exhausts a generator, each slice inside ``make_context()``. Starting another discards the first."""

    def __init__(
        self, parent: QObject, make_context: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        super().__init__(parent)
        self._make_context = make_context
        self._generator: Iterator[None] | None = None
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._run_slice)

    @property
    def is_running(self) -> bool:
        return self._generator is not None

    def start_generator(self, generator: Iterator[None]) -> None:
        self._generator = generator
        self._timer.start()

    def stop_generator(self) -> None:
        self._generator = None
        self._timer.stop()

    def _run_slice(self) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        with self._make_context():
            for _ in self._generator or ():
                if time.monotonic() > deadline:
                    return
        self.stop_generator()
