"""A condition on one column, which selects the cases for a filter or a control."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import isfinite

import numpy as np

from engine.arrays import Mask
from engine.errors import validate_setting
from engine.formatting import format_list, format_number
from engine.log.event_log import EventLog


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is not"
    ABOVE = "is above"
    AT_LEAST = "is at least"
    BELOW = "is below"
    AT_MOST = "is at most"

    @property
    def is_numeric(self) -> bool:
        return self in _COMPARISONS


_COMPARISONS = {
    Operator.ABOVE: np.greater,
    Operator.AT_LEAST: np.greater_equal,
    Operator.BELOW: np.less,
    Operator.AT_MOST: np.less_equal,
}


@dataclass(frozen=True)
class Condition:
    """A case matches if any of its events does. ``IS_NOT`` is the complement of ``IS``."""

    attribute: str
    operator: Operator = Operator.IS
    values: tuple[str, ...] = ()
    """For ``IS`` and ``IS_NOT``. "" matches a case that has no value on any event."""
    number: float = 0.0

    def __post_init__(self) -> None:
        validate_setting(
            "values", self.operator.is_numeric or bool(self.values), "Choose at least one value."
        )
        validate_setting("number", isfinite(self.number), "Enter a number to compare with.")

    @property
    def description(self) -> str:
        operand = format_number(self.number) if self.operator.is_numeric else format_list(self.values)
        return f"{self.attribute} {self.operator} {operand}"

    def match_cases(self, log: EventLog) -> Mask:
        if self.operator.is_numeric:
            return log.find_cases_with(
                _COMPARISONS[self.operator](log.get_numbers(self.attribute), self.number)
            )
        column = log.require_column(self.attribute)
        # The appended entry is indexed by the code of a blank, -1.
        matches = log.find_cases_with(np.append(column.categories.isin(self.values), False)[column.codes])
        if "" in self.values:
            matches |= ~log.find_cases_with(column.codes >= 0)
        return matches if self.operator is Operator.IS else ~matches

    def describe_missing_values(self, log: EventLog) -> str:
        """Return a sentence on the ``values`` that the column never has, or ""."""
        if self.operator.is_numeric:
            return ""
        categories = log.attributes[self.attribute].categories
        known = {"", *categories[categories.isin(self.values)]}
        missing = [value for value in self.values if value not in known]
        return f"{self.attribute} is never {format_list(missing)} in this log." if missing else ""


def describe_missing_activities(log: EventLog, names: Sequence[str]) -> str:
    """Return a sentence on the ``names`` that are not activities of the log, or ""."""
    known = set(log.activities)
    missing = [name for name in dict.fromkeys(names) if name not in known]
    return f"This log has no activity {format_list(missing)}." if missing else ""
