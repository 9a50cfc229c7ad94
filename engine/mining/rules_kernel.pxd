from engine.mining.search_kernel cimport BOTH, BRANCH, CLOSE, MATCH, INF, OPEN, VERTEX, AlignmentSearch
from engine.mining.text_kernel cimport AND, JOIN, LOOP, NEXT, OR, Int

cdef class Rewriter(AlignmentSearch):
    cdef Int cost, edit_count, path_length, tried_count, trial_limit
    cdef Int[::1] path, edits, matched, edit_of, nearest_task, free_task, new_tokens, tried_keys

    cdef int rewrite_model(self) except -1 nogil
    cdef Int find_rewrite(self, Int budget) except -1 nogil
    cdef int backtrack_path(self) except -1 nogil
    cdef int read_edits(self) except -1 nogil
    cdef void assign_tasks(self) noexcept nogil
    cdef Int add_branches(self) except -1 nogil
    cdef int insert_tasks(self, Int gap, Int count) except -1 nogil
    cdef int replace_middle(self) except -1 nogil
    cdef Int interleave_neighbours(self, Int event) except -1 nogil
    cdef Int interleave_at(self, Int head, Int middle) except -1 nogil
    cdef Int repeat_fragment(self, Int event) except -1 nogil
    cdef Int repeat_between(self, Int low, Int high) except -1 nogil
    cdef Int try_block(self, Int kind, Int first, Int middle, Int last) except -1 nogil
