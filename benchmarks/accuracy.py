"""How well the Deviation detector finds the labelled cases of benchmark logs.

python -m benchmarks.accuracy LOGS [--family NAME ...]

LOGS holds the directories ``injected`` and ``schemes``. In each, ``FAMILY-N.csv.gz`` is a log, and
``FAMILY-N.labels.csv`` lists its deviating cases in the columns ``case_id`` and ``kind``.
"""

import argparse
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

import engine
from benchmarks.speed.process import print_heading, print_row
from engine.arrays import Floats, Mask
from engine.detection.deviation import DeviationKind
from engine.detection.scorers.combined import run_scorers
from engine.progress import no_progress

GAMA_F1 = {
    "p2p": 0.974,
    "small": 0.981,
    "medium": 0.903,
    "gigantic": 0.833,
    "receipt": 0.778,
    "sepsis": 0.573,
    "declarations": 0.727,
}
"""Published F1 at the best threshold: Guan, Cao, Gu and Qian, Information Systems 124 (2024)."""
KINDS = {
    "skip": DeviationKind.MISSING,
    "insert": DeviationKind.UNEXPECTED,
    "rework": DeviationKind.REPEATED,
    "early": DeviationKind.ORDER,
    "late": DeviationKind.ORDER,
    "attribute": DeviationKind.VALUE,
}
MIN_RECURRING_CASES = 8
"""A label in ``schemes`` ends in ``-xN``, where N is the number of cases with that deviation."""


def compute_f1(flagged: Mask, is_deviating: Mask) -> float:
    return float(2 * (flagged & is_deviating).sum() / max(flagged.sum() + is_deviating.sum(), 1))


def compute_best_f1(scores: Floats, is_deviating: Mask) -> float:
    """Return the maximum F1 over all thresholds. Cases with equal scores are flagged together."""
    order = np.argsort(-scores, kind="stable")
    values = 2 * np.cumsum(is_deviating[order]) / (np.arange(1, len(scores) + 1) + is_deviating.sum())
    return float(values[np.diff(scores[order], append=-np.inf) != 0].max())


def measure_log(path: Path) -> dict[str, float]:
    log = engine.read_log(path)
    table = pd.read_csv(path.with_name(path.name.replace(".csv.gz", ".labels.csv")), dtype=str)
    labels = table.set_index("case_id").kind.reindex(log.case_ids).fillna("")
    is_deviating, output = (labels != "").to_numpy(), run_scorers(log, engine.DetectOptions(), no_progress)
    metrics = {
        "F1, best threshold": compute_best_f1(output.scores, is_deviating),
        "F1, own flags": compute_f1(output.flagged, is_deviating),
    }
    if path.parent.name == "injected":
        true_positives = np.flatnonzero(output.flagged & is_deviating).tolist()
        kinds = [next((edit.kind for edit in output.get_edits(case)), None) for case in true_positives]
        cleaned = run_scorers(log.keep_cases(~is_deviating), engine.DetectOptions(), no_progress)
        metrics["Right kind of reason"] = np.mean(labels.iloc[true_positives].map(KINDS) == kinds)
        metrics["Flagged once cleaned"] = cleaned.flagged.mean()
    else:
        size = labels.str.extract(r"-x(\d+)$")[0].astype(float).to_numpy()
        metrics["Found, single"] = output.flagged[size == 1].mean()
        metrics["Found, recurring"] = output.flagged[size >= MIN_RECURRING_CASES].mean()
    return metrics


def _get_family(path: Path) -> str:
    return path.name.rpartition("-")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="The Deviation detector's accuracy on labelled logs.")
    parser.add_argument("logs", type=Path, help="the directory that holds injected/ and schemes/")
    parser.add_argument("--family", nargs="+", help="only these families")
    args = parser.parse_args()
    paths = [path for name in ("injected", "schemes") for path in sorted(args.logs.glob(f"{name}/*.csv.gz"))]
    paths = [path for path in paths if not args.family or _get_family(path) in args.family]
    if not paths:
        parser.error(f"found no logs in {args.logs / 'injected'} or {args.logs / 'schemes'}")
    for directory, group in groupby(paths, lambda path: path.parent.name):
        table = pd.DataFrame({path: measure_log(path) for path in group}).T.groupby(_get_family).mean()
        if directory == "injected":
            table.insert(0, "GAMA's F1", pd.Series(GAMA_F1))
        print_heading(directory.capitalize(), "Family", *table.columns)
        for family, row in table.iterrows():
            print_row(family, *(format(value, ".3f" if "F1" in key else ".2%") for key, value in row.items()))


if __name__ == "__main__":
    main()
