"""Running Graphviz in a child process that is killed on cancellation."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count
from subprocess import PIPE
from typing import Any, Self

from engine.errors import TraceAuditError
from engine.export.diagrams import graphviz_worker
from engine.progress import Progress

MAX_NODES = 2000


class LayoutError(TraceAuditError):
    """A diagram could not be drawn."""


class GraphvizProcess:
    """A child process that serves the requests of one ``with`` block."""

    def __enter__(self) -> Self:
        self._process = _start_process()
        # Threads serve the pipes, because pipe I/O has no timeout on Windows.
        self._pool = ThreadPoolExecutor(2)
        assert self._process.stderr
        self._stderr = self._pool.submit(self._process.stderr.read)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._pool.shutdown()
        # Closing the pipes fails if part of a request is still buffered.
        with suppress(OSError):
            self._process.__exit__(None, None, None)

    def run_dot(self, request: dict[str, Any], progress: Progress) -> bytes:
        """Return Graphviz's output for ``request``, which has the keys that ``graphviz_worker`` reads."""
        if (node_count := len(request["nodes"])) > MAX_NODES:
            message = f"The diagram has {node_count:,} parts, and at most {MAX_NODES:,} can be drawn."
            raise LayoutError(f"{message} Show less of it.")
        response = self._pool.submit(self._send_request, json.dumps(request).encode("ascii"))
        for poll_count in count():
            progress(poll_count / (poll_count + 20), "Laying out the diagram")
            if wait([response], timeout=0.1).done:
                break
        if output := response.result():
            return output
        exit_code, stderr = self._process.wait(), self._stderr.result()
        error = LayoutError(
            f"The diagram was not laid out in {graphviz_worker.TIMEOUT_SECONDS} seconds. Show less of it."
            if b"Timeout" in stderr
            else f"Graphviz, which lays out diagrams, stopped with code {exit_code}."
        )
        error.add_note(stderr.decode("utf-8", "replace"))
        raise error

    def _send_request(self, request: bytes) -> bytes:
        """Return the response, or no bytes if the process has exited."""
        source, target = self._process.stdout, self._process.stdin
        assert source and target
        try:
            target.write(request + b"\n")
            target.flush()
        except OSError:
            return b""
        size = int.from_bytes(source.read(graphviz_worker.SIZE_BYTES))
        output = source.read(size)
        return output if len(output) == size else b""


def _start_process() -> subprocess.Popen[bytes]:
    # Not multiprocessing, which would run the caller's script again unless it guards its main code.
    script = [] if getattr(sys, "frozen", False) else ["-P", graphviz_worker.__file__]
    command = [sys.executable, *script, graphviz_worker.FLAG, str(os.getpid())]
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, creationflags=flags)
    except OSError as error:
        raise LayoutError(f"The program that lays out diagrams did not start: {error.strerror}.") from error
