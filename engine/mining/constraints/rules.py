"""The table of rules that a control can use."""

from dataclasses import fields
from enum import StrEnum
from typing import Self

from engine.mining.constraints.absence import Absence
from engine.mining.constraints.base import Constraint
from engine.mining.constraints.delays import MaxDelay, MinDelay
from engine.mining.constraints.existence import Existence
from engine.mining.constraints.precedence import Precedence
from engine.mining.constraints.segregation import Segregation


class Rule(StrEnum):
    """Each rule's stored name and its class."""

    CONTAINS = "contains", Existence
    BEFORE = "before", Precedence
    DIFFERENT_PEOPLE = "different people", Segregation
    AT_MOST = "at most", Absence
    WITHIN = "within", MaxDelay
    NOT_SOONER = "not sooner", MinDelay

    constraint_type: type[Constraint]

    def __new__(cls, stored_name: str, constraint_type: type[Constraint]) -> Self:
        member = str.__new__(cls, stored_name)
        member._value_, member.constraint_type = stored_name, constraint_type
        return member

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in fields(self.constraint_type))

    @property
    def is_binary(self) -> bool:
        return "second" in self.parameter_names

    @property
    def is_timed(self) -> bool:
        return "delay" in self.parameter_names
