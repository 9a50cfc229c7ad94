"""Controls: rules that every case should obey, however common a breach is."""

import hashlib
import json
from dataclasses import astuple

from msgspec import Struct

from engine.audit.conditions import Condition
from engine.detection.deviation import DeviationKey, DeviationKind
from engine.errors import validate_setting
from engine.formatting import SECONDS_PER_UNIT
from engine.mining.constraints.base import Constraint
from engine.mining.constraints.delays import Unit
from engine.mining.constraints.rules import Rule

MAX_DELAY_DAYS = 365_000
MAX_COUNT = 1_000_000_000


class Control(Struct, frozen=True, rename={"max_count": "times"}):
    """A rule with its parameters. ``rule.parameter_names`` are the fields that the rule uses."""

    rule: Rule
    first: str
    """Activity A."""
    second: str = ""
    """Activity B."""
    max_count: int = 1
    delay: float = 0.0
    unit: Unit = "days"
    person: str | None = None
    """The person column. ``None`` is the one that has this role in the log."""
    condition: Condition | None = None
    name: str = ""
    """The auditor's own reference, such as a number in the control matrix."""

    def __post_init__(self) -> None:
        validate_setting("first", bool(self.first), "Choose an activity.")
        if self.rule.is_binary:
            validate_setting("second", bool(self.second), "Choose an activity.")
            is_allowed = self.first != self.second or self.rule.constraint_type.allows_equal_activities
            validate_setting("second", is_allowed, "Choose two different activities.")
        validate_setting(
            "times", 0 <= self.max_count <= MAX_COUNT, f"The number must be from 0 to {MAX_COUNT:,}."
        )
        is_in_range = (
            0 <= self.delay * SECONDS_PER_UNIT[self.unit] <= MAX_DELAY_DAYS * SECONDS_PER_UNIT["days"]
        )
        validate_setting("delay", is_in_range, f"The time must be from 0 to {MAX_DELAY_DAYS:,} days.")

    @property
    def activity_names(self) -> tuple[str, ...]:
        return (self.first, self.second) if self.rule.is_binary else (self.first,)

    @property
    def description(self) -> str:
        name = f"{self.name}: " if self.name else ""
        condition = f", where {self.condition.description}" if self.condition else ""
        return f"{name}{self.build_constraint().describe_rule()}{condition}"

    @property
    def deviation_key(self) -> DeviationKey:
        """``control`` is a digest of the name, the parameters in use and the condition."""
        values = [
            self.name,
            *astuple(self.build_constraint()),
            *(astuple(self.condition) if self.condition else ()),
        ]
        canonical = json.dumps([float(value) if isinstance(value, int) else value for value in values])
        digest = hashlib.sha256(canonical.encode()).hexdigest()[:12]
        return DeviationKey(DeviationKind.CONTROL, self.rule.value, self.activity_names, control=digest)

    def build_constraint(self) -> Constraint:
        return self.rule.constraint_type(*(getattr(self, name) for name in self.rule.parameter_names))
