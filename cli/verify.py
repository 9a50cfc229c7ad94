"""``traceaudit verify``: repeat a workbook's analysis on a log and compare the findings."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("findings", type=Path, metavar="FINDINGS.xlsx")
    parser.add_argument("log", type=Path, metavar="LOG")


def run_command(arguments: Namespace) -> int:
    from engine.export.verify import verify

    verification = verify(arguments.findings, arguments.log)
    differences = (f"- {difference}" for difference in verification.differences)
    print(verification.summary_text, *differences, *verification.notes, sep="\n")
    return 0 if verification.is_same else 1
