"""The record of one merge, from which it can be explained later without another search."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from typing import Self

import numpy as np

from engine.arrays import Codes, Ints, Mask
from engine.mining.miner_kernel import Miner
from engine.mining.model_graph import BlockStructure
from engine.mining.tokens import AND, BLOCK_NAMES, JOIN, NEXT, OR

PathEvent = tuple[int, int | None]
"""An activity, and the position of its event in the trace, or ``None`` if the trace lacks it."""


@dataclass(frozen=True, eq=False)
class Rewrite:
    model: Codes
    """The tokens before the merge. Rewrites of the same model share them."""
    indices: Ints
    added: Codes
    """The tokens that the merge inserts, at ``indices`` in the merged model."""

    @classmethod
    def from_merge(cls, miner: Miner, model: Codes, trace: int) -> Self:
        """Merge ``trace`` with a ``miner`` that holds ``model``, record the rewrite and roll it back."""
        version = miner.version
        miner.merge_traces(np.array([trace], np.int64))
        indices = np.flatnonzero(miner.find_new_tokens(version))
        added = miner.copy_tokens()[indices]
        miner.roll_back(version)
        return cls(model, indices, added)

    @property
    def cost(self) -> int:
        return int(np.count_nonzero(self.added != NEXT))

    def find_normal_path(self, codes: Codes, repeatable: Mask) -> list[PathEvent]:
        """Return the path of ``model`` that corresponds to the merged trace, ``codes``."""
        tokens = np.insert(self.model, self.indices - np.arange(len(self.indices)), self.added)
        is_new = np.zeros(len(tokens), bool)
        is_new[self.indices] = True
        miner = Miner(tokens, repeatable, codes, np.array([0, len(codes)], np.int64), lambda _: None)
        return _undo_rewrites(codes.tolist(), tokens.tolist(), is_new.tolist(), miner.replay_trace(0))


def _undo_rewrites(
    trace: Sequence[int], tokens: list[int], is_new: list[bool], moves: list[tuple[int, int]]
) -> list[PathEvent]:
    """Follow the replay ``moves`` through the merged model, undoing the rewrite of each new token."""
    blocks = BlockStructure(tokens)
    inserted = {trace[event] for gap, event in moves if event >= 0 and is_new[gap]}
    branches: list[list[PathEvent]] = [[]]
    previous = repeat_end = -1
    for gap, event in moves:
        source, previous = previous, gap
        if gap <= source and is_new[source]:
            repeat_end = max(repeat_end, source)
        if gap <= repeat_end:
            continue
        repeat_end = -1
        if gap > source >= 0 and tokens[source] == OR and tokens[gap - 1] == NEXT and is_new[gap - 1]:
            old_tokens = [tokens[k] for k in range(source, blocks.join[source] + 1) if not is_new[k]]
            branches[-1] += [(activity, None) for activity in _find_closest_path(old_tokens, inserted)]
        if gap == len(tokens):
            break
        token = tokens[gap]
        if token >= 0 and not is_new[gap]:
            branches[-1].append((token, event))
        elif token == AND or (token == NEXT and tokens[blocks.split[gap]] == AND):
            branches.append([])
        elif token == JOIN and tokens[blocks.split[gap]] == AND:
            second, first = branches.pop(), branches.pop()
            branches[-1] += first + second if is_new[gap] else _interleave_branches(first, second)
    return branches[0]


def _find_closest_path(tokens: list[int], available: Collection[int]) -> list[int]:
    """Return the path with the fewest activities that are not ``available``; in a tie, the shortest."""
    stack: list[tuple[int, list[list[int]]]] = [(AND, [[]])]
    for token in tokens:
        if token >= 0:
            stack[-1][1][-1].append(token)
        elif token in BLOCK_NAMES:
            stack.append((token, [[]]))
        elif token == NEXT and stack[-1][0] == OR:
            stack[-1][1].append([])
        elif token == JOIN:
            closest = min(stack.pop()[1], key=lambda path: (sum(a not in available for a in path), len(path)))
            stack[-1][1][-1] += closest
    return stack[0][1][0]


def _interleave_branches(first: list[PathEvent], second: list[PathEvent]) -> list[PathEvent]:
    def attach_positions(events: list[PathEvent]) -> Iterator[tuple[int, PathEvent]]:
        position = -1
        for event in events:
            position = position if event[1] is None else event[1]
            yield position, event

    merged = merge(attach_positions(first), attach_positions(second), key=lambda entry: entry[0])
    return [event for _, event in merged]
