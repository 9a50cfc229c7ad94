"""Invariants of every merge, on seeded random traces with repeated activities."""

from random import Random

import networkx as nx
import pytest

import engine
from tests.support.mining import create_empty_model, generate_related_traces, list_language, list_traces


def generate_merges(seed, alphabet, count=7, length=5):
    """Yield each intermediate model, the trace merged into it, and the result."""
    random = Random(seed)
    model = create_empty_model(alphabet, random.sample(alphabet, random.randint(0, len(alphabet))))
    for trace in generate_related_traces(random, alphabet, count, length):
        before, model = model, model.merge(trace)
        yield before, trace, model


@pytest.mark.parametrize("seed", range(60))
def test_merged_traces_keep_fitting_at_no_cost(seed):
    seen = []
    for _, trace, model in generate_merges(seed, "abcdefg"[: 2 + seed % 6], count=10, length=7):
        seen.append(trace)
        assert all(model.fits(earlier) for earlier in seen)
        assert str(model.merge(trace)) == str(model)


@pytest.mark.parametrize("seed", range(25))
def test_fitting_is_membership_of_the_language_and_merging_loses_none_of_it(seed):
    previous = set()
    for _, _, model in generate_merges(seed, "abc", length=3):
        language = list_language(model, 5)
        assert previous <= language
        previous = language
    assert {trace for trace in list_traces("abc", 5) if model.fits(trace)} == previous


@pytest.mark.parametrize("seed", range(40))
def test_cost_equals_graph_growth_and_path_matches_the_trace(seed):
    for before, trace, after in generate_merges(seed, "abcde"):
        inclusion = before.inclusion(trace)
        graph = inclusion.graph
        assert inclusion.cost == after.size - before.size == engine.inclusion_cost(before, trace)
        assert (inclusion.cost == 0) == before.fits(trace) or not before.size
        assert inclusion.cost == len(inclusion.added) == len(graph) - len(before.graph())
        assert nx.utils.graphs_equal(graph, after.graph())
        visited = [graph.nodes[vertex] for vertex in inclusion.path]
        assert tuple(vertex["label"] for vertex in visited if vertex["kind"] == "task") == trace
        assert inclusion.edges <= set(graph.edges)
        assert (inclusion.path[0], inclusion.path[-1]) == (0, len(graph) - 1)
        subgraph = nx.DiGraph(list(inclusion.edges))
        subgraph.add_node(0)
        assert nx.descendants(subgraph, 0) | {0} == set(inclusion.path)


def compute_min_or_cost(tasks, trace):
    """Return the minimum cost of ``trace`` in a sequence of ``tasks``, by dynamic programming."""
    best = {(0, 0): 0}
    for i in range(len(tasks) + 1):
        for j in range(len(trace) + 1):
            options = [cost + 2 + j - y for (x, y), cost in best.items() if x <= i and y <= j]
            if i and j and tasks[i - 1] == trace[j - 1]:
                options.append(best[i - 1, j - 1])
            best.setdefault((i, j), min(options))
    return best[len(tasks), len(trace)]


@pytest.mark.parametrize("seed", range(40))
def test_no_rewrite_by_or_blocks_is_smaller(seed):
    tasks, trace = generate_related_traces(Random(seed), "abcdefgh", 2, length=8)
    model = engine.mine([tasks])
    cost, min_cost = engine.inclusion_cost(model, trace), compute_min_or_cost(tasks, trace)
    assert cost <= min_cost if "AND" in str(model.merge(trace)) else cost == min_cost


def test_the_graph_of_the_papers_example():
    inclusion = engine.mine(["abcd", "acbd"]).inclusion("acbe")
    kinds = [kind for _, kind in inclusion.graph.nodes(data="kind")]
    assert kinds == ["task", "and-split", "task", "task", "and-join", "or-split", "task", "task", "or-join"]
    assert inclusion.path == (0, 1, 3, 2, 4, 5, 7, 8)
    assert inclusion.added == {5, 7, 8}
    assert set(inclusion.graph.edges) - inclusion.edges == {(5, 6), (6, 8)}


def test_the_order_of_the_cases_does_not_matter():
    traces = generate_related_traces(Random(1), "abcdef", 40)
    assert str(engine.mine(traces)) == str(engine.mine(reversed(traces)))
