"""Number parsing. The decimal mark is inferred once for a whole column."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Mask
from engine.errors import SettingsError, SuggestedFix
from engine.log.currencies import CURRENCY_PATTERN
from engine.log.importing.raw_table import ERROR_VALUE
from engine.log.options import DECIMAL_MARKS

_DECORATION = rf"{CURRENCY_PATTERN}|[\s\p{{Zs}}'’]"
BLANK_NUMBER = r"(?i)^(?:|-+|–|nan|n/?a|#[a-z/0]+[!?]?|null|none|\\N)$"
_UNFORMATTED = r"^-?(?:\d+\.?\d*|\.\d+)$"


class ParsedNumbers(NamedTuple):
    values: Floats
    """NaN for a blank or invalid text."""
    is_invalid: Mask
    currencies: pa.Array | None = None
    """The currency written in each text, or null. ``None`` if no text has one."""


def parse_numbers(texts: pa.Array, column: str, decimal: str | None = None) -> ParsedNumbers:
    """Parse the values of ``column``. ``decimal`` applies only if both decimal marks fit all values."""
    if pc.all(pc.match_substring_regex(texts, _UNFORMATTED)).as_py() and not _may_be_grouped(texts):
        return ParsedNumbers(np.asarray(pc.cast(texts, pa.float64())), np.zeros(len(texts), bool))
    # NFKC turns full-width digits and narrow spaces into ASCII.
    normalized = pc.utf8_normalize(texts, "NFKC")
    without_errors = pc.if_else(pc.starts_with(normalized, "#"), None, normalized)  # #VALEUR! contains EUR
    currencies = pc.struct_field(pc.extract_regex(without_errors, f"(?P<name>{CURRENCY_PATTERN})"), 0)
    digits = pc.replace_substring(pc.replace_substring_regex(normalized, _DECORATION, ""), "−", "-")
    # Dashes after the decimal mark stand for zero cents, as in 25.000,- or 25'000.-- or the Swedish 250:-.
    digits = pc.replace_substring_regex(digits, r"(\d[.,])[-–—=]{1,2}(\)?)$", r"\100\2")
    digits = pc.replace_substring_regex(digits, r"(\d):[-–]$", r"\1")
    # Ledgers write a negative amount in brackets, and SAP puts its sign last.
    digits = pc.replace_substring_regex(digits, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    readings = {".": _parse_digits(digits, ".", ","), ",": _parse_digits(digits, ",", ".")}
    failure_counts = {mark: int(np.isnan(values).sum()) for mark, values in readings.items()}
    mark = min(failure_counts, key=failure_counts.__getitem__)
    if failure_counts["."] == failure_counts[","]:
        is_ambiguous = np.abs(readings["."] - readings[","]) > 0
        if is_ambiguous.any() and decimal is None:
            raise SettingsError(
                f"In the column “{column}”, the mark in “{texts[int(is_ambiguous.argmax())]}” could be a "
                "decimal mark or set off thousands. Choose the decimal mark in the import settings.",
                [SuggestedFix(label, {"decimal": mark}) for mark, label in DECIMAL_MARKS.items()],
            )
        mark = decimal or mark
    is_invalid = np.isnan(readings[mark]) & ~np.asarray(pc.match_substring_regex(digits, BLANK_NUMBER))
    is_invalid[is_invalid] = pc.invert(pc.match_substring_regex(texts.filter(is_invalid), ERROR_VALUE))
    has_currency = currencies.null_count < len(texts)
    return ParsedNumbers(readings[mark], is_invalid, currencies if has_currency else None)


def _may_be_grouped(texts: pa.Array) -> bool:
    """Return whether there are points, and each of them could be a thousands separator."""
    with_point = texts.filter(pc.match_substring(texts, "."))
    return bool(pc.all(pc.match_substring_regex(with_point, r"^-?[1-9]\d{0,2}\.\d{3}$")).as_py())


def _parse_digits(texts: pa.Array, decimal: str, thousands: str) -> Floats:
    # Indian grouping has groups of two: 12,34,567.
    integer = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"
    pattern = rf"^[-+]?(?:(?:{integer})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d{{1,2}})?$"
    matching = pc.if_else(pc.match_substring_regex(texts, pattern), texts, None)
    ungrouped = pc.replace_substring(pc.replace_substring(matching, thousands, ""), decimal, ".")
    return np.asarray(pc.cast(ungrouped, pa.float64()))
