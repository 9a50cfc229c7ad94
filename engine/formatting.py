"""Text formatting shared by all layers: counts, quoted names, lists and durations."""

from collections.abc import Iterable, Sequence

SECONDS_PER_UNIT = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def format_number(number: float) -> str:
    return f"{number:,}".removesuffix(".0")


def format_count(number: float, noun: str = "case") -> str:
    """Return ``1 activity``, ``1,200 activities`` or ``1.5 days``."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") and noun[-2] not in "aeou" else f"{noun}s"
    return f"{format_number(number)} {noun if number == 1 else plural}"


def format_delay(number: float, unit: str) -> str:
    """Return ``1 day`` or ``1.5 hours``. ``unit`` is a key of ``SECONDS_PER_UNIT``."""
    return format_count(number, unit.removesuffix("s"))


def join_phrases(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Return ``A``, ``A and B`` or ``A, B and C``."""
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}" if len(phrases) > 1 else "".join(phrases)


def quote_name(name: str) -> str:
    return f"“{name}”" if name else "blank"


def format_list(names: Sequence[str], conjunction: str = "or") -> str:
    """Quote and join all ``names``. Descriptions are audit evidence, so the list is never truncated."""
    return join_phrases([quote_name(name) for name in names], conjunction)


def quote_excerpt(text: str) -> str:
    """Quote user text for a message, on one line and truncated to 60 characters."""
    line = " ".join(text[:200].split())
    return f"“{line if len(line) <= 60 else line[:59] + '…'}”"


def quote_excerpts(texts: Iterable[str], max_count: int = 12) -> str:
    """Quote the first ``max_count`` of ``texts`` and count the rest."""
    names = list(texts)
    remainder = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(map(quote_excerpt, names[:max_count])) + remainder
