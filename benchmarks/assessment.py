"""The assessment of Bezerra and Wainer (2008), section 5: ACC, TPR and FPR on 780 synthetic logs.

python -m benchmarks.assessment [--method M ...] [--models 130] [--tasks 5 12] [--seed 0] [--plot roc.png]
"""

import argparse
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

import engine
from benchmarks.assessment_logs import TASK_RANGE, AssessmentLog, generate_assessment_logs
from engine.detection.methods import METHODS

SCENARIOS = {"single": (False,), "double": (True,), "all": (False, True)}


class AssessmentResult(NamedTuple):
    """The result of one method on one log. As in the paper, counts are of distinct traces."""

    anomalous: int
    true_positives: int
    normal: int
    false_positives: int
    seconds: float
    is_double: bool


def assess_log(log: AssessmentLog, method: str, seed: int) -> AssessmentResult:
    events = engine.EventLog.from_traces(log.traces)
    start = perf_counter()
    result = engine.detect(events, method, seed=seed)
    seconds = perf_counter() - start
    flagged = {log.traces[case] for case in np.flatnonzero(result.flagged)}
    normal = set(log.traces) - log.anomalies
    counts = len(log.anomalies), len(flagged - normal), len(normal), len(flagged & normal)
    return AssessmentResult(*counts, seconds, log.is_double)


def compute_rates(results: list[AssessmentResult], scenario: str) -> tuple[float, float, float]:
    """Return ACC, TPR and FPR over all the traces of the logs of ``scenario``."""
    counts = [result[:4] for result in results if result.is_double in SCENARIOS[scenario]]
    anomalous, tp, normal, fp = np.sum(counts, axis=0)
    return (tp + normal - fp) / (anomalous + normal), tp / anomalous, fp / normal


def plot_roc(results: dict[str, list[AssessmentResult]], path: Path) -> None:
    """Save a ROC graph for each scenario, with a point for each method."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for axes, scenario in zip(figure.subplots(1, len(SCENARIOS)), SCENARIOS, strict=True):
        axes.plot([0, 100], [0, 100], color="grey", linestyle=":")
        for (method, method_results), marker in zip(results.items(), "osD^", strict=False):
            _, tpr, fpr = compute_rates(method_results, scenario)
            axes.plot(100 * fpr, 100 * tpr, marker, label=method.capitalize(), clip_on=False)
        axes.set(xlim=(0, 100), ylim=(0, 100), xlabel="FPR (%)", ylabel="TPR (%)")
        axes.set_title(f"{scenario.capitalize()} anomalous traces", pad=12)
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description="The paper's assessment on synthetic logs.")
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--models", type=int, default=130, help="random models, with six logs each")
    parser.add_argument("--tasks", type=int, nargs=2, default=TASK_RANGE, help="a model's min and max tasks")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, default=Path("build/roc.png"), help="the ROC image")
    args = parser.parse_args()
    if args.models < 1:
        parser.error("--models must be at least 1")
    if not 5 <= args.tasks[0] <= args.tasks[1] <= 25:
        parser.error("--tasks takes two ascending numbers from 5 to 25")

    logs = list(generate_assessment_logs(args.models, args.seed, tuple(args.tasks)))
    results: dict[str, list[AssessmentResult]] = {}
    print("| Method | Logs | ACC | TPR | FPR | ms a log |\n|---|---|---|---|---|---|")
    for method in dict.fromkeys(args.method):
        results[method] = [assess_log(log, method, args.seed + n) for n, log in enumerate(logs)]
        for scenario, kinds in SCENARIOS.items():
            rates = " | ".join(f"{rate:.1%}" for rate in compute_rates(results[method], scenario))
            milliseconds = 1000 * np.mean([r.seconds for r in results[method] if r.is_double in kinds])
            print(f"| {method.capitalize()} | {scenario} | {rates} | {milliseconds:.1f} |", flush=True)
    try:
        args.plot.parent.mkdir(parents=True, exist_ok=True)
        plot_roc(results, args.plot)
        print(f"\nROC graphs: {args.plot}")
    except ModuleNotFoundError:
        print("\nInstall matplotlib (the 'bench' extra) to draw the ROC graphs.")


if __name__ == "__main__":
    main()
