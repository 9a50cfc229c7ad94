"""The content of a diagram, without positions. Specs hold no Qt object, so a job can build them."""

from dataclasses import dataclass
from enum import Enum, auto

from engine.detection.deviation import DeviationKind
from engine.export.diagrams.layout import LayoutEdge


class ElementStyle(Enum):
    NORMAL = auto()
    FADED = auto()
    HIGHLIGHTED = auto()
    ADDED = auto()


@dataclass(frozen=True)
class NodeSpec:
    shape: str
    """task, start, end, or a key of ``flow_chart.SYMBOLS``."""
    label: str
    tooltip: str = ""
    note: str = ""
    """A second, smaller line."""
    strength: float = 0.0
    """The fill intensity, from 0 to 1."""
    style: ElementStyle = ElementStyle.NORMAL
    mark: DeviationKind | None = None


@dataclass(frozen=True)
class EdgeSpec:
    link: LayoutEdge
    tooltip: str = ""
    note: str = ""
    strength: float = 0.0
    """The line thickness, from 0 to 1."""
    style: ElementStyle = ElementStyle.NORMAL


@dataclass(frozen=True)
class DiagramSpec:
    nodes: tuple[NodeSpec, ...]
    edges: tuple[EdgeSpec, ...]
    focus: int
    """The node to center on if the diagram does not fit."""
    caption: str
    legend: tuple[tuple[str, str, str], ...]
    """The symbol, the color role and the meaning of each entry."""
