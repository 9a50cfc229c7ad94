"""Atomic writes: a file is replaced completely or not at all."""

import errno
import os
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import SaveError

_OS_ERROR_MESSAGES = {
    errno.EACCES: "It is open in another program, such as Excel, or it or its folder is read-only. "
    "Close it, or save under another name.",
    errno.EROFS: "The drive is read-only. Save somewhere else.",
    errno.ENOSPC: "The disk is full. Free some space, or save to another drive.",
    errno.ENOENT: "The folder does not exist. Choose another one.",
    errno.EISDIR: "That is the name of a folder. Save under another name.",
}
RETRY_DELAYS = (0.05, 0.1, 0.2, 0.4, 0.8) if sys.platform == "win32" else ()
"""Seconds between attempts to replace a file. On Windows, virus scanners lock new files briefly."""


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and move that file to ``path`` if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        previous = target.stat() if target.exists() else None
        if previous and not previous.st_mode & stat.S_IWUSR:
            raise SaveError(f"{path.name} was not saved. It is read-only. Save under another name.")
        temporary_path.touch(previous.st_mode & 0o777 if previous else 0o666, exist_ok=False)
        yield temporary_path
        if previous:
            _copy_permissions(previous, temporary_path)
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        _replace_with_retries(temporary_path, target)
    except OSError as error:
        message = _OS_ERROR_MESSAGES.get(error.errno or 0, f"{error.strerror or error}.")
        raise SaveError(f"{path.name} was not saved. {message}") from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def is_same_file(first: Path, second: Path) -> bool:
    """Compare by inode or, on network drives that report inode 0 for every file, by resolved path."""
    try:
        if first.stat().st_ino and second.stat().st_ino:
            return first.samefile(second)
        return os.path.normcase(first.resolve()) == os.path.normcase(second.resolve())
    except OSError:
        return False


def _copy_permissions(previous: os.stat_result, path: Path) -> None:
    """Restore the group and the mode bits that the umask removed, where the file system supports them."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, -1, previous.st_gid)
        with suppress(OSError):
            path.chmod(stat.S_IMODE(previous.st_mode))


def _replace_with_retries(source: Path, target: Path) -> None:
    for delay in RETRY_DELAYS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(delay)
    source.replace(target)
