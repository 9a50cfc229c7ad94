"""TraceAudit's entry point: no arguments or a file opens the window, and a subcommand runs without it."""

import gc
import os
import sys

from engine.export.diagrams import graphviz_worker

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> int:
    # A frozen build has no Python to start for Graphviz, so it starts itself.
    if sys.argv[1:2] == [graphviz_worker.FLAG]:
        return graphviz_worker.main()
    # Nothing here gains from OpenBLAS's threads, which spin as numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cli.parser import run_cli

    if sys.argv[1:2] in (["detect"], ["verify"]):
        # Collections while the libraries load and on the way out would be a sixth of a small log's run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run_cli(sys.argv[1:])
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(main())
