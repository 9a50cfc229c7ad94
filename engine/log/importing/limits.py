"""The documented input limits, and checks of available memory."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from engine.errors import LogError

MEGABYTE = 1 << 20
MAX_ROWS = 200_000_000
MAX_COLUMNS = 2_000
MAX_XML_DEPTH = 100
MAX_ROW_BYTES = 4 * MEGABYTE
"""In bytes. It also limits an XES tag, and is the block size for reading."""
MAX_WORKBOOK_BYTES = 4096 * MEGABYTE
MAX_COMPRESSION_RATIO = 500
"""Real logs stay below 100."""

_RESERVED_BYTES = 150 * MEGABYTE
_CGROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
"""By controller (cgroup v2, then v1): the limit's file, and the usage's key in memory.stat."""


def check_columns(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise LogError(f"It has more than {MAX_COLUMNS:,} columns, which is the limit. Export fewer.")


def check_size(row_count: int, column_count: int) -> None:
    check_columns(column_count)
    if row_count > MAX_ROWS:
        raise LogError(f"It has more than {MAX_ROWS:,} rows, which is the limit. Export a shorter period.")
    # Sorting the events and encoding each cell need this much more memory.
    check_memory(row_count * (50 + 4 * column_count))


def check_compression_ratio(packed_size: int, unpacked_size: int) -> None:
    if unpacked_size > max(256 * MEGABYTE, MAX_COMPRESSION_RATIO * packed_size):
        raise LogError(
            f"It unpacks to more than {MAX_COMPRESSION_RATIO} times its size, which is the limit. "
            "If it is a real log, unpack it first."
        )


def check_workbook_size(packed_size: int, part_sizes: list[int]) -> None:
    if sum(part_sizes) > MAX_WORKBOOK_BYTES:
        raise LogError(
            f"The workbook unpacks to more than {MAX_WORKBOOK_BYTES // MEGABYTE:,} MB, which is the "
            "limit. Export the log as CSV."
        )
    check_compression_ratio(packed_size, sum(part_sizes))
    check_memory(3 * max(part_sizes))


def check_memory(required_bytes: int) -> None:
    """Raise ``MemoryError`` before an allocation of ``required_bytes`` gets the process killed."""
    if required_bytes + _RESERVED_BYTES > get_available_memory():
        raise MemoryError


def get_available_memory() -> int:
    """Return the bytes that this process can allocate under the tightest limit."""
    try:
        headroom = [psutil.virtual_memory().available]
    except OSError:  # /proc is not mounted
        return sys.maxsize
    if sys.platform == "linux":
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            headroom.append(limit - process.memory_info().vms)
        headroom += _read_cgroup_headroom()
    return min(headroom)


def _read_cgroup_headroom() -> list[int]:
    headroom = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text("utf-8").splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _CGROUP_FILES:
                limit_file, key = _CGROUP_FILES[controller]
                for level in (Path(group), *Path(group).parents):
                    directory = Path("/sys/fs/cgroup", controller, *level.parts[1:])
                    # An unlimited cgroup has no limit file, or "max" in it.
                    with suppress(OSError, ValueError):
                        limit = int((directory / limit_file).read_text("ascii"))
                        fields = (directory / "memory.stat").read_text("ascii").split()
                        headroom.append(limit - int(fields[fields.index(key) + 1]))
    return headroom


def create_damaged_error(file_kind: str) -> LogError:
    return LogError(f"This {file_kind} is cut off or damaged. Export or copy it again.")
