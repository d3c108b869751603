from libc.stdint cimport uint64_t


cdef inline Py_ssize_t move_below(
    float* values, Py_ssize_t count, float pivot, bint or_equal
) noexcept nogil:
    """Move the values below `pivot` to the front, without a branch, and count them."""
    cdef Py_ssize_t below = 0, i
    cdef float value
    for i in range(count):
        value = values[i]
        values[i] = values[below]
        values[below] = value
        below += value <= pivot if or_equal else value < pivot
    return below


cdef inline void middle_pair(
    float* values, Py_ssize_t count, float* lower, float* upper
) noexcept nogil:
    """Find the values of rank count // 2 - 1 and count // 2 by quickselect. Needs two or more."""
    cdef Py_ssize_t rank = count // 2, below, i
    cdef const float* dropped = values  # the last run found to lie below the upper value
    cdef Py_ssize_t dropped_count = 0
    cdef uint64_t random = count
    cdef float a, b, pivot
    while True:
        # Random pivots keep sorted and periodic input linear; the result does not depend on them.
        random = random * 6364136223846793005ULL + 1442695040888963407ULL
        a = values[(random >> 43) * count >> 21]
        b = values[(random >> 22 & 0x1fffff) * count >> 21]
        pivot = max(min(a, b), min(max(a, b), values[count // 2]))
        below = move_below(values, count, pivot, False)
        if below == 0:
            below = move_below(values, count, pivot, True)
            if rank < below:
                break
        if rank < below:
            count = below
        else:
            dropped, dropped_count = values, below
            values += below
            count -= below
            rank -= below
    lower[0] = upper[0] = pivot
    if rank == 0:
        a = dropped[0]
        for i in range(dropped_count):
            a = max(a, dropped[i])
        lower[0] = a
