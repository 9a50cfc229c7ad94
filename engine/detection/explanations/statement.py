"""A deviation of one case with its evidence, and the phrases that all wordings share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.detection.deviation import DeviationKey
from engine.formatting import format_count, join_phrases

_MAX_LISTED_ACTIVITIES = 3
_IRREGULAR_VERBS = {"have": "has", "go": "goes", "are": "is"}


@dataclass(frozen=True)
class Statement(ABC):
    """Subclasses hold the facts of one kind of deviation as data, and render them last."""

    key: DeviationKey
    count: int
    total: int
    """``count`` of ``total`` is the evidence, which a reviewer can recount on the log."""

    @abstractmethod
    def format_topic(self) -> str:
        """Describe ``key`` alone."""

    @abstractmethod
    def format_claim(self) -> str:
        """Describe the deviation as it occurs in this case."""

    @abstractmethod
    def format_evidence(self) -> str: ...

    @cached_property
    def text(self) -> str:
        """The claim and its evidence. The cases of a variant share a statement, so it is rendered once."""
        return f"{self.format_claim()}{self.format_segment()}; {self.format_evidence()}"

    def format_segment(self) -> str:
        segment = self.key.segment
        return f" ({segment[0]}: {segment[1] or '(blank)'})" if segment else ""

    def format_frequency(self, verb: str, condition: str = "", noun: str = "case") -> str:
        """Return, for example, ``only 1 of 90 cases with Pay has``."""
        verb = _IRREGULAR_VERBS.get(verb, f"{verb}s") if self.count == 1 else verb
        qualifier = "only" if 4 * self.count <= self.total else ""
        fraction = f"{self.count:,} of {format_count(self.total, noun)}"
        return " ".join(filter(None, [qualifier, fraction, condition, verb]))


def format_activity_list(names: Sequence[str]) -> str:
    """Return ``A``, ``A and B``, ``A, B and C`` or ``A, B and 3 more steps``."""
    if len(names) > _MAX_LISTED_ACTIVITIES:
        shown_count = _MAX_LISTED_ACTIVITIES - 1
        names = [*names[:shown_count], f"{len(names) - shown_count:,} more steps"]
    return join_phrases(names)


def estimate_probability(count: int, total: int) -> float:
    """Return ``count / total`` with Laplace smoothing."""
    return (count + 1) / (total + 2)
