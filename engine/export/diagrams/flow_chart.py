"""A mined model as a flow chart, shared by the window and the workbook."""

import textwrap
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from engine.export.diagrams.layout import LayoutEdge

if TYPE_CHECKING:
    import networkx as nx

GATEWAY_SYMBOLS = {"or": "×", "and": "+", "loop": "↻"}
GATEWAY_LEGENDS = {"or": "one of the branches", "and": "all branches, in any order", "loop": "may repeat"}

_MAX_WEIGHT = 12


@dataclass(frozen=True)
class FlowChart:
    """The model's vertices in reading order, then a start and an end node, which its size excludes."""

    shapes: tuple[str, ...]
    """Per node: task, start, end, or a key of ``GATEWAY_SYMBOLS``."""
    labels: tuple[str, ...]
    edges: tuple[LayoutEdge, ...]

    @property
    def start_node(self) -> int:
        return len(self.shapes) - 2

    @property
    def end_node(self) -> int:
        return len(self.shapes) - 1


def build_flow_chart(graph: nx.DiGraph[int]) -> FlowChart:
    size = len(graph)
    nodes = [graph.nodes[vertex] for vertex in range(size)]

    def get_weight(tail: int, head: int) -> int:
        """Keep a block's first branch straight, and its other branches close to the split node."""
        is_split, is_join = nodes[tail]["kind"].endswith("split"), nodes[head]["kind"].endswith("join")
        if head < tail or (is_split and is_join):
            return 1
        if is_join:
            ends = (end for end in graph.predecessors(head) if not nodes[end]["kind"].endswith("split"))
            return _MAX_WEIGHT - 1 if tail == min(ends) else 1
        return _MAX_WEIGHT if head == tail + 1 else 2

    links = [
        LayoutEdge(tail, head, get_weight(tail, head), head < tail) for tail, head in sorted(graph.edges)
    ]
    links += (
        [LayoutEdge(size, 0, _MAX_WEIGHT), LayoutEdge(size - 1, size + 1, _MAX_WEIGHT)]
        if size
        else [LayoutEdge(0, 1)]
    )
    shapes = (*(node["kind"].partition("-")[0] for node in nodes), "start", "end")
    labels = (*(node["label"] if node["kind"] == "task" else "" for node in nodes), "Start", "End")
    return FlowChart(shapes, labels, tuple(links))


def replace_unprintable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


@lru_cache(4096)
def wrap_label(name: str, width: int = 24) -> tuple[str, ...]:
    """Wrap and truncate ``name`` to at most five lines of ``width`` characters."""
    return tuple(textwrap.wrap(replace_unprintable(name[:200]), width, max_lines=5, placeholder="…")) or ("",)
