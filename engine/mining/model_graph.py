"""Converts a model's tokens to a graph, and a replay to a path in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.mining.tokens import AND, BLOCK_NAMES, JOIN, LOOP, NEXT

if TYPE_CHECKING:
    import networkx as nx

Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Inclusion:
    """The effect of merging one trace into a model."""

    cost: int
    graph: nx.DiGraph[int]
    """The graph of the merged model."""
    path: tuple[int, ...]
    """The vertices that the trace visits, in order. Its tasks correspond one to one to the events."""
    edges: frozenset[Edge]
    """The edges that the trace traverses."""
    added: frozenset[int]
    """The ``cost`` vertices that the merge adds."""


class BlockStructure:
    """An index of the blocks in ``tokens``."""

    def __init__(self, tokens: Sequence[int]) -> None:
        self.tokens = tokens
        self.split: dict[int, int] = {}
        """The split of each NEXT and JOIN."""
        self.join: dict[int, int] = {}
        """The join of each split."""
        self.vertex: dict[int, int] = {}
        """The vertex number of each token other than NEXT, in token order."""
        splits: list[int] = []
        for k, token in enumerate(tokens):
            if token != NEXT:
                self.vertex[k] = len(self.vertex)
            if token in BLOCK_NAMES:
                splits.append(k)
            elif token == NEXT:
                self.split[k] = splits[-1]
            elif token == JOIN:
                self.split[k] = splits.pop()
                self.join[self.split[k]] = k

    def get_edge(self, gap: int) -> Edge:
        """Return the edge that corresponds to an inner ``gap``."""
        source = self.split[gap - 1] if self.tokens[gap - 1] == NEXT else gap - 1
        target = self.join[self.split[gap]] if self.tokens[gap] == NEXT else gap
        return self.vertex[source], self.vertex[target]

    def build_graph(self, activities: Sequence[str]) -> nx.DiGraph[int]:
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        for k, vertex in self.vertex.items():
            token = self.tokens[k]
            if token >= 0:
                graph.add_node(vertex, kind="task", label=activities[token])
            else:
                name = BLOCK_NAMES[self.tokens[self.split.get(k, k)]]
                role = "join" if token == JOIN else "split"
                graph.add_node(vertex, kind=f"{name}-{role}", label=name.upper())
        graph.add_edges_from(map(self.get_edge, range(1, len(self.tokens))))
        for split, join in self.join.items():
            if self.tokens[split] == LOOP:
                graph.add_edge(self.vertex[join], self.vertex[split])
        return graph

    def trace_path(self, moves: list[tuple[int, int]]) -> tuple[tuple[int, ...], frozenset[Edge]]:
        """Return the vertices, in event order, and the edges of ``moves`` from ``Miner.replay_trace``."""
        visits: list[tuple[int, int]] = []
        edges: set[Edge] = set()
        fork_events: list[int] = []
        last_event = previous = -1
        for gap, event in moves:
            if gap <= previous:
                edges.add((self.vertex[previous], self.vertex[gap - 1]))
                visits.append((last_event, self.vertex[gap - 1]))
            previous = gap
            if gap == len(self.tokens):
                break
            if gap:
                edges.add(self.get_edge(gap))
            token = self.tokens[gap]
            last_event = max(last_event, event)
            if token == AND:
                fork_events.append(last_event)
            elif gap in self.split and self.tokens[self.split[gap]] == AND:
                if token == NEXT:
                    # The second branch starts after the same event as the first.
                    last_event, fork_events[-1] = fork_events[-1], last_event
                    continue
                last_event = max(last_event, fork_events.pop())
            visits.append((last_event, self.vertex[self.join[self.split[gap]] if token == NEXT else gap]))
        visits.sort(key=lambda entry: entry[0])
        return tuple(vertex for _, vertex in visits), frozenset(edges)
