"""Times whole processes, start-up included."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Timer
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
TRACEAUDIT = [sys.executable, ROOT / "main.py"]
MAX_REPEAT_SECONDS = 30

Command = list[str | Path]


class Timing(NamedTuple):
    seconds: float
    gigabytes: float
    timed_out: bool
    """The process was killed at the timeout, so ``seconds`` is a lower bound."""


def time_command(command: Command, timeout: float = 3600) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        watchdog = Timer(timeout, os.kill, (process.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
    seconds = time.perf_counter() - start
    if status and seconds < timeout:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, bool(status))


def time_commands(commands: list[Command], repeats: int, timeout: float) -> list[Timing]:
    """Return each command's median timing. One that takes ``MAX_REPEAT_SECONDS`` or more runs only once."""
    all_timings = [[time_command(command, timeout)] for command in commands]
    for _ in range(repeats - 1):
        for command, timings in zip(commands, all_timings, strict=True):
            if timings[0].seconds < MAX_REPEAT_SECONDS:
                timings.append(time_command(command, timeout))
    return [sorted(timings)[len(timings) // 2] for timings in all_timings]


def build_command(log: Path, output: Path, *options: str) -> Command:
    return [*TRACEAUDIT, "detect", log, "--out", output, *options]


def print_heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
