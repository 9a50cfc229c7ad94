from engine.mining.text_kernel cimport AND, END, JOIN, LOOP, NEXT, OR, Int, TokenBuffer, hash_activity

cdef enum:
    PASS, MATCH, OPEN, CLOSE, BRANCH, BOTH

cdef enum:
    VERTEX_SHIFT = 24

cdef Int VERTEX, INF

cdef class AlignmentSearch(TokenBuffer):
    cdef object heartbeat
    cdef readonly Int work, done_count
    cdef Int next_heartbeat, work_limit, max_entries, epoch, budget, total_budget, lookahead
    cdef Int is_active, records_path, records_gaps
    cdef Int event_count, pool_size, record_count, search_id, final_record
    cdef Int[::1] repeatable, trace, insertion_cost, state, scheduled, assigned, and_state, pool, records, marks

    cdef int update_index(self) except -1 nogil
    cdef Int search_trace(self, Int budget) except -1 nogil
    cdef Int search_branch(self, Int head, Int view, Int start, Int budget) except -1 nogil
    cdef inline void relax_gap(self, Int gap, Int stamp, Int mode, Int cost, Int record) noexcept nogil
    cdef inline Int is_better(self, Int gap, Int stamp, Int mode, Int cost) noexcept nogil
    cdef inline void add_event(self, Int gap, Int stamp, Int mode, Int cost, Int record, Int event) noexcept nogil
    cdef inline int visit_gap(self, Int gap, Int stamp, Int view, Int column) except -1 nogil
    cdef inline int visit_or_block(self, Int gap, Int stamp, Int view, Int column, Int cost, Int record) except -1 nogil
    cdef Int visit_and_block(self, Int gap, Int stamp, Int view, Int column) except -1 nogil
    cdef Int should_enter(self, Int gap, Int stamp, Int view, Int column, Int cost) except -1 nogil
    cdef Int get_branch_row(self, Int head, Int view, Int start, Int budget) except -1 nogil
    cdef Int project_events(self, Int gap, Int view) except -1 nogil
    cdef Int create_view(self, Int count) except -1 nogil
    cdef inline Int allocate_pool(self, Int count) except -1 nogil
    cdef inline Int add_record(self, Int kind, Int parent, Int first, Int second) except -1 nogil
