"""The time, peak memory and responsiveness of reading and detection, each run in a process of its own."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import pairwise, product
from multiprocessing import get_context
from pathlib import Path

import psutil

import engine
from benchmarks.speed.process import print_heading, print_row

_POLL_SECONDS = 0.005
_COLUMNS = "Seconds", "CPU seconds", "Peak GB", "Longest stall, ms", "Longest wait for cancel, ms"


def time_reading(logs: list[Path], timeout: float) -> None:
    print_heading("Reading", "Log", "Rows", *_COLUMNS)
    for path in logs:
        _run_in_subprocess(_time_read, path, timeout)


def time_methods(logs: list[Path], methods: Iterable[str], timeout: float) -> None:
    """Time ``engine.detect`` after loading. The peak memory includes the loaded log."""
    print_heading("Methods", "Log", "Variants", "Method", "Flagged cases", *_COLUMNS)
    for path, method in product(logs, methods):
        _run_in_subprocess(_time_method, path, method, timeout)


def _run_in_subprocess(function: Callable[..., None], *arguments: object) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(function, *arguments).result()


def _time_read(path: Path, timeout: float) -> None:
    log, cells = _measure_call(partial(engine.read_log, path), timeout)
    print_row(path.name, f"{log.source.rows_read:,}" if log else "stopped", *cells)


def _time_method(path: Path, method: str, timeout: float) -> None:
    log = engine.read_log(path)
    result, cells = _measure_call(partial(engine.detect, log, method), timeout)
    flagged = f"{result.flagged.sum():,}" if result else "stopped"
    print_row(path.name, f"{len(log.variants):,}", method.capitalize(), flagged, *cells)


def _measure_call[T](call: Callable[..., T], timeout: float) -> tuple[T | None, list[float]]:
    """Return the result, or ``None`` after ``timeout``, and ``_COLUMNS``. This thread acts as the GUI's."""
    process, report_times, cpu_start = psutil.Process(), [time.perf_counter()], time.process_time()
    peak, stall = 0, 0.0

    def record_progress(done: float, stage: str) -> None:
        report_times.append(time.perf_counter())
        if report_times[-1] - report_times[0] > timeout:
            raise engine.Cancelled

    with ThreadPoolExecutor(1) as worker:
        job = worker.submit(call, progress=record_progress)
        while not job.done():
            before = time.perf_counter()
            time.sleep(_POLL_SECONDS)
            stall = max(stall, time.perf_counter() - before - _POLL_SECONDS)
            peak = max(peak, process.memory_info().rss)
    report_times.append(time.perf_counter())
    seconds, cpu_seconds = report_times[-1] - report_times[0], time.process_time() - cpu_start
    latency = max(later - earlier for earlier, later in pairwise(report_times))
    result = None if isinstance(job.exception(), engine.Cancelled) else job.result()
    return result, [seconds, cpu_seconds, peak / 1e9, round(1000 * stall), round(1000 * latency)]
