# The two passes over a tree node's vectors, which it knows by their indices.

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from moments cimport Moments, add_gram, clear, stride_for, trace
from scratch cimport Scratch, take_floats
from simd cimport (
    LANES, first_lanes, load, prefetch, splat, store, sum_each, vectors_for, vfloat
)

cdef enum:
    BLOCK = 128  # vectors summed in single precision before they join the double sums
    LOOK_AHEAD = 48

cdef struct Vectors:
    const float* values
    Py_ssize_t count
    Py_ssize_t dims
    float* block   # (BLOCK, stride)
    float* kept    # 1 for each real dimension, 0 for padding
    float* centre


cdef inline int allocate_vectors(Vectors* vectors, Scratch* scratch) except -1 nogil:
    cdef Py_ssize_t stride = stride_for(vectors.dims), i
    vectors.block = take_floats(scratch, (BLOCK + 1) * stride)
    vectors.kept, vectors.centre = take_floats(scratch, stride), take_floats(scratch, stride)
    for i in range(vectors.dims):
        vectors.kept[i] = 1
    return 0


cdef inline Py_ssize_t part_start(Py_ssize_t part, Py_ssize_t dims) noexcept nogil:
    """The last part overlaps the one before it, so that it touches no further cache line."""
    if part < vectors_for(dims) - 1:
        return part * LANES
    return max(dims - LANES, 0)


cdef inline const float* fetch(
    const Vectors* vectors, Py_ssize_t dims, const int32_t* member, bint many_follow, float* copy
) noexcept nogil:
    """Point to a member, with room to read a whole SIMD vector. `many_follow` is LOOK_AHEAD."""
    cdef Py_ssize_t first = member[0] * dims
    cdef const float* ahead
    if many_follow:  # and members are in order, so this one is not near the end
        ahead = vectors.values + member[LOOK_AHEAD] * dims
        prefetch(ahead)
        prefetch(ahead + dims // 2)
        prefetch(ahead + dims - 1)
    elif dims < LANES and first + LANES > vectors.count * dims:
        return <float*>memcpy(copy, vectors.values + first, dims * sizeof(float))
    return vectors.values + first


cdef inline vfloat sum_rows(const float* rows, Py_ssize_t count, Py_ssize_t stride) noexcept nogil:
    cdef vfloat totals[4]  # so that no addition waits for the one before it
    cdef Py_ssize_t group, i
    for i in range(4):
        totals[i] = splat(0)
    for group in range(count // 4):
        for i in range(4):
            totals[i] += load(rows + (4 * group + i) * stride)
    for i in range(count // 4 * 4, count):
        totals[0] += load(rows + i * stride)
    return (totals[0] + totals[1]) + (totals[2] + totals[3])


cdef inline void sum_moments_of(
    Vectors vectors, Py_ssize_t dims, const int32_t* members, Py_ssize_t count, Moments moments
) noexcept nogil:
    cdef Py_ssize_t stride = stride_for(dims), parts = vectors_for(dims)
    cdef Py_ssize_t first = 0, probes = min(count, 16), size, i, j, part
    cdef double* sums = moments.mean
    cdef float block_sums[LANES]
    cdef const float* vector
    cdef float* row
    # Moments about a rough mean take one pass and lose no precision.
    memset(sums, 0, stride * sizeof(double))
    for i in range(probes):
        vector = vectors.values + members[i * count // probes] * dims
        for j in range(dims):
            sums[j] += vector[j]
    for j in range(dims):
        vectors.centre[j], sums[j] = sums[j] / probes, 0
    clear(moments.scatter, dims)
    while first < count:
        size = min(BLOCK, count - first)
        for i in range(size):
            row = vectors.block + i * stride
            vector = fetch(&vectors, dims, members + first + i, first + i + LOOK_AHEAD < count, row)
            for part in range(parts):
                j = part_start(part, dims)
                store(row + j, load(vector + j) * load(vectors.kept + j) - load(vectors.centre + j))
        for part in range(parts):
            store(block_sums, sum_rows(vectors.block + part * LANES, size, stride))
            for j in range(LANES):
                sums[part * LANES + j] += block_sums[j]
        add_gram(vectors.block, size, dims, moments.scatter)
        first += size
    for i in range(dims):
        for j in range(i + 1):
            moments.scatter[i * stride + j] -= sums[i] / count * sums[j]
    for j in range(dims):
        moments.mean[j] = vectors.centre[j] + sums[j] / count
    moments.summed_trace[0] = trace(moments.scatter, dims)


cdef inline vfloat project_some(
    const Vectors* vectors, Py_ssize_t dims, const int32_t* members, Py_ssize_t count,
    bint many_follow, const float* axis, vfloat last_of_axis,
) noexcept nogil:
    cdef Py_ssize_t last = vectors_for(dims) - 1, lane, part
    cdef vfloat products[LANES]
    cdef vfloat product
    cdef const float* vector
    for lane in range(LANES):
        vector = fetch(vectors, dims, members + min(lane, count - 1), many_follow, vectors.block)
        product = load(vector + part_start(last, dims)) * last_of_axis
        for part in range(last):
            product += load(vector + part * LANES) * load(axis + part * LANES)
        products[lane] = product
    return sum_each(products)


cdef inline void project_of(
    Vectors vectors, Py_ssize_t dims, const int32_t* members, Py_ssize_t count, const float* axis,
    float* projections,
) noexcept nogil:
    """The axis is padded with zeros, and the projections to whole vectors."""
    cdef Py_ssize_t last = vectors_for(dims) - 1, start = part_start(last, dims), first = 0
    cdef vfloat last_of_axis = load(axis + start) * (splat(1) - first_lanes(last * LANES - start))
    cdef vfloat some
    while first < count:
        if first + LANES + LOOK_AHEAD <= count:
            some = project_some(&vectors, dims, members + first, LANES, True, axis, last_of_axis)
        else:
            some = project_some(
                &vectors, dims, members + first, count - first, False, axis, last_of_axis
            )
        store(projections + first, some)
        first += LANES


# The default ring vectors get loops of a constant length.

cdef inline void sum_moments(
    Vectors vectors, const int32_t* members, Py_ssize_t count, Moments moments
) noexcept nogil:
    if vectors.dims == 25:
        sum_moments_of(vectors, 25, members, count, moments)
    else:
        sum_moments_of(vectors, vectors.dims, members, count, moments)


cdef inline void project(
    Vectors vectors, const int32_t* members, Py_ssize_t count, const float* axis, float* projections
) noexcept nogil:
    if vectors.dims == 25:
        project_of(vectors, 25, members, count, axis, projections)
    else:
        project_of(vectors, vectors.dims, members, count, axis, projections)
