"""Counts a log's deviating cases with pm4py. Run by the Python of pm4py's own environment.

Usage: ``python peer.py replay|alignments LOG``. pm4py is AGPL, so TraceAudit itself never imports it.
"""

import sys

import pandas as pd
import pm4py

NOISE_THRESHOLD = 0.2


def count_deviating_cases(method: str, path: str) -> int:
    if path.endswith(".csv"):
        log = pd.read_csv(path)
        log["time:timestamp"] = pd.to_datetime(log["time:timestamp"], utc=True, format="ISO8601")
    else:
        log = pm4py.read_xes(path, variant="r4pm")
    net = pm4py.discover_petri_net_inductive(log, noise_threshold=NOISE_THRESHOLD)
    if method == "replay":
        return sum(
            not case["trace_is_fit"] for case in pm4py.conformance_diagnostics_token_based_replay(log, *net)
        )
    return sum(case["fitness"] < 1 for case in pm4py.conformance_diagnostics_alignments(log, *net))


if __name__ == "__main__":
    print(count_deviating_cases(*sys.argv[1:]))
