"""Block-structured models, mined one trace at a time (Bezerra and Wainer 2008, section 3).

>>> model = mine(["abcd", "acbd", "abce"])
>>> model.size, model.fits("acbe"), inclusion_cost(model, "abxcd")
(9, True, 3)
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Codes, Ints, Mask, compute_offsets
from engine.log.variants import Variants, find_variants
from engine.mining.miner_kernel import Miner
from engine.mining.model_graph import BlockStructure, Inclusion
from engine.mining.tokens import AND, JOIN, LOOP, NEXT, OR
from engine.progress import Progress, no_progress

if TYPE_CHECKING:
    import networkx as nx

MIN_REPEAT_FRACTION = 0.05
MIN_REPEAT_CASES = 3
"""An activity is repeatable if it repeats in this fraction, and this number, of the cases that have it."""

_STAGE = "Following the case"
_FIRST_TRACE = np.zeros(1, np.int64)
_SYMBOLS = {OR: "OR(", AND: "AND(", LOOP: "LOOP(", NEXT: "|", JOIN: ")"}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A sequence of tasks and of OR, AND and LOOP blocks. ``Model()`` is the empty model."""

    activities: tuple[str, ...] = ()
    repeatable: Mask = field(default_factory=lambda: np.zeros(0, bool))
    """Which activities may be inside a loop."""
    tokens: Codes | None = None
    """See ``engine.mining.tokens``. ``None`` until a trace is merged."""

    @property
    def size(self) -> int:
        """The number of vertices: one for a task, two for a block."""
        return 0 if self.tokens is None else int(np.count_nonzero(self.tokens != NEXT))

    def fits(self, trace: Sequence[str]) -> bool:
        """Return whether the model can produce ``trace``."""
        return bool(self._create_miner(trace)[1].check_fit(_FIRST_TRACE)[0])

    def merge(self, trace: Sequence[str]) -> Model:
        """Return the smallest rewrite found that fits ``trace`` and every trace that this model fits."""
        model, miner = self._create_miner(trace)
        miner.merge_traces(_FIRST_TRACE)
        return replace(model, tokens=miner.get_tokens())

    def graph(self) -> nx.DiGraph[int]:
        """Return the graph. Vertices are numbered in token order, and have a ``kind`` and a ``label``."""
        return BlockStructure(self._list_tokens()).build_graph(self.activities)

    def inclusion(self, trace: Sequence[str], progress: Progress = no_progress) -> Inclusion:
        """Return the merged model's graph, with the path of ``trace`` and the vertices that it adds."""
        model, miner = self._create_miner(trace, progress)
        miner.merge_traces(_FIRST_TRACE)
        blocks = BlockStructure(miner.copy_tokens().tolist())
        new_tokens = np.flatnonzero(miner.find_new_tokens(0)).tolist()
        added = frozenset(blocks.vertex[k] for k in new_tokens if k in blocks.vertex)
        path, edges = blocks.trace_path(miner.replay_trace(0))
        return Inclusion(len(added), blocks.build_graph(model.activities), path, edges, added)

    def encode_activities(self, activities: Iterable[str]) -> tuple[Model, Codes]:
        """Return this model extended with codes for any new ``activities``, and the code of each."""
        code_of = {name: code for code, name in enumerate(self.activities)}
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in activities], np.int32)
        repeatable = np.append(self.repeatable, np.zeros(len(code_of) - len(self.repeatable), bool))
        return Model(tuple(code_of), repeatable, self.tokens), codes

    def __str__(self) -> str:
        return " ".join(_SYMBOLS.get(token) or self.activities[token] for token in self._list_tokens())

    def __repr__(self) -> str:
        return f"<Model {self}>"

    def _list_tokens(self) -> list[int]:
        return [] if self.tokens is None else self.tokens.tolist()

    def _create_miner(self, trace: Sequence[str], progress: Progress = no_progress) -> tuple[Model, Miner]:
        model, codes = self.encode_activities(trace)
        offsets = np.array([0, len(codes)], np.int64)
        miner = Miner(model.tokens, model.repeatable, codes, offsets, lambda _: progress(0, _STAGE))
        return model, miner


def inclusion_cost(model: Model, trace: Sequence[str]) -> int:
    """Return the number of vertices that ``model`` gains when ``trace`` is merged into it."""
    return model.merge(trace).size - model.size


def mine(traces: Iterable[Sequence[str]], progress: Progress = no_progress) -> Model:
    """Merge the distinct ``traces``, most frequent first; ties are broken by length, then by name."""
    cases = [tuple(trace) for trace in traces]
    if not cases:
        return Model()
    model, _ = Model().encode_activities(sorted({activity for case in cases for activity in case}))
    _, codes = model.encode_activities(activity for case in cases for activity in case)
    offsets = compute_offsets(np.array([len(case) for case in cases]))
    variants = find_variants(model.activities, codes, offsets)
    return mine_variants(variants, variants.counts, order_by_frequency(variants.counts), progress)[0]


def mine_variants(
    variants: Variants, counts: Ints, order: Ints, progress: Progress, size_limit: int = -1
) -> tuple[Model, int]:
    """Merge the variants in ``order``, up to ``size_limit``. Return the model and the number merged."""
    repeatable = find_repeatable_activities(variants, counts)

    def report_progress(done_count: int) -> None:
        progress(done_count / max(len(order), 1), "Mining the model")

    miner = Miner(None, repeatable, variants.codes, variants.offsets, report_progress)
    report_progress(0)
    merged_count = miner.merge_traces(order, size_limit)
    return Model(variants.activities, repeatable, miner.get_tokens()), merged_count


def order_by_frequency(counts: Ints) -> Ints:
    """Return the indices of the nonzero ``counts``, in descending order of count."""
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def find_repeatable_activities(variants: Variants, counts: Ints) -> Mask:
    """Return a mask of the activities that may be in loops. A repeat of any other costs an extra task."""
    width = max(len(variants.activities), 1)
    variant_of_event = np.repeat(np.arange(len(variants), dtype=np.int64), np.diff(variants.offsets))
    pairs, event_counts = np.unique(variant_of_event * width + variants.codes, return_counts=True)
    cases = counts[pairs // width]
    case_counts = np.bincount(pairs % width, cases, len(variants.activities))
    repeat_counts = np.bincount(pairs % width, cases * (event_counts > 1), len(variants.activities))
    return repeat_counts >= np.maximum(MIN_REPEAT_FRACTION * case_counts, MIN_REPEAT_CASES)
