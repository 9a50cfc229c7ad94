"""The interface of a scorer."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.arrays import Floats
from engine.detection.detector_output import TraceEdit
from engine.detection.options import DetectOptions
from engine.executor import Executor
from engine.log.event_log import EventLog


@dataclass(frozen=True, eq=False)
class ScorerOutput:
    odds: Floats
    """By case: the odds of a deviation of the scorer's type. Above 1 flags the case; 0 is no evidence."""
    get_edits: Callable[[int], tuple[TraceEdit, ...]]
    """Return the most probable deviations of any case, strongest first."""
    attributes: tuple[str, ...] = ()
    """The attributes that were scored."""


type Scorer = Callable[[EventLog, DetectOptions, Executor], ScorerOutput]
"""Takes a log with at least one case, and reports its progress, from 0 to 1, through the executor."""
