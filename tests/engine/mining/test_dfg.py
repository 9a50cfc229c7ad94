import random
from collections import Counter
from itertools import pairwise

import networkx as nx
import pytest

from engine import EventLog
from engine.mining.dfg import END, START, discover_dfg


@pytest.mark.parametrize("seed", range(25))
def test_dfg_matches_per_case_counts_and_is_connected(seed):
    rng = random.Random(seed)
    traces = [rng.choices("abcdefg", range(1, 8), k=rng.randint(1, 6)) for _ in range(30)]
    dfg = discover_dfg(EventLog.from_traces(traces).variants, rng.choice([1, 3, None]))
    names = ["start", "end", *dfg.names[2:]]
    paths = [["start", *(activity for activity in trace if activity in names), "end"] for trace in traces]
    pairs = [(names[tail], names[head]) for tail, head in zip(dfg.tails, dfg.heads, strict=True)]

    assert dict(zip(pairs, dfg.edge_counts, strict=True)) == Counter(p for w in paths for p in pairwise(w))
    for node, name in enumerate(names):
        assert list(dfg.find_node_cases(node)) == [case for case, path in enumerate(paths) if name in path]
        assert dfg.case_counts[node] == sum(name in path for path in paths)
        assert dfg.event_counts[node] == sum(path.count(name) for path in paths)
    for edge, pair in enumerate(pairs):
        expected = [case for case, path in enumerate(paths) if pair in pairwise(path)]
        assert list(dfg.find_edge_cases(edge)) == expected
    forward = [(a, b) for edge, (a, b) in enumerate(pairs) if not dfg.is_backward_edge(edge) and a != b]
    assert nx.is_directed_acyclic_graph(nx.DiGraph(forward))

    low, medium, high = (set(dfg.select_edges(detail, 100)) for detail in (0, 0.5, 1))
    assert low <= medium <= high == set(range(len(pairs)))
    graph = nx.DiGraph((dfg.tails[edge], dfg.heads[edge]) for edge in low)
    assert nx.descendants(graph, START) | {START} == set(range(len(names)))
    assert nx.ancestors(graph, END) | {END} == set(range(len(names)))


def test_the_activities_in_most_cases_are_kept():
    dfg = discover_dfg(EventLog.from_traces(["ab", "ab", "accccc"]).variants, 2)
    assert dfg.names[2:] == ("a", "b")
    assert dfg.activity_count == 3
