# cython: infer_types=True, annotation_typing=False
"""A mutable buffer of a model's tokens, with an index of its block structure."""

import cython
import numpy as np

from engine.arrays import Codes, Mask

if not cython.compiled:
    from engine.mining.tokens import AND, END, JOIN, LOOP, NEXT, OR


def hash_activity(activity: int) -> int:
    """Return the bit of ``activity`` in a signature. Bits collide, so a signature only proves absence."""
    return cython.cast(cython.longlong, 1) << (activity % 61)


def allocate_buffers(count: int, length: int) -> list[memoryview]:
    """Return zeroed int64 buffers. Unlike an array's, a memoryview's items are ``int``, as when compiled."""
    return [row.data for row in np.zeros((count, length), np.int64)]


def grow_buffer(values: memoryview, length: int) -> memoryview:
    """Return a copy of ``values`` with capacity for at least ``length`` items."""
    grown = np.zeros(2 * length, np.int64)
    grown[: len(values)] = values
    return grown.data


class TokenBuffer:
    """``length`` tokens followed by END. ``build_index`` computes, for the token or gap ``k``:

    ============== ====================================================================================
    ``after``      the gap after the item that starts at ``k``
    ``head``       the first gap of the branch that contains gap ``k``
    ``tail``       the last gap of the branch that starts at gap ``k``
    ``block``      the split of the block that contains gap ``k``, or -1
    ``in_loop``    whether gap ``k`` is inside a loop
    ``min_length`` the length of the shortest trace of the item that starts at ``k``
    ``signature``  the bits of the activities in the branch that starts at gap ``k``
    ============== ====================================================================================
    """

    def __init__(self, tokens: Codes) -> None:
        self.length = len(tokens)
        self.version = 0
        self.tokens = np.append(tokens.astype(np.int64), END).data
        self.versions = np.zeros(len(tokens) + 1, np.int64).data
        self.reserve_capacity(len(tokens) + 32)
        self.size = int(np.count_nonzero(tokens != NEXT))
        self.is_indexed = False

    def copy_tokens(self) -> Codes:
        return np.array(self.tokens[: self.length], np.int32)

    def find_new_tokens(self, version: int) -> Mask:
        """Return a mask of the tokens that were inserted after ``version``."""
        return np.array(self.versions[: self.length]) > version

    def reserve_capacity(self, length: int) -> int:
        if length >= len(self.tokens):
            with cython.gil:
                self.tokens, self.versions = (
                    grow_buffer(self.tokens, length),
                    grow_buffer(self.versions, length),
                )
                self.after, self.head, self.tail, self.block = allocate_buffers(4, len(self.tokens))
                self.in_loop, self.min_length, self.signature = allocate_buffers(3, len(self.tokens))
        return 0

    def open_gap(self, gap: int, count: int) -> int:
        """Insert ``count`` uninitialised tokens of the current version. Each counts as a vertex."""
        self.reserve_capacity(self.length + count)
        for k in range(self.length, gap - 1, -1):
            self.tokens[k + count] = self.tokens[k]
            self.versions[k + count] = self.versions[k]
        for k in range(gap, gap + count):
            self.versions[k] = self.version
        self.length += count
        self.size += count
        self.is_indexed = False
        return 0

    def insert_token(self, gap: int, token: int) -> int:
        self.open_gap(gap, 1)
        self.tokens[gap] = token
        if token == NEXT:
            self.size -= 1
        return 0

    def revert_tokens(self, version: int) -> None:
        """Delete the tokens that were inserted after ``version``."""
        if version == self.version:
            return
        kept_count = 0
        for k in range(self.length + 1):
            if self.versions[k] <= version:
                self.tokens[kept_count] = self.tokens[k]
                self.versions[kept_count] = self.versions[k]
                kept_count += 1
            elif self.tokens[k] != NEXT:
                self.size -= 1
        self.length = kept_count - 1
        self.version = version
        self.is_indexed = False

    def build_index(self) -> None:
        """Compute the block structure, and ``and_depth``: the maximum nesting depth of AND blocks."""
        block, head, signature, event_count, depth = -1, 0, 0, 0, 0
        self.and_depth = 0
        for k in range(self.length + 1):
            token = self.tokens[k]
            self.head[k], self.block[k], self.after[k] = head, block, k + 1
            self.in_loop[k] = block >= 0 and (self.tokens[block] == LOOP or self.in_loop[block] > 0)
            if token >= 0:
                self.min_length[k] = 1
                signature |= hash_activity(token)
                event_count += 1
            elif token > NEXT:
                # The outer branch's running totals are saved in its own entries until the block ends.
                self.signature[head], self.tail[head] = signature, event_count
                self.min_length[k] = self.length if token == OR else 0
                block, head, signature, event_count = k, k + 1, 0, 0
                if token == AND:
                    depth += 1
                self.and_depth = max(self.and_depth, depth)
            else:
                self.signature[head], self.tail[head] = signature, k
                if token == END:
                    break
                if self.tokens[block] == OR:
                    self.min_length[block] = min(self.min_length[block], event_count)
                else:
                    self.min_length[block] += event_count
                self.signature[self.head[block]] |= signature
                head, signature, event_count = k + 1, 0, 0
                if token == JOIN:
                    self.after[block] = k + 1
                    if self.tokens[block] == AND:
                        depth -= 1
                    head = self.head[block]
                    signature, event_count = self.signature[head], self.tail[head] + self.min_length[block]
                    block = self.block[block]
        self.is_indexed = True

    def find_item(self, head: int, token: int) -> int:
        """Return the item that contains ``token`` in the branch at ``head``, or -1 if it is outside."""
        if not head <= token < self.tail[head]:
            return -1
        while self.head[token] != head:
            token = self.block[token]
        return token
