cpdef fit_level(
    Py_ssize_t start, Py_ssize_t stop, double smoothing, int[::1] features, long long[::1] offsets,
    long long[::1] observed, double[::1] weights, double[::1] probs, double[::1] factors, double[::1] expected
)
