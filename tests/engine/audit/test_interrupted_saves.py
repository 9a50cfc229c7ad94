"""A process that is ended in the middle of saving leaves a whole project with every review it reported."""

import multiprocessing
import random
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.audit.project import load_project
from tests.support.saving import CASE_COUNT, LOG, save_in_loop


def test_ending_the_process_during_saves_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    # A fork server imports pandas once, not fifty times. Windows has none.
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    context = multiprocessing.get_context(method)
    if method == "forkserver":
        context.set_forkserver_preload(["tests.support.saving"])
    generator, path = random.Random(0), tmp_path / "audit.traceaudit"
    for _ in range(50):
        reports, reporter = context.Pipe(duplex=False)
        child = context.Process(target=save_in_loop, args=(path, reporter), daemon=True)
        child.start()
        reporter.close()
        saved, seconds = reports.recv()
        time.sleep(generator.uniform(0, 3 * seconds))
        child.kill()
        child.join()
        with reports, suppress(EOFError, OSError):
            while True:
                saved, _ = reports.recv()
        notes = load_project(path).reviews.build_table(LOG, np.arange(CASE_COUNT)).note
        assert (notes != "").all()
        assert list(notes[:saved]) == [f"review {number}" for number in range(saved)]
    assert list(tmp_path.glob(".*.tmp")), "no process was ended in the middle of a write"
