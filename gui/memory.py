"""Garbage collection on the GUI thread, and returning freed memory to the operating system."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

_COLLECTION_INTERVAL_MS = 500
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MALLOC_THRESHOLD_BYTES = 4 << 20


def configure_memory(parent: QObject) -> None:
    """Call once, before any worker thread starts."""
    # Automatic collection runs in any thread, and deleting a widget in a worker crashes Qt.
    gc.disable()
    timer = QTimer(parent, interval=_COLLECTION_INTERVAL_MS)
    timer.timeout.connect(_collect_if_due)
    timer.start()
    if sys.platform == "linux":
        # By default glibc raises both thresholds as arrays are freed, and later ones fragment its heaps.
        for parameter in (_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, _MALLOC_THRESHOLD_BYTES)


def _collect_if_due() -> None:
    is_due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if is_due[0]:
        gc.collect(2 if is_due[2] else 1 if is_due[1] else 0)


def release_memory() -> None:
    """Run a full collection and unmap the free pages that Arrow and glibc retain."""
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
