"""Amounts by case and currency. Amounts in different currencies are never added or compared."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints, Mask, concatenate_ranges, repeat_values
from engine.log.currencies import normalize_currency, resolve_currency
from engine.log.event_log import EventLog

AMOUNT_RULE = (
    "Each case counts once in each of its currencies, at the largest amount on any of its events. "
    "A negative amount counts by its size, so credits do not cancel debits."
)


@dataclass(frozen=True, eq=False)
class CaseAmounts:
    """The amount of the largest magnitude for each case and currency that has one, sorted by case."""

    case_count: int
    currencies: tuple[str, ...]
    """Sorted. "" stands for amounts with no stated currency."""
    cases: Ints
    currency_codes: Ints
    values: Floats

    def get_columns(self, cases: Ints) -> dict[str, Floats]:
        """Return the signed amounts of ``cases``, NaN for none, for each currency that occurs among them."""
        rows, entries = self._find_entries(cases)
        columns = {}
        for code in np.unique(self.currency_codes[entries]).tolist():
            is_selected = self.currency_codes[entries] == code
            column = columns[self.currencies[code]] = np.full(len(cases), np.nan)
            column[rows[is_selected]] = self.values[entries[is_selected]]
        return columns

    def sum_by_currency(self, cases: Ints) -> dict[str, float]:
        """Return the total magnitude of ``cases`` for every currency, by ``AMOUNT_RULE``."""
        _, entries = self._find_entries(cases)
        magnitudes, codes = np.abs(self.values[entries]), self.currency_codes[entries]
        return {name: float(magnitudes[codes == code].sum()) for code, name in enumerate(self.currencies)}

    def get_single_amounts(self, cases: Ints) -> tuple[Floats, pd.Index]:
        """Return each case's amount and currency; NaN and "" unless it has exactly one currency."""
        rows, entries = self._find_entries(cases)
        is_single = np.bincount(rows)[rows] == 1
        rows, entries = rows[is_single], entries[is_single]
        values, codes = np.full(len(cases), np.nan), np.full(len(cases), -1)
        values[rows], codes[rows] = self.values[entries], self.currency_codes[entries]
        return values, pd.Index([*self.currencies, ""], dtype="str").take(codes)

    def has_amount(self) -> Mask:
        return np.bincount(self.cases, minlength=self.case_count) > 0

    def _find_entries(self, cases: Ints) -> tuple[Ints, Ints]:
        """Return the position in ``cases`` and the index of each of their entries."""
        starts = np.searchsorted(self.cases, cases)
        counts = np.searchsorted(self.cases, cases, "right") - starts
        return repeat_values(np.arange(len(cases)), counts), concatenate_ranges(starts, counts)


def get_event_currencies(log: EventLog) -> tuple[tuple[str, ...], Ints | None]:
    """Return the sorted currency names and each event's index into them; ``None`` if there is only one.

    The currency is that of ``resolve_currency``, else the first that the case has, else "".
    """
    amount = log.attributes[str(log.read_options.amount)]
    column = log.attributes.get(log.read_options.currency or "")
    # Index -1, a blank, selects the trailing "" of each list.
    stated = [*map(normalize_currency, column.categories if column else ()), ""]
    written, written_codes = [""], np.array([-1])
    if (texts := amount.schema.parsed_numbers.currencies) is not None:
        encoded = texts.dictionary_encode()
        written = [*map(normalize_currency, encoded.dictionary.to_pylist()), ""]
        written_codes = np.append(encoded.indices.fill_null(-1), np.int32(-1))[amount.codes]
    resolved = [resolve_currency(*pair) for pair in product(written, stated)]
    names, indices = np.unique(resolved, return_inverse=True)
    if len(names) == 1:
        return ("",), None
    indices = np.where(indices > 0, indices, -1).reshape(len(written), len(stated))
    codes = indices[written_codes, column.codes if column else -1]
    case_codes = np.maximum(log.get_first_codes(codes), 0)
    return tuple(names.tolist()), np.where(codes >= 0, codes, repeat_values(case_codes, log.case_lengths))


def compute_case_amounts(log: EventLog) -> CaseAmounts | None:
    """Return ``None`` without an amount column. Raise ``SettingsError`` if the column is not numeric."""
    if not log.read_options.amount:
        return None
    amounts, starts = log.get_numbers(log.read_options.amount), log.offsets[:-1]
    names, codes = get_event_currencies(log)
    keys = np.arange(log.case_count)
    if codes is not None:
        event_keys = log.case_of_event.astype(np.int64) * len(names) + codes
        order = np.argsort(event_keys, kind="stable")
        starts = np.flatnonzero(np.diff(event_keys[order], prepend=-1))
        amounts, keys = amounts[order], event_keys[order[starts]]
    highest, lowest = np.fmax.reduceat(amounts, starts), np.fmin.reduceat(amounts, starts)
    values = np.where(-lowest > highest, lowest, highest)
    has_value = ~np.isnan(values)
    cases, entry_codes = np.divmod(keys[has_value], len(names))
    used = np.flatnonzero(np.bincount(entry_codes))
    currencies = tuple(names[code] for code in used.tolist()) or ("",)
    return CaseAmounts(log.case_count, currencies, cases, used.searchsorted(entry_codes), values[has_value])


def format_amount(value: float, currency: str) -> str:
    return f"{value:,.2f} {currency}".rstrip()
