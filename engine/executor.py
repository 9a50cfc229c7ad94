"""The thread pool for long library calls: it uses two cores, and the caller can always cancel."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self

import pyarrow as pa

from engine.progress import Progress

_THREAD_COUNT = 2
_MAX_PENDING_TASKS = 3
_POLL_SECONDS = 0.1


class Executor:
    """Waiting for a task calls ``progress``, which is where cancellation takes effect."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._pool = ThreadPoolExecutor(_THREAD_COUNT, "engine")
        self._done, self._stage = 0.0, "Opening the file"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # A running task cannot be interrupted; it ends by itself and its result is dropped.
        self._pool.shutdown(wait=False, cancel_futures=True)

    def report_progress(self, done: float, stage: str) -> None:
        if stage != self._stage:
            # pyarrow keeps freed memory for itself, and the next stage may allocate through numpy.
            self.run_task(pa.default_memory_pool().release_unused)
        self._done, self._stage = done, stage
        self._progress(done, stage)

    def submit_task[T](self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        try:
            return self._pool.submit(task, *arguments)
        except RuntimeError as error:  # A thread's stack could not be allocated.
            raise MemoryError from error

    def wait_for[T](self, future: Future[T]) -> T:
        self._progress(self._done, self._stage)
        while not wait([future], _POLL_SECONDS).done:
            self._progress(self._done, self._stage)
        return future.result()

    def run_task[T](self, task: Callable[..., T], *arguments: Any) -> T:
        return self.wait_for(self.submit_task(task, *arguments))

    def map_tasks[T](self, task: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """Yield the results in the order of ``items``, with a bounded number of pending tasks."""
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(self.submit_task(task, item))
            self._progress(self._done, self._stage)
            if len(pending) > _MAX_PENDING_TASKS:
                yield self.wait_for(pending.popleft())
        while pending:
            yield self.wait_for(pending.popleft())
