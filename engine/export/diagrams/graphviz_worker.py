"""The child process that runs Graphviz: JSON lines on stdin, rendered graphs on stdout.

Graphviz holds the GIL and cannot be interrupted, and its libraries clash with Qt's on X11, so no other
process loads it. This file also runs as a script, and so imports nothing from the engine.
"""

import faulthandler
import json
import os
import sys
from typing import Any

FLAG = "--graphviz-child"
"""The first argument; the parent's process id is the second."""

TIMEOUT_SECONDS = 60
"""The process exits if one request takes longer."""

SIZE_BYTES = 8
"""The width of the length prefix of each response."""

_PR_SET_PDEATHSIG = 1
_SYNCHRONIZE = 0x100000
_INFINITE = 0xFFFFFFFF


def main() -> int:
    _exit_with_parent(int(sys.argv[2]))
    import pygraphviz

    with open(0, "rb", closefd=False) as source, open(1, "wb", closefd=False) as target:
        for line in source:
            faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True, file=2)
            request = json.loads(line)
            graph = pygraphviz.AGraph(directed=True, strict=False, **request["graph"])
            output = _render_graph(graph, request)
            faulthandler.cancel_dump_traceback_later()
            if not output:
                return 1
            target.write(len(output).to_bytes(SIZE_BYTES) + output)
            target.flush()
    return 0


def _render_graph(graph: Any, request: dict[str, Any]) -> bytes:
    graph.node_attr.update(request["node"])
    graph.edge_attr.update(request["edge"])
    for index, attributes in enumerate(request["nodes"]):
        graph.add_node(index, **attributes)
    for tail, head, attributes in request["edges"]:
        graph.add_edge(tail, head, **attributes)
    for index, members in enumerate(request.get("clusters", ())):
        graph.add_subgraph(map(str, members), name=f"cluster{index}", peripheries=0, label="")
    return bytes(graph.draw(format=request["format"], prog="dot") or b"")


def _exit_with_parent(parent_pid: int) -> None:
    """Have the OS end this process with ``parent_pid``: no thread runs while Graphviz holds the GIL."""
    import ctypes
    import signal

    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = ctypes.c_void_p
        process = ctypes.c_void_p(kernel.OpenProcess(_SYNCHRONIZE, False, parent_pid))
        if process:
            handle, timeout = ctypes.byref(ctypes.c_void_p()), ctypes.c_ulong(_INFINITE)
            kernel.RegisterWaitForSingleObject(handle, process, kernel.ExitProcess, None, timeout, 0)
    elif sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.kill(parent_pid, 0)  # Sends no signal, but raises if the parent exited before prctl.


if __name__ == "__main__":
    sys.exit(main())
