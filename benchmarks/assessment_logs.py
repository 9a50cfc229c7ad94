"""The synthetic logs of Bezerra and Wainer (2008), section 5.1."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, count, pairwise
from math import comb
from random import Random

Trace = tuple[str, ...]
Tree = str | tuple[str, tuple["Tree", ...]]
"""A process tree: a task's name, or "seq", "and" or "or" with its children."""

CASE_COUNT = 80
MIN_TRACES, MAX_TRACES = 8, 15
TASK_RANGE = (5, 12)
"""The minimum and maximum number of tasks of a model. The paper does not state them."""
LOG_KINDS = {"A": (1, 1), "B": (2, 1), "C": (3, 1), "D": (1, 2), "E": (2, 2), "F": (3, 2)}
"""For each kind of log, how many anomalous traces it has and how often each occurs."""


@dataclass(frozen=True)
class AssessmentLog:
    kind: str
    traces: list[Trace]
    """The trace of each case."""
    anomalies: frozenset[Trace]

    @property
    def is_double(self) -> bool:
        return LOG_KINDS[self.kind][1] == 2


def generate_assessment_logs(
    model_count: int = 130, seed: int = 0, tasks: tuple[int, int] = TASK_RANGE
) -> Iterator[AssessmentLog]:
    """Yield logs A to F for each random model: 80 normal cases with random weights, plus anomalous ones."""
    random = Random(seed)
    for _ in range(model_count):
        normal, anomalous = _generate_process(random, tasks)
        cases = random.choices(normal, [random.random() for _ in normal], k=CASE_COUNT)
        for kind, (distinct, copies) in LOG_KINDS.items():
            anomalies = random.sample(anomalous, distinct)
            traces = cases + anomalies * copies
            random.shuffle(traces)
            yield AssessmentLog(kind, traces, frozenset(anomalies))


def enumerate_language(tree: Tree) -> set[Trace]:
    if isinstance(tree, str):
        return {(tree,)}
    kind, children = tree
    if kind == "or":
        return set().union(*map(enumerate_language, children))
    traces: set[Trace] = {()}
    for child in children:
        pairs = [(first, second) for second in enumerate_language(child) for first in traces]
        if kind == "seq":
            traces = {first + second for first, second in pairs}
        else:
            traces = {trace for first, second in pairs for trace in enumerate_interleavings(first, second)}
    return traces


def enumerate_interleavings(first: Trace, second: Trace) -> Iterator[Trace]:
    length = len(first) + len(second)
    for indices in combinations(range(length), len(first)):
        first_events, second_events = iter(first), iter(second)
        yield tuple(next(first_events if index in indices else second_events) for index in range(length))


def _generate_process(random: Random, tasks: tuple[int, int]) -> tuple[list[Trace], list[Trace]]:
    """Return the traces of a random model, and traces of its shifted model that it cannot produce."""
    while True:
        tree = _generate_tree(random, random.randint(*tasks), "seq", count())
        if _compute_bounds(tree)[0] > 1000:
            continue
        normal = enumerate_language(tree)
        if not MIN_TRACES <= len(normal) <= MAX_TRACES:
            continue
        shifted = _shift_blocks(tree)
        anomalous = {_perturb_trace(_simulate_trace(shifted, random), random) for _ in range(30)} - normal
        if len(anomalous) >= 3:
            return sorted(normal), sorted(anomalous)


def _generate_tree(random: Random, tasks: int, kind: str, names: Iterator[int]) -> Tree:
    if tasks == 1:
        return chr(ord("a") + next(names))
    width = random.randint(2, min(tasks, 5 if kind == "seq" else 3))
    bounds = [0, *sorted(random.sample(range(1, tasks), width - 1)), tasks]
    kinds = [other for other in ("seq", "and", "or") if other != kind]
    sizes = [stop - start for start, stop in pairwise(bounds)]
    return kind, tuple(_generate_tree(random, size, random.choice(kinds), names) for size in sizes)


def _compute_bounds(tree: Tree) -> tuple[int, int]:
    """Return upper bounds on the number and length of the traces, without enumerating them."""
    if isinstance(tree, str):
        return 1, 1
    kind, children = tree
    bounds = [_compute_bounds(child) for child in children]
    if kind == "or":
        return sum(traces for traces, _ in bounds), max(max_length for _, max_length in bounds)
    total, length = 1, 0
    for traces, max_length in bounds:
        length += max_length
        total *= traces * (comb(length, max_length) if kind == "and" else 1)
    return total, length


def _shift_blocks(tree: Tree) -> Tree:
    """Return ``tree`` with its AND and OR blocks exchanged."""
    if isinstance(tree, str):
        return tree
    kind, children = tree
    return {"and": "or", "or": "and"}.get(kind, kind), tuple(map(_shift_blocks, children))


def _simulate_trace(tree: Tree, random: Random) -> Trace:
    if isinstance(tree, str):
        return (tree,)
    kind, children = tree
    if kind == "or":
        return _simulate_trace(random.choice(children), random)
    runs = [list(_simulate_trace(child, random)) for child in children]
    schedule = [index for index, run in enumerate(runs) for _ in run]
    if kind == "and":
        random.shuffle(schedule)
    return tuple(runs[index].pop(0) for index in schedule)


def _perturb_trace(trace: Trace, random: Random) -> Trace:
    """Return ``trace`` unchanged, without one or two events, or with two swapped, with equal probability."""
    activities, change = list(trace), random.choice(("none", "remove", "interchange"))
    if change == "remove" and len(activities) > 1:
        for _ in range(min(random.randint(1, 2), len(activities) - 1)):
            del activities[random.randrange(len(activities))]
    elif change == "interchange" and len(activities) > 1:
        first, second = random.sample(range(len(activities)), 2)
        activities[first], activities[second] = activities[second], activities[first]
    return tuple(activities)
