"""Node positions and edge routes of a diagram. Graphviz receives sizes only, never user text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.export.diagrams.graphviz_process import GraphvizProcess
from engine.progress import Progress, no_progress

Point = tuple[float, float]
"""In points, from the top left corner."""

_DPI, _RANK_GAP = 72, 20


@dataclass(frozen=True)
class NodeBox:
    width: float
    height: float
    shape: str = "box"
    """The outline at which edges end: box, diamond or ellipse."""


@dataclass(frozen=True)
class LayoutEdge:
    tail: int
    head: int
    weight: int = 1
    """Edges with a higher weight are kept shorter and straighter."""
    is_backward: bool = False
    """The edge points against the rank direction."""
    label_length: int = 0
    """The number of characters to reserve for a label."""


@dataclass(frozen=True)
class EdgeRoute:
    curve: tuple[Point, ...]
    """From the tail: a starting point, then three points for each cubic Bézier segment."""
    tip: Point
    """Where the arrowhead, which starts at the end of the curve, touches the head."""
    label: Point | None


@dataclass(frozen=True)
class DiagramLayout:
    width: float
    height: float
    centers: tuple[Point, ...]
    routes: tuple[EdgeRoute, ...]


def compute_layout(
    boxes: Sequence[NodeBox],
    links: Sequence[LayoutEdge],
    progress: Progress = no_progress,
    is_horizontal: bool = False,
) -> DiagramLayout:
    """Lay out a diagram from top to bottom, or with ``is_horizontal`` from left to right."""
    nodes = [{"width": box.width / _DPI, "height": box.height / _DPI, "shape": box.shape} for box in boxes]
    request = {
        "format": "json0",
        "graph": build_graph_attributes(len(boxes), len(links), _RANK_GAP)
        | {"rankdir": "LR" if is_horizontal else "TB"},
        "node": {"label": "", "fixedsize": "true"},
        "edge": {"arrowsize": 0.7, "fontsize": 13},
        "nodes": nodes,
        "edges": [build_edge(link, id=index) for index, link in enumerate(links)],
    }
    with GraphvizProcess() as graphviz:
        output = json.loads(graphviz.run_dot(request, progress))
    _, _, width, height = map(float, output["bb"].split(","))
    objects = sorted(output.get("objects", ()), key=lambda node: int(node["name"]))
    edges = sorted(output.get("edges", ()), key=lambda edge: int(edge["id"]))
    centers = tuple(_parse_point(node["pos"], height) for node in objects)
    routes = (_parse_route(link, edge, centers, height) for link, edge in zip(links, edges, strict=True))
    return DiagramLayout(width, height, centers, tuple(routes))


def build_graph_attributes(node_count: int, edge_count: int, rank_gap: float) -> dict[str, Any]:
    """Limit the optimisation passes for large graphs, on which they can take minutes."""
    attributes: dict[str, Any] = {"ranksep": rank_gap / _DPI, "nodesep": 0.3}
    if edge_count > 200:
        attributes |= {"nslimit": 2, "mclimit": 0.3}
    if edge_count > 1.5 * node_count + 200:
        # Spline routing would dominate the run time.
        attributes |= {"nslimit": 0.2, "mclimit": 0.1, "splines": "line"}
    return attributes


def build_edge(link: LayoutEdge, **extra: object) -> tuple[int, int, dict[str, object]]:
    attributes = {"weight": link.weight, **extra}
    if link.label_length:
        attributes["label"] = "0" * (link.label_length + 1)
    if link.is_backward:
        return link.head, link.tail, attributes | {"dir": "back"}
    return link.tail, link.head, attributes


def _parse_point(text: str, height: float) -> Point:
    x, y = text.split(",")[-2:]
    return float(x), height - float(y)


def _parse_route(
    link: LayoutEdge, edge: dict[str, str], centers: tuple[Point, ...], height: float
) -> EdgeRoute:
    label = _parse_point(edge["lp"], height) if "lp" in edge else None
    if not edge.get("pos"):
        # Graphviz sometimes fails to route an edge. Draw it as a straight line.
        tail, head = centers[link.tail], centers[link.head]
        return EdgeRoute((tail, tail, head, head), head, label)
    tip, *curve = (_parse_point(text, height) for text in edge["pos"].split())
    return EdgeRoute(tuple(reversed(curve) if link.is_backward else curve), tip, label)
