"""Dispatches to the window or a subcommand, and converts errors to one message and an exit code."""

import argparse
import io
import os
import sys
from importlib import import_module
from pathlib import Path

from cli import detect, verify
from cli.options import format_flag
from engine.errors import TraceAuditError
from engine.version import NAME, VERSION

COMMANDS = ("detect", "verify", "self-test")
EXIT_BAD_INPUT, EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 2, 130, 141
_OUT_OF_MEMORY = "There is not enough memory for this log. Close other programs, or extract a shorter period."


def run_cli(arguments: list[str]) -> int:
    if not arguments or (len(arguments) == 1 and _is_document(arguments[0])):
        from gui.app import run_app

        return run_app(Path(arguments[0]) if arguments else None)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    args = _build_parser().parse_args(arguments)
    try:
        if args.command == "self-test":
            return int(import_module("cli.selftest").run_self_test())
        exit_code = (detect if args.command == "detect" else verify).run_command(args)
        print(end="", flush=True)  # Raises here, not at exit, if the reader has closed the pipe.
        return exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE
    except TraceAuditError as error:
        print(error.format_message(format_flag), file=sys.stderr)
    except MemoryError:
        print(_OUT_OF_MEMORY, file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return EXIT_INTERRUPTED
    return EXIT_BAD_INPUT


def _is_document(argument: str) -> bool:
    return argument not in COMMANDS and not argument.startswith("-")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="traceaudit",
        usage="traceaudit [LOG | PROJECT]\n       traceaudit COMMAND ...",
        description="Find the cases in an event log that depart from how the process normally runs. "
        "Without a command, the window opens.",
    )
    parser.add_argument("--version", action="version", version=f"{NAME} {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="traceaudit")
    detect.add_arguments(commands.add_parser("detect", help="flag the unusual cases of a log and save them"))
    verify.add_arguments(commands.add_parser("verify", help="compare a workbook with a repeat of its run"))
    commands.add_parser("self-test", help="check this installation on the sample log")
    return parser
