"""Detection of the column that holds each amount's currency."""

import re
from collections.abc import Mapping

from engine.log.currencies import CURRENCY_CODES, UNAMBIGUOUS_CODES, normalize_currency
from engine.log.importing.column_names import ROLE_COLUMN_NAMES, normalize_name
from engine.log.schema import AttributeColumn, ColumnType

_MAX_CURRENCY_COUNT = 300
_CURRENCY_WORD = "(?:(?<!con)currency|wahrung|waehrung|devise|moneda|moeda|valuta|waluta|cr?cy|waers)"
_SYMBOL_OR_NAME = re.compile(
    r"[A-Z]{0,2}[$¢-¥₠-₿]|KR|.*\b(DOLLAR|POUND|FRANC|YEN|YUAN|PESO|RUPEE|KRON[AE])S?"
)
_FLAG = re.compile(r"[YNXJ]|YES|NO|JA|NEIN|OUI|NON|S[IÍ]|TRUE|FALSE|WAHR|FALSCH|[01]")
_CURRENCY_KINDS = {
    "group": re.compile(rf"(group|report\w*|konzern) ?(cur|{_CURRENCY_WORD})"),
    "local": re.compile(
        r"local|dmbtr|hwaer|\blc\b|functional|(base|company( code)?|home|haus) ?(cur|ccy|w[aä])"
    ),
}


def find_currency_column(attributes: Mapping[str, AttributeColumn], amount: str) -> str | None:
    """Return the currency column nearest to ``amount``, preferring one of the same kind."""
    if not UNAMBIGUOUS_CODES.isdisjoint(map(normalize_currency, _split_words(amount))):
        return None  # The name states the currency, as in "Amount (EUR)".
    names, kind = list(attributes), _get_currency_kind(amount)
    candidates = [name for name in names if _holds_currencies(name, attributes[name])]
    same_kind = [name for name in candidates if _get_currency_kind(name) == kind]
    return min(
        same_kind if same_kind or kind != "document" else candidates,
        key=lambda name: abs(names.index(name) - names.index(amount) - 0.25),
        default=None,
    )


def _split_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+\$?|[€£]", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))


def _get_currency_kind(name: str) -> str:
    words = " ".join(_split_words(name)).casefold()
    return next((kind for kind, pattern in _CURRENCY_KINDS.items() if pattern.search(words)), "document")


def _holds_currencies(name: str, column: AttributeColumn) -> bool:
    if column.schema.type is not ColumnType.CATEGORY or len(column.categories) > _MAX_CURRENCY_COUNT:
        return False
    name, values = normalize_name(name), set(map(normalize_currency, column.categories)) - {""}
    currencies = {text for text in values if text in CURRENCY_CODES or _SYMBOL_OR_NAME.fullmatch(text)}
    if currencies and re.search(_CURRENCY_WORD, name):
        return True
    if name in ROLE_COLUMN_NAMES["currency"] or re.search(f"{_CURRENCY_WORD}(code|key|id|name)?$", name):
        # Numeric or unknown codes count, but flags and amounts do not.
        is_amount = re.search("amount|amt|value|price|betrag|wert", name)
        return not is_amount and not all(map(_FLAG.fullmatch, values))
    is_conclusive = not currencies <= CURRENCY_CODES - UNAMBIGUOUS_CODES
    return is_conclusive and len(currencies) > max(1, len(values) / 2)
