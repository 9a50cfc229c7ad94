"""Command-line options for ``ReadOptions`` and ``DetectOptions``. An absent option is ``None``."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields, replace
from subprocess import list2cmdline
from typing import Any

from engine.detection.methods import METHODS
from engine.detection.options import DetectOptions
from engine.log.options import DATE_FORMATS, DECIMAL_MARKS, DELIMITERS, LIFECYCLES, ReadOptions

_DATE_ORDER_FLAGS = ("day-first", "month-first")


def add_read_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("columns", "Recognised from the file unless named here.").add_argument
    several = "; repeat the option to join several"
    add("--case", action="append", metavar="COL", help=f"the case id{several}")
    add("--activity", action="append", metavar="COL", help=f"the activity{several}")
    add("--timestamp", action="append", metavar="COL", help="the time; twice for a date and a time of day")
    add("--no-timestamp", dest="timestamp", action="append_const", const="", help="use row order")
    add("--person", metavar="COL", help='who did the step; "" for none')
    add("--amount", metavar="COL", help='the amount of money; "" for none')
    add("--currency", metavar="COL", help='the currency of each amount; "" for none')
    add("--lifecycle-column", metavar="COL", help='where "start" and "complete" stand; "" for none')
    add("--ignore", action="append", metavar="COL", help="leave a column out; can be repeated")

    add = parser.add_argument_group("reading the file").add_argument
    add("--member", metavar="NAME", help="the file to read in a zip archive")
    add("--sheet", metavar="NAME", help="the sheet to read in a workbook")
    add("--header-row", type=int, metavar="N", help="the row of column names; 0 if there is none")
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--delimiter", metavar="MARK", help=f"{', '.join(DELIMITERS.values())} or a character")
    add("--quotes", action=BooleanOptionalAction, help="whether quotation marks enclose cells")
    add("--date-format", metavar="FORMAT", help=f"{', '.join(DATE_FORMATS)}, or a pattern like %%d.%%m.%%Y")
    for order in _DATE_ORDER_FLAGS:
        add(f"--{order}", dest="date_format", action="store_const", const=order, help=DATE_FORMATS[order])
    add("--zone", metavar="NAME", help="the time zone to show, such as Europe/London (default: the file's)")
    add("--period", nargs=2, metavar="DAY", help="the extract's first and last day (default: estimated)")
    add("--decimal", choices=DECIMAL_MARKS, metavar="MARK", help="the decimal mark in numbers: . or ,")
    add("--lifecycle", choices=LIFECYCLES, help="which of a step's events count (default: complete)")
    add("--set-aside", action="store_const", const=True, help="list unreadable rows and go on without them")
    add("--merge-names", action="store_const", const=True, help="merge names that differ in case or spacing")


def add_detect_arguments(parser: ArgumentParser) -> None:
    add, defaults = parser.add_argument_group("detection").add_argument, DetectOptions()
    add("--method", choices=METHODS, help=f"default: {defaults.method}")
    for name, value_type, text in (
        ("seed", int, "the seed of every random choice"),
        ("cutoff", float, "deviation: flag the cases that score above this"),
        ("sample_share", float, "sampling: the share of cases that a model is mined from"),
        ("cost_limit", int, "threshold, iterative: flag the variants that cost more than this"),
        ("frequent_share", float, "threshold, iterative: never flag a variant with this share of the cases"),
    ):
        default = getattr(defaults, name)
        add(format_flag(name, ...), type=value_type, metavar="N", help=f"{text} (default: {default})")
    add("--attributes", nargs="*", metavar="COL", help="deviation: judge just these columns, or none")
    add("--segment", metavar="COL", help="compare cases only with those that share this value")
    add("--coverage", type=float, metavar="N", help="the share of cases that the model covers")
    text = "treat cases cut off by the extract's start or end like any other"
    add("--flag-incomplete", dest="spare_incomplete", action="store_const", const=False, help=text)


def apply_arguments[T: (ReadOptions, DetectOptions)](options: T, arguments: Namespace) -> T:
    """Return ``options`` with the fields that were given on the command line replaced."""
    changes: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, list) else value
        for field in fields(options)
        if (value := getattr(arguments, field.name, None)) is not None
    }
    return replace(options, **changes)


def format_flag(name: str, value: Any) -> str:
    """Return the option that sets the ``ReadOptions`` field ``name``. ``...`` stands for any value."""
    flag = name.replace("_", "-")
    if value is ... or value is True:
        return f"--{flag}"
    if value is False or (name, value) == ("timestamp", ""):
        return f"--no-{flag}"
    if name == "date_format" and value in _DATE_ORDER_FLAGS:
        return f"--{value}"
    return f"--{flag} {list2cmdline([str(value)])}"
