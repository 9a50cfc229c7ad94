cdef int SAME_AS_PREVIOUS, REPEATED_ACTIVITY, SAME_AS_LAST_OCCURRENCE, RARITY_UNIT

cpdef find_repeats(
    long long[::1] offsets, int[::1] codes, int[::1] values, unsigned char[::1] flags, int[::1] previous,
    int[::1] last_values, int[::1] counts
)
cpdef add_weights(long long[::1] offsets, int[::1] classes, double[::1] weights, double[::1] totals)
cpdef add_ratios(
    long long[::1] offsets, int[::1] classes, int[::1] values, double[::1] ratios, double[::1] base_fractions,
    double[::1] repeat_gains, double[::1] scales, double[::1] totals
)
