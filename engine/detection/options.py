"""The settings of a detection run."""

from dataclasses import dataclass
from math import isfinite

from engine.detection.methods import METHODS
from engine.errors import validate_settings

_MAX_COST_LIMIT = 1_000_000_000


@dataclass(frozen=True)
class DetectOptions:
    method: str = "deviation"
    seed: int = 0
    attributes: tuple[str, ...] | None = None
    """Deviation: the columns to score. ``None`` selects them from the log."""
    cutoff: float = 0.0
    """Deviation: cases that score above this are flagged. 0 is even odds."""
    sample_share: float = 0.5
    """Sampling: the fraction of cases that a model is mined from."""
    cost_limit: int = 2
    """Threshold and Iterative: variants that cost more than this are flagged."""
    frequent_share: float = 0.1
    """Threshold and Iterative: variants with at least this fraction of the cases are never flagged."""
    segment: str | None = None
    """An attribute. Cases are then compared only with those that have the same value of it."""
    spare_incomplete: bool = True
    """Do not flag a case for events that lie before the extract's start or after its end."""
    coverage: float | None = None
    """The fraction of unflagged cases that the model covers. ``None`` is as many as stay readable."""

    def __post_init__(self) -> None:
        checks = {
            "method": (self.method in METHODS, f"one of {', '.join(METHODS)}"),
            "seed": (self.seed >= 0, "at least 0"),
            "cutoff": (isfinite(self.cutoff), "a finite number"),
            "sample_share": (0 < self.sample_share <= 1, "above 0 and at most 1"),
            "cost_limit": (0 <= self.cost_limit <= _MAX_COST_LIMIT, f"from 0 to {_MAX_COST_LIMIT:,}"),
            "frequent_share": (0 < self.frequent_share <= 1, "above 0 and at most 1"),
            "coverage": (self.coverage is None or 0 <= self.coverage <= 1, "from 0 to 1"),
        }
        validate_settings(self, checks)
