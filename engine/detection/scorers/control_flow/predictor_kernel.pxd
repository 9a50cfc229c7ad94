cimport cython

cdef int HISTORY, RECENCIES, LEVELS, CONTEXTS, SEEN, NEWEST, LAST, SECOND, THIRD, FOURTH, WHOLE, NEXT
cdef double PLAUSIBLE_PROB

cdef class ContextEncoder:
    # From FeatureIndex.
    cdef long long[:, ::1] keys, table
    cdef long long[::1] slot_offsets
    cdef int[::1] slot_activities, columns
    cdef int boundary, activity_base, slot_base
    # The path; by position, its newest activity and the key of its set of activities; each activity's count.
    cdef int[::1] path, newest, counts
    cdef long long[::1] set_keys
    # At the current position: each context's key and first feature, and each candidate's features.
    cdef long long[::1] contexts
    cdef int[::1] rows
    cdef int[:, ::1] features
    # The loaded trace, and the fingerprint of each of its suffixes.
    cdef int[::1] trace
    cdef int length
    cdef long long[::1] suffix_keys

    cdef void push_event(self, int position, int activity) noexcept nogil
    cdef void rewind_path(self, int position, int target) noexcept nogil
    cdef int get_previous(self, int position, int lag) noexcept nogil
    cdef long long hash_state(self, int position) noexcept nogil
    cdef int look_up_key(self, long long key) noexcept nogil
    cdef void find_contexts(self, int position) noexcept nogil
    cdef int find_features(self, int position) noexcept nogil
    cdef void load_trace(self, int[::1] codes, long long start, long long stop) noexcept nogil
    cdef void hash_suffixes(self) noexcept nogil
    cdef long long prepend_hash(self, int activity, long long suffix_key) noexcept nogil
    cpdef write_keys(
        self, int[::1] codes, long long[::1] offsets, long long[::1] decisions, long long[:, ::1] contexts,
        long long[::1] fingerprints
    )
    cpdef write_features(
        self, int[::1] codes, long long[::1] offsets, long long[::1] targets, int[:, ::1] features
    )

cdef class Predictor(ContextEncoder):
    # From SequenceModel.
    cdef double[::1] base_probs, factors, overflow_fractions, backoff_weights, unigram_probs, max_probs
    # Recent predictions, by state key.
    cdef long long[::1] cache_keys
    cdef double[:, ::1] cache
    # Decremented for each event that is evaluated.
    cdef double budget

    @cython.locals(probability=double, total=double, scale=double)
    cdef Py_ssize_t predict_next(self, int position) noexcept nogil
    cdef long long find_slot(self, int last, int activity) noexcept nogil
    cdef double get_slot_fraction(self, long long slot, int last, int activity) noexcept nogil
    cdef double score_event(self, int position, int activity) noexcept nogil
    cdef double bound_pair(self, int last, int activity) noexcept nogil
