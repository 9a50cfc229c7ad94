# cython: infer_types=True, annotation_typing=False
"""The incremental miner: merges traces into one model, tests traces against it, and rolls merges back."""

from collections.abc import Callable

import cython
import numpy as np

from engine.arrays import Codes, Ints, Mask
from engine.errors import TraceAuditError

if not cython.compiled:
    from engine.mining.rules_kernel import Rewriter
    from engine.mining.search_kernel import INF, PASS

MAX_REPLAY_WORK = cython.declare(cython.longlong, 4_000_000)
"""The visits allowed for replaying one trace, in addition to one scan of the model for each event."""


class Miner(Rewriter):
    """Trace ``t`` is ``codes[offsets[t]:offsets[t + 1]]``. A miner is not thread-safe.

    ``tokens`` is the initial model; ``None`` is the empty model, which no trace fits. ``heartbeat`` is called
    many times a second with ``done_count``, the number of traces that the current call has processed. If it
    raises, the miner must not be used again.
    """

    def __init__(
        self,
        tokens: Codes | None,
        repeatable: Mask,
        codes: Codes,
        offsets: Ints,
        heartbeat: Callable[[int], None],
    ) -> None:
        max_length = int(np.diff(offsets).max(initial=0))
        super().__init__(
            np.zeros(0, np.int32) if tokens is None else tokens, repeatable, max_length, heartbeat
        )
        self.first_version = INF if tokens is None else 0
        self.codes, self.offsets = codes.data, offsets.data

    def get_tokens(self) -> Codes | None:
        return None if self.first_version == INF else self.copy_tokens()

    def merge_traces(self, traces: Ints, size_limit: int = -1) -> int:
        """Merge ``traces`` until one would exceed ``size_limit``, and return the number merged."""
        with cython.nogil:
            self.done_count = 0
            while self.done_count < traces.shape[0]:
                version, size = self.version, self.size
                self.load_trace(traces[self.done_count])
                self.merge_trace()
                if size and 0 <= size_limit < self.size and self.size > size:
                    self.restore_version(version)
                    break
                self.done_count += 1
        return self.done_count

    def roll_back(self, version: int) -> None:
        self.restore_version(version)

    def check_fit(self, traces: Ints) -> Mask:
        """Return a mask of the ``traces`` that the model can produce."""
        is_fitting = cython.declare(cython.longlong[::1], np.zeros(len(traces), np.int64))
        with cython.nogil:
            for k in range(traces.shape[0]):
                self.done_count = k
                self.load_trace(traces[k])
                is_fitting[k] = self.is_fitting()
        return np.array(is_fitting, bool)

    def compute_costs(self, traces: Ints) -> Ints:
        """Return the number of vertices that each of ``traces`` would add to the model."""
        costs = cython.declare(cython.longlong[::1], np.zeros(len(traces), np.int64))
        with cython.nogil:
            version, size = self.version, self.size
            for k in range(traces.shape[0]):
                self.done_count = k
                self.load_trace(traces[k])
                self.merge_trace()
                costs[k] = self.size - size
                self.restore_version(version)
        return np.array(costs)

    def replay_trace(self, trace: int) -> list[tuple[int, int]]:
        """Return the gaps that a fitting trace passes, each with the event that its task matches, or -1.

        The first branch of an AND block precedes the second, however their events interleave.
        """
        with cython.nogil:
            self.load_trace(trace)
            self.records_path = self.records_gaps = True
            self.work_limit = self.work + MAX_REPLAY_WORK + self.event_count * self.length // 16
            cost = self.search_trace(0)
            self.records_path = self.records_gaps = False
            self.work_limit = INF
        if cost:
            raise TraceAuditError(
                f"This case, of {self.event_count:,} steps, is too long to follow through the model."
            )
        self.backtrack_path()
        moves: list[tuple[int, int]] = []
        for k in range(self.path_length - 1, -1, -1):
            record = self.path[k]
            if self.records[record] == PASS:
                moves.append((self.records[record + 2], -1))
            else:
                moves[len(moves) - 1] = (self.records[record + 2], self.records[record + 3])
        return moves

    def load_trace(self, trace: int | np.int64) -> None:
        self.event_count = self.offsets[trace + 1] - self.offsets[trace]
        for event in range(self.event_count):
            self.trace[event] = self.codes[self.offsets[trace] + event]

    def is_fitting(self) -> int:
        return self.first_version != INF and self.search_trace(0) == 0

    def merge_trace(self) -> int:
        if self.first_version == INF:
            self.version += 1
            self.first_version = self.version
            for event in range(self.event_count):
                self.new_tokens[event] = self.trace[event]
            self.insert_tasks(0, self.event_count)
        elif not self.is_fitting():
            self.rewrite_model()
        return 0

    def restore_version(self, version: int) -> None:
        self.revert_tokens(version)
        if version < self.first_version:
            self.first_version = INF
