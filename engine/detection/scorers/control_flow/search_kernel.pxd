cimport cython

from engine.detection.scorers.control_flow.predictor_kernel cimport Predictor

cdef int SKIP, INSERT, REPEAT, MOVE, REPLACE, SWAP, NOISE
cdef int HISTORY, MAX_BLOCK_SIZE, MAX_INSERT_SIZE, MAX_DISTANCE, HORIZON, MAX_RECURRING_LENGTH
cdef double NOISE_FRACTION, IMPOSSIBLE, MIN_SCORE, BEAM_WIDTH, TYPICAL_LOG_PROB, DECAY, THOROUGH_MARGIN
cdef double BASE_BUDGET, EVENT_BUDGET

@cython.final
cdef class RepairSearcher(Predictor):
    # From TrainingWeights, EditPriors, EDIT_CLASS and EXTENT.
    cdef double[::1] recurrence_log_probs, insertion_log_probs
    cdef double[:, :, ::1] log_priors
    cdef double[:, ::1] feasible_fractions
    cdef int[:, :, ::1] edit_classes, extents
    cdef int max_feasible_length
    # By position in the loaded trace: its state, the event's log probability, the total deficit before the
    # position, and an upper bound on the gain from the position on.
    cdef long long[::1] trace_set_keys
    cdef int[::1] trace_newest
    cdef double[::1] log_probs, deficits, gain_bounds
    cdef double log_likelihood
    # The pruning threshold, the best repair, each edit class's total ratio, and the order being tried.
    cdef double threshold, best_score, best_gain
    cdef int[::1] repair, permutation
    cdef double[::1] class_ratios

    cdef void search_trace(self, double min_score) noexcept nogil
    cdef double complete_gain(self, int end, int stop, double gain, double prior) noexcept nogil
    cdef void record_repair(
        self, double gain, double prior, int operation, int size, int distance, int start, int stop, int end,
        int split
    ) noexcept nogil
    cdef double sum_deficits(self, int start, int stop) noexcept nogil
    cdef void try_insertions(self, int start, int position, double gain) noexcept nogil
    cdef void try_replacements(self, int start, int end, double gain) noexcept nogil
    cdef int find_repeat_distance(self, int start, int size) noexcept nogil
    cdef void try_deletions(self, int start) noexcept nogil
    @cython.locals(bound=double)
    cdef void try_moves(self, int start) noexcept nogil
    cdef void try_permutation(
        self, int operation, int size, int distance, int start, int split, int stop
    ) noexcept nogil
    cdef void apply_best_repair(self) noexcept nogil
    cpdef score_variants(
        self, int[::1] codes, long long[::1] offsets, long long[::1] counts, long long[::1] variants,
        double[::1] log_likelihoods, double[:, ::1] ratios, double[::1] gains, int[:, ::1] repairs,
        double[::1] residual_ratios
    )
    cpdef find_best_repair(self, int[::1] codes, bint thorough)
