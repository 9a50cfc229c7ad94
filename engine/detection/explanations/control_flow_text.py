"""The wording of deviations in the order of activities."""

from dataclasses import dataclass

from engine.detection.deviation import DeviationKind
from engine.detection.explanations.statement import Statement, format_activity_list
from engine.formatting import format_count
from engine.mining.constraints.absence import Absence
from engine.mining.constraints.base import TraceRule
from engine.mining.constraints.precedence import Precedence
from engine.mining.constraints.relations import NotCoExistence, RelativeOrder, Response

# The subtypes of a key. For CO_OCCURRENCE, the key's last activity is the one that the others occur with.
EARLY, LATE, CO_OCCURRENCE, POSITION, PATH = "early", "late", "co-occurrence", "position", "path"


@dataclass(frozen=True)
class ControlFlowStatement(Statement):
    basis: TraceRule | tuple[str | None, ...] | None = None
    """What is counted: a rule, an n-gram with ``None`` for the start or end, or else the exact trace."""
    previous: str | None = None
    """The activity before the deviation."""
    replaced: tuple[str, ...] = ()
    """The activities that belong in the place of unexpected ones."""
    inversion: tuple[str, ...] = ()
    """Two activities in the order that the case has them, if that is what is unusual."""

    def format_topic(self) -> str:
        subtype, activities = self.key.subtype, self.key.activities
        if subtype == PATH:
            return "The path as a whole is unexpected"
        if subtype in (EARLY, LATE):
            return f"{activities[0]} comes too {subtype}, out of order"
        if subtype == CO_OCCURRENCE:
            return f"{self._format_subject()} in a case with {activities[-1]}"
        return self._format_subject() + (" at that point in the case" if subtype == POSITION else "")

    def format_claim(self) -> str:
        if self.inversion:
            return f"{self.inversion[0]} comes before {self.inversion[1]}, out of order"
        if self.key.subtype in (PATH, EARLY, LATE, CO_OCCURRENCE):
            return self.format_topic()
        subject = self._format_subject()
        position = "at the start" if self.previous is None else f"after {self.previous}"
        if self.key.kind is DeviationKind.REPEATED:
            has_limit = isinstance(self.basis, Absence)
            return subject if has_limit else f"{subject} in an unusual place, {position}"
        if isinstance(self.basis, Precedence):
            position = f"before {self.basis.second}"
        elif isinstance(self.basis, Response):
            position = f"after {self.basis.first}"
        elif self.replaced:
            position = f"in place of {format_activity_list(self.replaced)}"
        return f"{subject} {position}"

    def format_evidence(self) -> str:
        cases = f"{self.count:,} of {format_count(self.total)}"
        match self.basis:
            case Precedence(first, second):
                return f"{cases} with {second} have {self._refer_to(first)} first"
            case Response(first, second):
                return f"{cases} with {first} have {self._refer_to(second)} afterwards"
            case RelativeOrder(first, _):
                return f"{cases} with both have {first} first"
            case NotCoExistence(first, second):
                return f"{self.format_frequency('have', f'with {first}')} {self._refer_to(second)}"
            case Absence(first, 0):
                return f"{self.format_frequency('have')} {self._refer_to(first)}"
            case Absence(first, limit):
                frequency = "only once" if limit == 1 else f"at most {limit:,} times"
                return f"{cases} with {first} have it {frequency}"
            case tuple(ngram):
                return self._format_ngram_evidence(*ngram)
        return f"{self.format_frequency('take')} exactly this path"

    def _format_ngram_evidence(self, *ngram: str | None) -> str:
        *prefix, last = ngram
        sequence = " → ".join(name for name in prefix if name is not None)
        if not sequence:
            return f"{self.format_frequency('start')} with {last}"
        condition = f"that start with {sequence}" if prefix[0] is None else f"with {sequence}"
        if last is None:
            return f"{self.format_frequency('end', condition)} there"
        return f"{self.format_frequency('go', condition)} straight on to {last}"

    def _get_block(self) -> tuple[str, ...]:
        return self.key.activities[:-1] if self.key.subtype == CO_OCCURRENCE else self.key.activities

    def _format_subject(self) -> str:
        block = self._get_block()
        return f"{format_activity_list(block)} {'is' if len(block) == 1 else 'are'} {self.key.kind}"

    def _refer_to(self, activity: str) -> str:
        return "it" if len(self._get_block()) == 1 and not self.replaced else activity
