"""The child process of the test that interrupts saves."""

import time
from dataclasses import replace

import numpy as np

from engine.audit.plan import Plan
from engine.audit.project import Project, load_project, save_project
from engine.audit.reviews import Reviews
from engine.log.event_log import EventLog
from engine.log.options import ReadOptions
from tests.support.audit import NOON

CASE_COUNT = 5_000
LOG = EventLog.from_traces(["ab"] * CASE_COUNT)


def save_in_loop(path, reporter):
    """Review one more case, save, and only then report how many are saved and how long that took."""
    if path.exists():
        project = load_project(path)
    else:
        reviews = Reviews().mark_cases(LOG, np.arange(CASE_COUNT), "open", "to do", "", NOON)
        project = Project(path.with_name("log.csv"), "", ReadOptions(), Plan(), reviews)
    done = int((project.reviews.build_table(LOG, np.arange(CASE_COUNT)).status == "finding").sum())
    for case in range(done, CASE_COUNT):
        started = time.perf_counter()
        reviews = project.reviews.mark_cases(LOG, np.array([case]), "finding", f"review {case}", "", NOON)
        project = replace(project, reviews=reviews)
        save_project(project, path)
        reporter.send((case + 1, time.perf_counter() - started))
