"""Mirrors unsaved work to a recovery file that survives a crash."""

import secrets
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile

from engine.audit.project import SUFFIX, Project, save_project
from gui.settings import get_data_directory


class RecoveryFile:
    """The recovery file of one window. Its lock file shows other windows that the owner is alive."""

    def __init__(self) -> None:
        self.path = get_data_directory() / "recovery" / f"{secrets.token_hex(8)}{SUFFIX}"
        self._lock = _make_lock(self.path)
        # A single thread keeps the writes in order.
        self._writer = ThreadPoolExecutor(1)
        self._pending_write: Future[None] | None = None

    def submit_write(self, project: Project | None) -> Future[None]:
        """Write ``project`` in the background, or delete the file if it is ``None``."""
        if self._pending_write is not None:
            self._pending_write.cancel()
        self._pending_write = self._writer.submit(self._write_file, project)
        return self._pending_write

    def iter_orphans(self) -> Iterator[Path]:
        """Yield the files whose owner has exited, newest first, each locked until the next is requested."""
        for path in sorted(self.path.parent.glob(f"*{SUFFIX}"), key=get_mtime, reverse=True):
            lock = _make_lock(path)
            if lock.tryLock(0):
                try:
                    yield path
                finally:
                    lock.unlock()

    def _write_file(self, project: Project | None) -> None:
        if project is None:
            with suppress(OSError):
                self.path.unlink()
            self._lock.unlock()
            return
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        save_project(project, self.path)


def _make_lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # A lock is stale only when its process has exited, regardless of its age.
    lock.setStaleLockTime(0)
    return lock


def get_mtime(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
