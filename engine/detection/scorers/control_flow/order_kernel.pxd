cpdef count_orders(
    int[::1] rows, long long[::1] offsets, long long[::1] counts, double[:, ::1] order_counts, int[::1] seen
)
