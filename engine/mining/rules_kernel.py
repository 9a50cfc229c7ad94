# cython: infer_types=True, annotation_typing=False
"""The rewriting rules, and the greedy choice among them.

The search returns the smallest rewrite that uses only OR blocks: a skipped fragment, extra tasks, or tasks
that replace a fragment. Each unmatched event then yields candidate AND and LOOP blocks, and a candidate is
kept if it lowers the total cost.
"""

from collections.abc import Callable

import cython
import numpy as np

from engine.arrays import Codes, Mask
from engine.mining.text_kernel import allocate_buffers, grow_buffer

if not cython.compiled:
    from engine.mining.search_kernel import BOTH, BRANCH, CLOSE, INF, MATCH, OPEN, VERTEX, AlignmentSearch
    from engine.mining.tokens import AND, JOIN, LOOP, NEXT, OR

MAX_SEARCH_WORK = cython.declare(cython.longlong, 2_000_000)
"""The visits allowed for one search, which bounds its memory. Only very long traces approach it."""
MAX_TRIAL_WORK = cython.declare(cython.longlong, 1_000_000)
"""After this many visits for one trace, no more AND and LOOP blocks are tried."""
MAX_MERGE_WORK = cython.declare(cython.longlong, 10_000_000)
"""After this many visits for one trace, ``replace_middle`` is used instead of the search."""
RETRY_MAX_ENTRIES = cython.declare(cython.longlong, 2)
"""A search that exceeds its work limit is retried with this ``max_entries`` and twice the limit."""
MAX_AND_DEPTH = cython.declare(cython.longlong, 32)
"""Bounds the recursion of the search."""
MAX_TRIED = cython.declare(cython.longlong, 64)


class Rewriter(AlignmentSearch):
    """Rewrites the tokens so that the trace fits. The best rewrite so far has the cost ``cost``, and:

    * ``edits``, last first, each with three items: CLOSE or BRANCH, and its first and last gap;
    * for each event, the task that ``matched`` it, or else -1 and the edit that adds it (``edit_of``);
    * for each event, the ``nearest_task`` of its activity and the nearest unassigned ``free_task``, or -1.
    """

    def __init__(
        self, tokens: Codes, repeatable: Mask, max_length: int, heartbeat: Callable[[int], None]
    ) -> None:
        super().__init__(tokens, repeatable, max_length, heartbeat)
        self.matched, self.edit_of, self.new_tokens = allocate_buffers(3, max_length + 1)
        self.nearest_task, self.free_task = allocate_buffers(2, max_length + 1)
        self.path, self.edits = allocate_buffers(2, 1)
        self.tried_keys = np.zeros(MAX_TRIED, np.int64).data
        self.cost = self.edit_count = self.path_length = self.tried_count = self.trial_limit = 0

    def rewrite_model(self) -> int:
        """Merge a trace that does not fit."""
        original_version, self.max_entries = self.version, INF
        self.trial_limit, merge_limit = self.work + MAX_TRIAL_WORK, self.work + MAX_MERGE_WORK
        while True:
            # Most rewrites are small, and a small budget keeps most of the model out of the search.
            vertices, max_vertices = 2, self.event_count + 2
            while not self.find_rewrite((vertices + 1) * VERTEX - 1):
                if vertices >= max_vertices or self.work >= merge_limit:
                    self.revert_tokens(original_version)
                    return self.replace_middle()
                vertices = min(2 * vertices + 2, max_vertices) if vertices < 14 else max_vertices
            for event in range(self.event_count):
                if self.cost <= 2 * VERTEX or self.work >= self.trial_limit:
                    break
                if self.matched[event] < 0 and not self.repeat_fragment(event):
                    self.interleave_neighbours(event)
                    self.work += self.event_count // 16
            if self.add_branches():
                return 0
            if self.work >= merge_limit:
                self.revert_tokens(original_version)
                return self.replace_middle()

    def find_rewrite(self, budget: int) -> int:
        """Search, and store the result as the best rewrite. Return whether one is within ``budget``."""
        self.records_path = True
        self.work_limit = self.work + MAX_SEARCH_WORK * (1 if self.max_entries > RETRY_MAX_ENTRIES else 2)
        cost = self.search_trace(budget)
        if self.work >= self.work_limit and self.max_entries > RETRY_MAX_ENTRIES:
            self.max_entries = RETRY_MAX_ENTRIES
            return self.find_rewrite(budget)
        self.records_path, self.work_limit = False, INF
        if cost == INF:
            return False
        self.cost, self.tried_count = cost, 0
        self.read_edits()
        if cost > 2 * VERTEX:
            self.assign_tasks()
        return True

    def backtrack_path(self) -> int:
        """Fill ``path`` with the records of the best path, last first, one AND branch after the other."""
        self.path_length = 0
        stack = self.allocate_pool(2 * self.and_depth + 2)
        top, record = stack, self.final_record
        while record or top > stack:
            if not record:
                top -= 1
                record = self.pool[top]
            elif self.records[record] == BOTH:
                self.pool[top], self.pool[top + 1] = self.records[record + 1], self.records[record + 2]
                top += 2
                record = self.records[record + 3]
            else:
                if self.path_length == len(self.path):
                    with cython.gil:
                        self.path = grow_buffer(self.path, self.path_length + 64)
                        self.edits = grow_buffer(self.edits, 2 * len(self.path))
                self.path[self.path_length] = record
                self.path_length += 1
                record = self.records[record + 1]
        return 0

    def read_edits(self) -> int:
        self.backtrack_path()
        self.edit_count = 0
        for k in range(self.path_length):
            record = self.path[k]
            kind, gap, index = self.records[record], self.records[record + 2], self.records[record + 3]
            if kind == MATCH:
                self.matched[index] = gap
            elif kind != OPEN:
                opening, edit = self.records[record + 1], 3 * self.edit_count
                self.edits[edit], self.edits[edit + 1] = kind, self.records[opening + 2]
                self.edits[edit + 2] = gap if kind == CLOSE else self.after[gap]
                for extra in range(self.records[opening + 3], index):
                    self.matched[self.pool[extra]], self.edit_of[self.pool[extra]] = -1, edit
                self.edit_count += 1
        return 0

    def assign_tasks(self) -> None:
        """Fill ``nearest_task`` and ``free_task``."""
        for event in range(self.event_count):
            self.nearest_task[event] = self.free_task[event] = self.matched[event]
            if self.matched[event] >= 0:
                self.assigned[self.matched[event]] = self.search_id
        for event in range(self.event_count):
            cost = self.insertion_cost[event]
            if self.matched[event] >= 0 or cost < VERTEX or self.work > self.trial_limit:
                continue
            first, last = self.edits[self.edit_of[event] + 1], self.edits[self.edit_of[event] + 2]
            min_distance = min_free_distance = INF
            for k in range(self.length):
                if self.tokens[k] != self.trace[event]:
                    continue
                distance = max(first - k, k + 1 - last, 0)
                if distance < min_distance:
                    min_distance, self.nearest_task[event] = distance, k
                if distance < min_free_distance and self.assigned[k] != self.search_id:
                    min_free_distance, self.free_task[event] = distance, k
            if self.free_task[event] >= 0:
                self.assigned[self.free_task[event]] = self.search_id
            self.work += self.length // 16

    def add_branches(self) -> int:
        """Apply the OR rules: F becomes OR(F, s), or an OR block gains the branch s. F or s may be empty.

        Edits from two iterations of a loop may overlap. Then only one is applied, and the result is false.
        """
        self.version += 1
        min_gap, skipped_count = self.length + 1, 0
        for edit_index in range(self.edit_count):
            edit = 3 * edit_index
            kind, first, last = self.edits[edit], self.edits[edit + 1], self.edits[edit + 2]
            if kind == BRANCH:
                first = last = last - 1
            if last > min_gap or first == min_gap:
                skipped_count += 1
                continue
            min_gap, count = first, 0
            for event in range(self.event_count):
                if self.matched[event] < 0 and self.edit_of[event] == edit:
                    self.new_tokens[count] = self.trace[event]
                    count += 1
            if kind == CLOSE:
                self.insert_token(last, JOIN)
            self.insert_tasks(last, count)
            self.insert_token(last, NEXT)
            if kind == CLOSE:
                self.insert_token(first, OR)
        return skipped_count == 0

    def insert_tasks(self, gap: int, count: int) -> int:
        """Insert ``new_tokens[:count]`` at ``gap``. A run of 3 or more of a repeatable activity is a loop."""
        read = written = 0
        while read < count:
            activity, stop = self.new_tokens[read], read + 1
            while self.repeatable[activity] and stop < count and self.new_tokens[stop] == activity:
                stop += 1
            if stop - read >= 3:
                self.new_tokens[written] = LOOP
                self.new_tokens[written + 1], self.new_tokens[written + 2] = activity, JOIN
                read, written = stop, written + 3
            else:
                self.new_tokens[written] = activity
                read, written = read + 1, written + 1
        self.open_gap(gap, written)
        for k in range(written):
            self.tokens[gap + k] = self.new_tokens[k]
        return 0

    def replace_middle(self) -> int:
        """Add one OR block between the common prefix and suffix, for a trace too long to search."""
        first, last, start, stop = 0, self.length, 0, self.event_count
        while first < last and start < stop and self.tokens[first] == self.trace[start]:
            first, start = first + 1, start + 1
        while first < last and start < stop and self.tokens[last - 1] == self.trace[stop - 1]:
            last, stop = last - 1, stop - 1
        for event in range(self.event_count):
            self.matched[event], self.edit_of[event] = -1 if start <= event < stop else 0, 0
        if len(self.edits) < 3:
            with cython.gil:
                self.edits = grow_buffer(self.edits, 3)
        self.edits[0], self.edits[1], self.edits[2], self.edit_count = CLOSE, first, last, 1
        return self.add_branches()

    def interleave_neighbours(self, event: int) -> int:
        """Try the AND rule, if the free task of ``event`` is out of order with those of other events."""
        item, edit_start = self.free_task[event], self.edits[self.edit_of[event] + 1]
        edit_stop = self.edits[self.edit_of[event] + 2]
        while item >= 0:
            head = self.head[item]
            early_count, late_task = 0, INF
            for other in range(self.event_count):
                if other > event and head <= self.free_task[other] < item:
                    early_count += 1
                elif other < event and self.after[item] <= self.free_task[other] < self.tail[head]:
                    late_task = min(late_task, self.free_task[other])
            if early_count and self.interleave_at(head, item):
                return True
            if late_task < INF and self.interleave_at(head, self.find_item(head, late_task)):
                return True
            if head <= edit_start and edit_stop <= self.tail[head]:
                break
            item = self.block[item]
        return False

    def interleave_at(self, head: int, middle: int) -> int:
        """Try F G -> AND(F, G), where F and G meet at ``middle`` and are as short as the trace allows."""
        overlap_start, overlap_end = self.event_count, -1
        for event in range(self.event_count):
            if head <= self.free_task[event] < middle:
                overlap_end = event
            elif middle <= self.free_task[event] < self.tail[head]:
                overlap_start = min(overlap_start, event)
        low = high = middle
        for event in range(overlap_start, overlap_end + 1):
            if head <= self.free_task[event] < self.tail[head]:
                low, high = min(low, self.free_task[event]), max(high, self.free_task[event])
        first, last = self.find_item(head, low), self.after[self.find_item(head, high)]
        self.epoch += 1
        for k in range(first, last):
            if self.tokens[k] >= 0 and k < middle:
                self.marks[self.tokens[k]] = self.epoch
            elif self.tokens[k] >= 0 and self.marks[self.tokens[k]] == self.epoch:
                return False
        return self.try_block(AND, first, middle, last)

    def repeat_fragment(self, event: int) -> int:
        """Try the LOOP rule on the tasks of the unmatched events from ``event``, then with the one before."""
        task, edit = self.nearest_task[event], self.edit_of[event]
        if task < 0 or not self.repeatable[self.trace[event]]:
            return False
        low = high = task
        for other in range(event + 1, self.event_count):
            if self.matched[other] < 0 and self.edit_of[other] == edit:
                if self.nearest_task[other] < 0 or not self.repeatable[self.trace[other]]:
                    break
                low, high = min(low, self.nearest_task[other]), max(high, self.nearest_task[other])
        if self.repeat_between(low, high) or self.repeat_between(task, task):
            return True
        previous_task = self.matched[event - 1] if event else -1
        return previous_task >= 0 and self.repeat_between(min(low, previous_task), max(high, previous_task))

    def repeat_between(self, low: int, high: int) -> int:
        """Try F -> LOOP(F) on the smallest fragment with tasks ``low`` and ``high``, if it is repeatable."""
        first = low
        while self.tail[self.head[first]] < high:
            first = self.block[first]
        head = self.head[first]
        last = self.after[self.find_item(head, high)]
        if first == head and last == self.tail[head] and head and self.tokens[head - 1] == LOOP:
            return False
        for k in range(first, last):
            if self.tokens[k] >= 0 and not self.repeatable[self.tokens[k]]:
                return False
        return self.try_block(LOOP, first, last, last)

    def try_block(self, kind: int, first: int, middle: int, last: int) -> int:
        """Wrap ``first:last`` in a block, and keep it if that lowers the cost, including its own."""
        key = (first * (self.length + 1) + middle) * (self.length + 1) + last
        for k in range(min(self.tried_count, MAX_TRIED)):
            if self.tried_keys[k] == key:
                return False
        self.tried_keys[self.tried_count % MAX_TRIED] = key
        self.tried_count += 1

        self.version += 1
        self.insert_token(last, JOIN)
        if kind == AND:
            self.insert_token(middle, NEXT)
        self.insert_token(first, kind)
        self.update_index()
        if self.and_depth <= MAX_AND_DEPTH and self.find_rewrite(self.cost - 2 * VERTEX - 1):
            return True
        self.revert_tokens(self.version - 1)
        self.update_index()
        return False
