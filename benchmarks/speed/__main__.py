"""Times every feature through the API, the command line and the window, and prints Markdown tables."""

import argparse
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.speed import calls, comparison
from benchmarks.speed.process import build_command, print_heading, print_row, time_command
from engine.detection.methods import METHODS

PARTS = ("race", "scale", "reading", "methods", "features", "window")


def generate_log(temp_dir: Path, *size: int) -> Path:
    """Generate a CSV of (events, variants) in a subprocess: a child inherits its parent's peak memory."""
    path = temp_dir / f"purchases-{size[0]}-{size[1]}.csv"
    if not path.exists():
        subprocess.run([sys.executable, "-m", "benchmarks.purchases", path, *map(str, size)], check=True)
    return path


def time_scaling(event_count: int, variant_count: int, temp_dir: Path) -> None:
    """Time the run from a generated CSV to a workbook, as the events and the variants grow tenfold."""
    print_heading("Scale", "Events", "Variants", "To workbook, s", "Peak GB")
    for size in product((event_count // 10, event_count), (variant_count // 10, variant_count)):
        run = time_command(build_command(generate_log(temp_dir, *size), temp_dir / "findings.xlsx"))
        print_row(*(f"{number:,}" for number in size), run.seconds, run.gigabytes)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, help="a directory of logs: .csv, .xes or either gzipped")
    add("--peer", type=Path, metavar="PYTHON", help="the Python of an environment with pm4py and r4pm")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--only", nargs="+", default=[""], metavar="PREFIX", help="only the logs whose names start so")
    add("--method", nargs="+", choices=METHODS, default=METHODS, help="the methods for that part")
    add("--rows", type=int, nargs="*", default=[5_000_000], help="the sizes of the logs generated to read")
    add("--align", nargs="*", default=[], metavar="LOG", help="the logs to run pm4py's alignments on")
    add("--detail", nargs="*", default=[], metavar="LOG", help="the logs for features and window")
    add("--events", type=int, default=20_000_000, help="the size of the largest generated log")
    add("--variants", type=int, default=50_000)
    add("--repeats", type=int, default=3)
    add("--limit", type=float, default=90, metavar="SECONDS", help="timeout in race, reading and methods")
    args = parser.parse_args()
    if "race" in args.parts and not args.peer:
        parser.error("--parts race needs --peer")
    logs = sorted(path for path in args.directory.iterdir() if path.suffix in (".csv", ".xes", ".gz"))
    if not (logs := [path for path in logs if path.name.startswith(tuple(args.only))]):
        parser.error(f"found no CSV or XES logs in {args.directory}")
    smallest = min(logs, key=lambda log: log.stat().st_size)
    detail = [args.directory / name for name in args.detail] or [smallest]
    with tempfile.TemporaryDirectory() as temp_name:
        temp_dir = Path(temp_name)
        if "race" in args.parts:
            comparison.compare_replay(logs, args.peer, temp_dir, args.repeats, args.limit)
            aligned = [args.directory / name for name in args.align]
            comparison.compare_alignments(aligned, args.peer, temp_dir, args.limit)
        if "scale" in args.parts:
            time_scaling(args.events, args.variants, temp_dir)
        if "reading" in args.parts:
            generated = [generate_log(temp_dir, rows, max(rows // 400, 10)) for rows in args.rows]
            calls.time_reading(generated + logs, args.limit)
        if "methods" in args.parts:
            calls.time_methods(logs, args.method, args.limit)
        if "features" in args.parts:
            # Not at the top: the engine's memory would count toward the peaks measured above.
            from benchmarks.speed import features

            features.time_readers(temp_dir)
            for log in detail:
                features.time_features(log, temp_dir)
        if "window" in args.parts:
            largest = generate_log(temp_dir, args.events, args.variants)
            subprocess.run([sys.executable, "-m", "benchmarks.window", *detail, largest], check=True)


if __name__ == "__main__":
    main()
