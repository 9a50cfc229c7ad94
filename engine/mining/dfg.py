"""The directly-follows graph: how often one activity directly follows another."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Ints, Mask
from engine.log.variants import Variants

START, END = 0, 1
"""The source and sink nodes. The activities follow, in descending order of case count."""


@dataclass(frozen=True, eq=False)
class DirectlyFollowsGraph:
    """The graph of a log, from which the rarer activities may be omitted."""

    variants: Variants
    names: tuple[str, ...]
    """Each node's activity; empty for ``START`` and ``END``."""
    event_counts: Ints
    case_counts: Ints
    """By node: the number of events, and of cases that contain it."""
    activity_count: int
    """The number of activities in the log, including the omitted ones."""
    tails: Ints
    heads: Ints
    edge_counts: Ints
    """Each edge's frequency, in descending order."""
    move_edges: Ints
    move_variants: Ints
    """The edge and the variant of each directly-follows pair in the variants."""

    @cached_property
    def backbone_mask(self) -> Mask:
        """The most frequent edges that put every activity on a path from ``START`` to ``END``."""
        mask = np.zeros(len(self.edge_counts), bool)
        mask[_find_spanning_tree(START, self.tails, self.heads)] = True
        mask[_find_spanning_tree(END, self.heads, self.tails)] = True
        return mask

    def select_edges(self, detail: float, max_edges: int) -> Ints:
        """Return the backbone and the most frequent other edges: none at ``detail`` 0, ``max_edges`` at 1.

        The minimum count falls geometrically with ``detail``, as counts span several orders of magnitude.
        """
        selected = self.backbone_mask.copy()
        others = np.flatnonzero(~selected)[: max(0, max_edges - int(selected.sum()))]
        min_count = (self.edge_counts.max(initial=0) + 1) ** (1 - detail)
        selected[others[self.edge_counts[others] >= min_count]] = True
        return np.flatnonzero(selected)

    @cached_property
    def node_ranks(self) -> Ints:
        """Each node's rank in a topological order that prefers backbone edges, then frequent ones."""
        # ``reachable[a, b]``: forward edges lead from a to b. An edge that closes a cycle is backward.
        reachable = np.eye(len(self.names), dtype=bool)
        reachable[START] = reachable[:, END] = True
        for edge in np.argsort(~self.backbone_mask, kind="stable").tolist():
            tail, head = self.tails[edge], self.heads[edge]
            if not (reachable[head, tail] or reachable[tail, head]):
                reachable[reachable[:, tail]] |= reachable[head]
        return reachable.sum(axis=0)

    def is_backward_edge(self, edge: int) -> bool:
        return bool(self.node_ranks[self.heads[edge]] < self.node_ranks[self.tails[edge]])

    def find_node_cases(self, node: int) -> Ints:
        return self._find_cases((self.tails == node) | (self.heads == node))

    def find_edge_cases(self, edge: int) -> Ints:
        return self._find_cases(np.arange(len(self.edge_counts)) == edge)

    def _find_cases(self, edges: Mask) -> Ints:
        has_edge = np.zeros(len(self.variants), bool)
        has_edge[self.move_variants[edges[self.move_edges]]] = True
        return np.flatnonzero(has_edge[self.variants.variant_of_case])


def count_activities(variants: Variants) -> int:
    """Return the number of activities that occur. Under a scope, the log may have names for more."""
    return int(np.count_nonzero(np.bincount(variants.codes)))


def discover_dfg(variants: Variants, max_activities: int | None = None) -> DirectlyFollowsGraph:
    """Return the graph of the ``max_activities`` that occur in most cases. Edges skip the others."""
    code_count = max(len(variants.activities), 1)
    variant_of_event = np.repeat(np.arange(len(variants)), np.diff(variants.offsets))
    events = _sum_by_group(variants.codes, variants.counts[variant_of_event], code_count)
    variant, activity = np.divmod(np.unique(variant_of_event * code_count + variants.codes), code_count)
    cases = _sum_by_group(activity, variants.counts[variant], code_count)
    activity_count = count_activities(variants)
    selected = np.lexsort((-events, -cases))[:activity_count][:max_activities]

    size = len(selected) + 2
    node_of = np.full(code_count, -1)
    node_of[selected] = np.arange(2, size)
    nodes = node_of[variants.codes]
    nodes, variant_of_event = nodes[nodes >= 0], variant_of_event[nodes >= 0]
    bounds = np.searchsorted(variant_of_event, np.arange(len(variants) + 1))
    moves = np.insert(nodes, bounds[:-1], START) * size + np.insert(nodes, bounds[1:], END)
    move_variants = np.repeat(np.arange(len(variants)), np.diff(bounds) + 1)
    distinct, move_edges = np.unique(moves, return_inverse=True)
    counts = _sum_by_group(move_edges, variants.counts[move_variants], len(distinct))
    order = np.argsort(-counts, kind="stable")
    totals = [len(variants.variant_of_case)] * 2
    return DirectlyFollowsGraph(
        variants,
        names=("", "", *(variants.activities[code] for code in selected)),
        event_counts=np.concatenate([totals, events[selected]]),
        case_counts=np.concatenate([totals, cases[selected]]),
        activity_count=activity_count,
        tails=distinct[order] // size,
        heads=distinct[order] % size,
        edge_counts=counts[order],
        move_edges=np.argsort(order)[move_edges],
        move_variants=move_variants,
    )


def _sum_by_group(groups: np.ndarray, weights: Ints, size: int) -> Ints:
    return np.bincount(groups, weights, size).astype(np.int64)


def _find_spanning_tree(root: int, tails: Ints, heads: Ints) -> list[int]:
    """Return the edges of a tree from ``root``, grown by the most frequent edge to an unreached node."""
    outgoing = defaultdict(list)
    for edge, tail in enumerate(tails.tolist()):
        outgoing[tail].append(edge)
    reached, frontier, tree = {root}, list(outgoing[root]), []
    while frontier:
        edge = heapq.heappop(frontier)
        if (head := int(heads[edge])) not in reached:
            reached.add(head)
            tree.append(edge)
            for next_edge in outgoing[head]:
                heapq.heappush(frontier, next_edge)
    return tree
