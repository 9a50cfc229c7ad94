from engine.mining.rules_kernel cimport Rewriter
from engine.mining.search_kernel cimport INF, PASS
from engine.mining.text_kernel cimport Int

cdef class Miner(Rewriter):
    cdef Int first_version
    cdef const int[::1] codes
    cdef const Int[::1] offsets

    cpdef Int merge_traces(self, const Int[::1] traces, Int size_limit=*) except -1
    cpdef roll_back(self, Int version)
    cpdef check_fit(self, const Int[::1] traces)
    cpdef compute_costs(self, const Int[::1] traces)
    cpdef replay_trace(self, Int trace)
    cdef void load_trace(self, Int trace) noexcept nogil
    cdef Int is_fitting(self) except -1 nogil
    cdef int merge_trace(self) except -1 nogil
    cdef void restore_version(self, Int version) noexcept nogil
