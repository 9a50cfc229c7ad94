"""Everything that determines an audit's findings, apart from the log."""

from dataclasses import dataclass, field

from engine.audit.controls import Control
from engine.audit.scope import Scope
from engine.detection.options import DetectOptions


@dataclass(frozen=True)
class Plan:
    scope: Scope = field(default_factory=Scope)
    detection: DetectOptions = field(default_factory=DetectOptions)
    controls: tuple[Control, ...] = ()
