# 64 bits on every platform that the app runs on, unlike long.
ctypedef Py_ssize_t Int

cdef enum:
    OR = -1
    AND = -2
    LOOP = -3
    NEXT = -4
    JOIN = -5
    END = -6

cdef Int hash_activity(Int activity) noexcept nogil

cdef class TokenBuffer:
    cdef readonly Int length, size, version
    cdef Int is_indexed, and_depth
    cdef Int[::1] tokens, versions, after, head, tail, block, min_length, signature, in_loop

    cdef int reserve_capacity(self, Int length) except -1 nogil
    cdef int open_gap(self, Int gap, Int count) except -1 nogil
    cdef int insert_token(self, Int gap, Int token) except -1 nogil
    cdef void revert_tokens(self, Int version) noexcept nogil
    cdef void build_index(self) noexcept nogil
    cdef Int find_item(self, Int head, Int token) noexcept nogil
