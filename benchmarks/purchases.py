"""Generates a purchase-to-pay CSV of any size: ``python -m benchmarks.purchases FILE EVENTS VARIANTS``."""

import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.arrays import compute_offsets, concatenate_ranges

CHANGES = [f"Change {field}" for field in ("price", "quantity", "delivery date", "currency", "storage place")]
TEAM_SIZE = 25
BATCH_ROWS = 1_000_000


def _generate_trace(rng: random.Random) -> tuple[str, ...]:
    def draw_run(options: list[str], probability: float) -> list[str]:
        return [rng.choice(options), *draw_run(options, probability)] if rng.random() < probability else []

    trace = [*draw_run(["Create requisition"], 0.3)[:1], "Create order", *draw_run(CHANGES, 0.35)]
    trace += ["Approve order", "Send order", *draw_run(["Receive confirmation", "Send reminder"], 0.3)]
    arrivals = ["Receive goods", "Receive invoice", *draw_run(["Receive goods", "Receive invoice"], 0.3)]
    trace += [*rng.sample(arrivals, len(arrivals)), "Match invoice"]
    trace += ["Block invoice", *draw_run(CHANGES[:2], 0.4), "Release invoice"] * (rng.random() < 0.15)
    trace += ["Approve invoice", "Pay"]
    if rng.random() < 0.005:
        activity = trace.pop(index := rng.randrange(len(trace)))
        for target in rng.choice([[], [index, index], [rng.randrange(len(trace))]]):
            trace.insert(target, activity)
    return tuple(trace)


def generate_csv(path: Path, event_count: int, variant_count: int, seed: int = 0) -> None:
    """Write about ``event_count`` rows in time order, with exactly ``variant_count`` variants."""
    rng, trace_counts = random.Random(seed), Counter[tuple[str, ...]]()
    while len(trace_counts) < variant_count:
        trace_counts[_generate_trace(rng)] += 1
    activities, variant_codes = np.unique_inverse([activity for trace in trace_counts for activity in trace])
    sizes, weights = np.array(list(map(len, trace_counts))), np.array(list(trace_counts.values())) - 0.9
    probabilities, generator = weights / weights.sum(), np.random.default_rng(seed)
    extra_count = max(round((event_count - sizes.sum()) / (probabilities @ sizes)), 0)
    extra_cases = generator.choice(variant_count, extra_count, p=probabilities)
    variant_of_case = generator.permutation(np.concatenate([np.arange(variant_count), extra_cases]))
    case_count, lengths = len(variant_of_case), sizes[variant_of_case]
    starts_in_variants = compute_offsets(sizes)[variant_of_case]
    codes = variant_codes.astype(np.int32)[concatenate_ranges(starts_in_variants, lengths)]
    case = np.repeat(np.arange(case_count, dtype=np.int32), lengths)
    elapsed = np.cumsum(generator.integers(60, 3 * 86_400, len(codes)))
    starts = np.linspace(0, 365 * 86_400, case_count, dtype=np.int64) - elapsed[compute_offsets(lengths)[:-1]]
    times = np.datetime64("2025-01-01", "s") + (elapsed + starts[case]).astype("timedelta64[s]")
    users = (codes // 2 * TEAM_SIZE + generator.integers(TEAM_SIZE, size=len(codes))).astype(np.int32)

    def format_labels(prefix: str, values: np.ndarray) -> pa.Array:
        return pa.array([f"{prefix} {number:04}" for number in range(values.max() + 1)]).take(values)

    by_case = {
        "Department": format_labels("Department", generator.integers(12, size=case_count)),
        "Supplier": format_labels("Supplier", generator.integers(5000, size=case_count)),
        "Amount": pa.array(generator.lognormal(8, 1.2, case_count).round(2)),
    }
    ids, order = pa.array(4_500_000_000 + np.arange(case_count)), np.argsort(times, kind="stable")
    with path.open("wb") as file:
        for start in range(0, len(order), BATCH_ROWS):
            rows = order[start : start + BATCH_ROWS]
            columns = {
                "Case ID": ids.take(case[rows]),
                "Activity": pa.array(activities).take(codes[rows]),
                "Timestamp": times[rows],
                "User": format_labels("User", users[rows]),
            } | {name: values.take(case[rows]) for name, values in by_case.items()}
            options = pyarrow.csv.WriteOptions(include_header=start == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns), file, options)


if __name__ == "__main__":
    generate_csv(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
