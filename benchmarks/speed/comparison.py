"""``traceaudit detect`` against pm4py, from file to findings."""

from pathlib import Path
from statistics import geometric_mean

from benchmarks.speed.process import ROOT, Command, build_command, print_heading, print_row, time_commands

PEER = ROOT / "benchmarks" / "peer.py"


def compare_replay(logs: list[Path], python: Path, temp_dir: Path, repeats: int, timeout: float) -> None:
    columns = ("pm4py replay, s", "To CSV, s", "Times as fast", "To workbook, s", "Times as fast")
    print_heading("Against token replay", "Log", *columns)
    ratios, timed_out = [], False
    for log in logs:
        own = [build_command(log, temp_dir / name) for name in ("findings.csv", "findings.xlsx")]
        peer, table, workbook = time_commands([[python, PEER, "replay", log], *own], repeats, timeout)
        ratios.append((peer.seconds / table.seconds, peer.seconds / workbook.seconds))
        timed_out |= peer.timed_out
        first, second = (_format_bound(ratio, peer.timed_out) for ratio in ratios[-1])
        peer_seconds = _format_bound(peer.seconds, peer.timed_out)
        print_row(log.name, peer_seconds, table.seconds, first, workbook.seconds, second)
    first, second = (_format_bound(geometric_mean(column), timed_out) for column in zip(*ratios, strict=True))
    print_row("Geometric mean", "", "", first, "", second)


def compare_alignments(logs: list[Path], python: Path, temp_dir: Path, timeout: float) -> None:
    methods = ("deviation", "threshold", "iterative")
    columns = (f"{name.title()}, s" for name in methods)
    print_heading("Against alignments", "Log", "pm4py alignments, s", *columns)
    for log in logs:
        commands: list[Command] = [[python, PEER, "alignments", log]]
        commands += [build_command(log, temp_dir / "findings.csv", "--method", name) for name in methods]
        peer, *own = time_commands(commands, 1, timeout)
        speedups = [_format_bound(peer.seconds / run.seconds, peer.timed_out) for run in own]
        cells = (f"{run.seconds:.2f} ({speedup}×)" for run, speedup in zip(own, speedups, strict=True))
        print_row(log.name, _format_bound(peer.seconds, peer.timed_out), *cells)


def _format_bound(number: float, is_lower_bound: bool) -> str:
    return f"over {number:.1f}" if is_lower_bound else f"{number:.1f}"
