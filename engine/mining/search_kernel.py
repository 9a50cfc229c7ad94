# cython: infer_types=True, annotation_typing=False
"""Finds the cheapest alignment of a trace with a model to which OR blocks and branches may be added.

This is approximate regular expression matching with affine gap costs. For each *column* (the number of
events consumed), it visits the gaps that are reachable within the budget, in one of three modes: on an
existing path (``ON_PATH``), on the new branch of a new OR block around the items passed (``NEW_BLOCK``),
or on a new branch of the OR block at that gap (``NEW_BRANCH``).

A cost is ``VERTEX`` for each new vertex, plus 1 for each rewrite, extra event and skipped task. So the
smallest model wins, then the smallest deviation, and only a fitting trace costs 0. Vertices of activities
that the model lacks are not counted: every rewrite has them, and omitting them keeps budgets tight.

The branches of an AND block share no activity, so each is searched separately on its *view*: the projection
of the trace on its activities.
"""

from collections.abc import Callable

import cython
import numpy as np

from engine.arrays import Codes, Mask
from engine.mining.text_kernel import allocate_buffers, grow_buffer

if not cython.compiled:
    from engine.mining.text_kernel import TokenBuffer, hash_activity
    from engine.mining.tokens import AND, JOIN, LOOP, NEXT, OR

    # The kinds of path record. A record has its kind, its parent record and two arguments:
    PASS = 0  # gap, column: the path passes the gap
    MATCH = 1  # task, event: the task takes the event
    OPEN = 2  # gap, index in a view: a new branch starts, with the events from that index
    CLOSE = 3  # gap, index: that branch ends, as part of a new OR block
    BRANCH = 4  # gap, index: that branch ends, as part of the OR block at the gap
    BOTH = 5  # the last records of an AND block's two branches
    VERTEX_SHIFT = 24

VERTEX = 1 << VERTEX_SHIFT
INF = 1 << 62

ON_PATH = cython.declare(cython.longlong, 0)
NEW_BLOCK = cython.declare(cython.longlong, 1)
NEW_BRANCH = cython.declare(cython.longlong, 2)
BLOCKED = cython.declare(cython.longlong, 0)
UNUSED = cython.declare(cython.longlong, 1)
USED = cython.declare(cython.longlong, 2)
HEARTBEAT_INTERVAL = cython.declare(cython.longlong, 1_000_000 if cython.compiled else 10_000)
"""The number of visits between two calls of the heartbeat."""
SMALL_BLOCK = cython.declare(cython.longlong, 2_000)
"""An AND block is entered from every column while its tokens times the events are at most this."""
SMALL_SEARCH = cython.declare(cython.longlong, 20_000)
"""Above this product of tokens and events, the lookahead for entering an OR branch is shorter."""
MAX_POOL_SIZE = cython.declare(cython.longlong, 4_000_000)
"""Rows of costs are cached until the pool has this many items."""


class AlignmentSearch(TokenBuffer):
    """Aligns ``trace[:event_count]``. ``insertion_cost`` has the cost of adding each event as a task.

    ``state`` has eight items for each gap in this column and the next: the column's stamp, whether a visit is
    pending, and each mode's cost and last record. ``pool`` is an arena for the structures of one search:

    * a view: its event count, the events' positions, the cached row for each start, and a scratch row;
    * a row: its budget, its count of ends, and for each end the cost and last record of a branch;
    * an AND block: its two views, then for each column the first view's column, the cost and last record
      on exit from the block, and the entry state: BLOCKED, UNUSED or USED.

    ``assigned`` has the last search in which each task was matched or assigned to an event. ``and_state`` has
    five items for each AND block: the search that allocated it and its pool index, the branch search that
    last entered it and that path's lag behind the trace, and the number of entries remaining.
    """

    def __init__(
        self, tokens: Codes, repeatable: Mask, max_length: int, heartbeat: Callable[[int], None]
    ) -> None:
        super().__init__(tokens)
        self.heartbeat, self.done_count = heartbeat, 0
        self.work = self.epoch = self.search_id = self.event_count = self.record_count = self.pool_size = 0
        self.records_path = self.records_gaps = False
        self.next_heartbeat, self.work_limit, self.max_entries = HEARTBEAT_INTERVAL, INF, INF
        self.trace, self.insertion_cost = allocate_buffers(2, max_length + 1)
        self.repeatable = np.append(repeatable, False).astype(np.int64).data
        self.marks = np.zeros(len(repeatable) + 1, np.int64).data
        self.state, self.scheduled, self.and_state, self.pool, self.records = allocate_buffers(5, 1)

    def update_index(self) -> int:
        """Rebuild the index and the search buffers if the tokens have changed."""
        if self.is_indexed:
            return 0
        self.build_index()
        capacity = len(self.tokens)
        if len(self.scheduled) < 2 * capacity:
            with cython.gil:
                self.state = np.zeros(16 * capacity, np.int64).data
                self.assigned = np.zeros(capacity, np.int64).data
                self.scheduled = np.zeros(2 * capacity, np.int64).data
                self.and_state = np.zeros(5 * capacity, np.int64).data
        for k in range(self.length + 1):
            # Sentinels stop the scan at AND blocks and at the end of a branch.
            token = self.tokens[k]
            if token == AND or k == self.length or (token <= NEXT and self.tokens[self.block[k]] == AND):
                self.scheduled[2 * k] = self.scheduled[2 * k + 1] = INF
            else:
                self.scheduled[2 * k] = self.scheduled[2 * k + 1] = 0
        self.work += self.length // 4
        return 0

    def search_trace(self, budget: int) -> int:
        """Return the minimum cost, or INF if none is found within ``budget``. Set ``final_record``."""
        self.update_index()
        self.search_id += 1
        self.total_budget = budget
        self.pool_size, self.record_count = 1, 1
        self.lookahead = 16 if self.length * self.event_count <= SMALL_SEARCH else 4
        self.epoch += 1
        if budget:
            for k in range(self.length):
                if self.tokens[k] >= 0:
                    self.marks[self.tokens[k]] = self.epoch
        view = self.create_view(self.event_count)
        for event in range(self.event_count):
            self.insertion_cost[event] = VERTEX + 1 if self.marks[self.trace[event]] == self.epoch else 1
            self.pool[view + 1 + event] = event
        row = self.search_branch(0, view, 0, budget)
        if self.pool[row + 1] <= self.event_count:
            return INF
        self.final_record = self.pool[row + 3 + 2 * self.event_count]
        return self.pool[row + 2 + 2 * self.event_count]

    def search_branch(self, head: int, view: int, start: int, budget: int) -> int:
        """Fill and return the scratch row of ``view``: the branch's costs from ``start`` to each column."""
        count, last = self.pool[view], self.tail[head]
        row = view + 2 * count + 2
        stamp = self.epoch + 1
        self.epoch += count - start + 2
        self.budget = budget
        self.relax_gap(head, stamp, ON_PATH, 0, 0)
        column = horizon = start
        while column <= horizon and self.work < self.work_limit:
            parity, gap = stamp & 1, head
            self.is_active = False
            while True:
                while self.scheduled[2 * gap + parity] < stamp:
                    gap += 1
                if gap == last:
                    break
                if self.tokens[gap] == AND:
                    horizon = max(horizon, self.visit_and_block(gap, stamp, view, column))
                    gap = self.after[gap]
                else:
                    self.scheduled[2 * gap + parity] = 0
                    gap = self.visit_gap(gap, stamp, view, column)
            end, slot = row + 2 + 2 * (column - start), 8 * (2 * last + parity)
            self.pool[end] = INF
            if self.state[slot] == stamp:
                self.visit_gap(last, stamp, view, column)
                self.pool[end], self.pool[end + 1] = self.state[slot + 2], self.state[slot + 3]
            column += 1
            stamp += 1
            if self.is_active:
                horizon = max(horizon, column)
            self.work += 1 + (last - head) // 32
            if self.work > self.next_heartbeat:
                self.next_heartbeat = self.work + HEARTBEAT_INTERVAL
                with cython.gil:
                    self.heartbeat(self.done_count)
        self.pool[row], self.pool[row + 1] = budget, column - start
        return row

    def is_better(self, gap: int, stamp: int, mode: int, cost: int) -> int:
        slot = 8 * (2 * gap + (stamp & 1))
        return cost <= self.budget and (self.state[slot] != stamp or cost < self.state[slot + 2 + 2 * mode])

    def relax_gap(self, gap: int, stamp: int, mode: int, cost: int, record: int) -> None:
        """If ``cost`` is the lowest so far for ``gap`` in ``mode``, store it and schedule a visit."""
        if not self.is_better(gap, stamp, mode, cost):
            return
        index = 2 * gap + (stamp & 1)
        slot = 8 * index
        if self.state[slot] != stamp:
            self.state[slot] = stamp
            self.state[slot + 2] = self.state[slot + 4] = self.state[slot + 6] = INF
        self.state[slot + 1] = True
        self.state[slot + 2 + 2 * mode], self.state[slot + 3 + 2 * mode] = cost, record
        self.scheduled[index] = max(self.scheduled[index], stamp)

    def add_event(self, gap: int, stamp: int, mode: int, cost: int, record: int, event: int) -> None:
        """Add ``event`` to a new branch. Inside a loop, its activity must be repeatable."""
        cost += self.insertion_cost[event]
        if cost <= self.budget and self.repeatable[self.trace[event]] >= self.in_loop[gap]:
            self.relax_gap(gap, stamp + 1, mode, cost, record)
            self.is_active = True

    def visit_gap(self, gap: int, stamp: int, view: int, column: int) -> int:
        """Relax every transition from ``gap``, except into an AND block. Return the next gap to scan."""
        self.work += 1
        slot, token, index = 8 * (2 * gap + (stamp & 1)), self.tokens[gap], view + 1 + column
        remaining = self.pool[view] - column
        cost, record = self.state[slot + 2], self.state[slot + 3]
        block_cost, opening = self.state[slot + 4], self.state[slot + 5]
        if block_cost < cost:
            cost, record = block_cost, self.add_record(CLOSE, opening, gap, index)
        elif cost + 2 * VERTEX < min(block_cost - 1, self.budget):
            block_cost, opening = cost + 2 * VERTEX + 1, self.add_record(OPEN, record, gap, index)
        if self.records_gaps:
            record = self.add_record(PASS, record, gap, column)
        self.state[slot + 1], self.state[slot + 2], self.state[slot + 3] = False, cost, record

        if block_cost <= self.budget:
            if remaining:
                self.add_event(gap, stamp, NEW_BLOCK, block_cost, opening, self.pool[index])
            if token > NEXT:
                self.relax_gap(self.after[gap], stamp, NEW_BLOCK, block_cost + self.min_length[gap], opening)

        if token >= 0:
            if remaining and token == self.trace[self.pool[index]] and cost <= self.budget:
                record = self.add_record(MATCH, record, gap, self.pool[index])
                self.relax_gap(gap + 1, stamp + 1, ON_PATH, cost, record)
                self.is_active = True
        elif token == OR:
            self.visit_or_block(gap, stamp, view, column, cost, record)
        elif token == LOOP:
            self.relax_gap(gap + 1, stamp, ON_PATH, cost, record)
        elif token in (NEXT, JOIN):
            block = self.block[gap]
            if self.tokens[block] != AND:
                self.relax_gap(self.after[block], stamp, ON_PATH, cost, record)
            if self.tokens[block] == LOOP and self.is_better(block + 1, stamp, ON_PATH, cost):
                self.relax_gap(block + 1, stamp, ON_PATH, cost, record)
                return block + 1
        return gap + 1

    def visit_or_block(self, gap: int, stamp: int, view: int, column: int, cost: int, record: int) -> int:
        """Pass an OR block by an existing branch, or by a new branch of activities that the block lacks.

        Only a block that cannot be skipped gains branches, and never an empty one. So a skip or an extra
        task costs the same beside an OR block as elsewhere.
        """
        slot, index, after = 8 * (2 * gap + (stamp & 1)), view + 1 + column, self.after[gap]
        remaining = self.pool[view] - column
        branch_cost, opening = self.state[slot + 6], self.state[slot + 7]
        if not self.min_length[gap] and not self.records_gaps:
            self.relax_gap(after, stamp, ON_PATH, cost, record)
        if self.is_better(after, stamp, ON_PATH, branch_cost):
            self.relax_gap(after, stamp, ON_PATH, branch_cost, self.add_record(BRANCH, opening, gap, index))
        skip = cost + 1 + self.min_length[gap]
        if remaining and self.min_length[gap] and min(skip, branch_cost) <= self.budget:
            head, bit = gap + 1, hash_activity(self.trace[self.pool[index]])
            while head < after and not self.signature[head] & bit:
                head = self.tail[head] + 1
            if head == after:
                if skip < branch_cost:
                    branch_cost, opening = skip, self.add_record(OPEN, record, gap, index)
                self.add_event(gap, stamp, NEW_BRANCH, branch_cost, opening, self.pool[index])
        if cost > self.budget:
            return 0

        # Enter a branch only if it contains an upcoming event that is reachable within the budget.
        mask, slack = 0, self.budget - cost
        for k in range(index, index + min(remaining, self.lookahead)):
            mask |= hash_activity(self.trace[self.pool[k]])
            slack -= self.insertion_cost[self.pool[k]]
            if slack < 0:
                break
        head = gap + 1
        while head < after:
            if self.signature[head] & mask or self.records_gaps:
                self.relax_gap(head, stamp, ON_PATH, cost, record)
            head = self.tail[head] + 1
        return 0

    def visit_and_block(self, gap: int, stamp: int, view: int, column: int) -> int:
        """Enter and exit an AND block in ``column``. Return the last column in which it can be exited."""
        slot, horizon = 8 * (2 * gap + (stamp & 1)), 0
        if self.state[slot] == stamp and self.state[slot + 1]:
            self.visit_gap(gap, stamp, view, column)
            cost, record = self.state[slot + 2], self.state[slot + 3]
            budget, is_active = self.budget, self.is_active
            if cost <= budget and self.should_enter(gap, stamp, view, column, cost):
                block = self.project_events(gap, view)
                start = self.pool[block + 2 + 4 * column]
                row_a = self.get_branch_row(gap + 1, self.pool[block], start, budget - cost)
                head_b = self.tail[gap + 1] + 1
                row_b = self.get_branch_row(head_b, self.pool[block + 1], column - start, budget - cost)
                self.budget, self.is_active = budget, is_active
                for end in range(column, self.pool[view] + 1):
                    exit_slot = block + 2 + 4 * end
                    count_a = self.pool[exit_slot] - start
                    count_b = end - column - count_a
                    if count_a >= self.pool[row_a + 1] or count_b >= self.pool[row_b + 1]:
                        break
                    end_a, end_b = row_a + 2 + 2 * count_a, row_b + 2 + 2 * count_b
                    total = cost + min(self.pool[end_a], budget + 1) + min(self.pool[end_b], budget + 1)
                    if total <= budget:
                        horizon = end
                        if total < self.pool[exit_slot + 1]:
                            both = self.add_record(BOTH, record, self.pool[end_a + 1], self.pool[end_b + 1])
                            self.pool[exit_slot + 1], self.pool[exit_slot + 2] = total, both
                self.work += max(horizon - column, 0) // 4
            elif not self.min_length[gap]:
                self.relax_gap(self.after[gap], stamp, ON_PATH, cost, record)
        if self.and_state[5 * gap] == self.search_id:
            exit_slot = self.and_state[5 * gap + 1] + 2 + 4 * column
            cost, record = self.pool[exit_slot + 1], self.pool[exit_slot + 2]
            self.relax_gap(self.after[gap], stamp, ON_PATH, cost, record)
            self.pool[exit_slot + 1] = INF
        return horizon

    def should_enter(self, gap: int, stamp: int, view: int, column: int, cost: int) -> int:
        """Return whether to search the branches of an AND block from ``column``.

        A rewritten path enters a large block only at one of the block's events, and only if it has matched
        more events than every earlier entrant: other entries seldom save the cost of one block. At most
        ``max_entries`` columns are entered in this way.
        """
        if not cost or (self.after[gap] - gap) * self.event_count <= SMALL_BLOCK:
            return True
        entry = self.project_events(gap, view) + 5 + 4 * column
        run_id, lag = stamp - column, (cost >> VERTEX_SHIFT) - column
        if column == self.pool[view] or (
            self.and_state[5 * gap + 2] == run_id and self.and_state[5 * gap + 3] <= lag
        ):
            return False
        if self.pool[entry] == UNUSED and self.and_state[5 * gap + 4]:
            self.pool[entry] = USED
            self.and_state[5 * gap + 4] -= 1
        if self.pool[entry] != USED:
            return False
        self.and_state[5 * gap + 2], self.and_state[5 * gap + 3] = run_id, lag
        return True

    def get_branch_row(self, head: int, view: int, start: int, budget: int) -> int:
        """Return a branch's costs from ``start``. Caching rows avoids exponential work in nested blocks."""
        memo = view + self.pool[view] + 1 + start
        cached = self.pool[memo]
        if cached and self.pool[cached] >= budget:
            return cached
        if cached or budget > 8 * VERTEX:
            budget = self.total_budget  # The row is then never recomputed.
        row = self.search_branch(head, view, start, budget)
        if self.pool_size > MAX_POOL_SIZE:
            return row
        count = 2 + 2 * self.pool[row + 1]
        cached = self.allocate_pool(count)
        for k in range(count):
            self.pool[cached + k] = self.pool[row + k]
        self.pool[memo] = cached
        return cached

    def project_events(self, gap: int, view: int) -> int:
        """Partition the events of ``view`` between the branches of an AND block; return its pool index.

        Activities that neither branch has all go to one, so the branches stay disjoint after a rewrite. That
        is the branch that lacks more events, which these may replace, or in a tie the larger branch.
        """
        if self.and_state[5 * gap] == self.search_id:
            return self.and_state[5 * gap + 1]
        count, middle, after = self.pool[view], self.tail[gap + 1], self.after[gap]
        self.epoch += 2
        mark = self.epoch
        for k in range(gap + 1, after):
            if self.tokens[k] >= 0:
                self.marks[self.tokens[k]] = mark - (k < middle)
        min_length_a, k = 0, gap + 1
        while k < middle:
            min_length_a += self.min_length[k]
            k = self.after[k]
        count_a, count_b = 0, 0
        for index in range(view + 1, view + 1 + count):
            activity_mark = self.marks[self.trace[self.pool[index]]]
            if activity_mark == mark - 1:
                count_a += 1
            elif activity_mark == mark:
                count_b += 1
        bias = max(min_length_a - count_a, 0) - max(self.min_length[gap] - min_length_a - count_b, 0)
        if bias == 0:
            bias = (middle - gap) - (after - 1 - middle)
        if bias >= 0:
            count_a = count - count_b

        block = self.allocate_pool(6 + 4 * count)
        view_a, view_b = self.create_view(count_a), self.create_view(count - count_a)
        self.pool[block], self.pool[block + 1] = view_a, view_b
        used_a = 0
        for column in range(count + 1):
            self.pool[block + 2 + 4 * column], self.pool[block + 3 + 4 * column] = used_a, INF
            if column < count:
                event = self.pool[view + 1 + column]
                activity_mark = self.marks[self.trace[event]]
                self.pool[block + 5 + 4 * column] = UNUSED if activity_mark >= mark - 1 else BLOCKED
                if activity_mark == mark - 1 or (bias >= 0 and activity_mark != mark):
                    self.pool[view_a + 1 + used_a] = event
                    used_a += 1
                else:
                    self.pool[view_b + 1 + column - used_a] = event
        self.work += (count + after - gap) // 8
        self.and_state[5 * gap], self.and_state[5 * gap + 1] = self.search_id, block
        self.and_state[5 * gap + 2], self.and_state[5 * gap + 4] = 0, self.max_entries
        return block

    def create_view(self, count: int) -> int:
        view = self.allocate_pool(4 * count + 6)
        self.pool[view] = count
        for memo in range(view + count + 1, view + 2 * count + 2):
            self.pool[memo] = 0
        return view

    def allocate_pool(self, count: int) -> int:
        self.pool_size += count
        if self.pool_size > len(self.pool):
            with cython.gil:
                self.pool = grow_buffer(self.pool, self.pool_size + 256)
        return self.pool_size - count

    def add_record(self, kind: int, parent: int, first: int, second: int) -> int:
        """Append a record if ``records_path``, and return its index. Record 0 is the start of a branch."""
        if not self.records_path:
            return 0
        record = 4 * self.record_count
        if record + 4 > len(self.records):
            with cython.gil:
                self.records = grow_buffer(self.records, record + 256)
        self.records[record], self.records[record + 1] = kind, parent
        self.records[record + 2], self.records[record + 3] = first, second
        self.record_count += 1
        return record
