"""Growing PCA trees: split each node's vectors at the median of their principal component.

The vectors never move. A node owns a range of `order`, a list of their indices, and subtrees grow
depth first so that they soon fit in the cache.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from median cimport middle_pair
from principal_axis cimport add_gram, principal_axis
from scratch cimport Scratch, release, take, take_floats
from simd cimport LANES, load, prefetch, splat, store, sum_each, vectors_for, vfloat

cdef enum:
    BLOCK = 128  # vectors summed in single precision before they join the double sums
    LOOK_AHEAD = 24

# Projections closer than this share of their terms' size may swap places on another CPU level.
cdef double ROUNDING = 1e-6

cdef struct Tree:
    const float* vectors
    const float* vectors_end
    Py_ssize_t dims
    int32_t* order
    int64_t* ranges     # (2 * codes, 2), by node; the root is 1
    float* directions   # (codes - 1, dims), like the rest by node - 1
    float* thresholds
    float* means        # (codes - 1, 2)
    float* deviations

cdef struct Work:
    Py_ssize_t stride
    float* block        # (BLOCK, stride)
    float* kept         # 1 for each real dimension, 0 for padding
    float* centre
    float* axis
    double* sums
    double* scatter
    float* power
    float* projections
    float* spare        # as many as there are projections


cdef inline const float* fetch(
    const Tree* tree, Work* work, const int32_t* order, Py_ssize_t i, Py_ssize_t count, float* copy
) noexcept nogil:
    """Point to vector i, with room after it to read whole SIMD vectors."""
    cdef const float* ahead = tree.vectors + order[min(i + LOOK_AHEAD, count - 1)] * tree.dims
    cdef const float* vector = tree.vectors + order[i] * tree.dims
    prefetch(ahead)
    prefetch(ahead + tree.dims // 2)
    prefetch(ahead + tree.dims - 1)
    if vector + work.stride <= tree.vectors_end:
        return vector
    return <float*>memcpy(copy, vector, tree.dims * sizeof(float))


cdef void find_axis(
    const Tree* tree, Work* work, const int32_t* order, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t dims = tree.dims, stride = work.stride, parts = vectors_for(dims)
    cdef Py_ssize_t first = 0, size, i, j, part, probes = min(count, 16)
    cdef const float* vector
    cdef float* row
    cdef vfloat total
    # Moments about a rough mean take one pass and lose no precision.
    for j in range(dims):
        work.sums[j] = 0
        for i in range(probes):
            work.sums[j] += tree.vectors[order[i * count // probes] * dims + j]
        work.centre[j] = work.sums[j] / probes
    memset(work.sums, 0, stride * sizeof(double))
    memset(work.scatter, 0, stride * stride * sizeof(double))
    while first < count:
        size = min(BLOCK, count - first)
        for i in range(size):
            row = work.block + i * stride
            vector = fetch(tree, work, order, first + i, count, row)
            for part in range(parts):
                j = part * LANES
                store(row + j, load(vector + j) * load(work.kept + j) - load(work.centre + j))
        for part in range(parts):
            total = splat(0)
            for i in range(size):
                total += load(work.block + i * stride + part * LANES)
            for j in range(LANES):
                work.sums[part * LANES + j] += (<float*>&total)[j]
        add_gram(work.block, size, dims, stride, work.scatter)
        first += size
    for i in range(dims):
        for j in range(i, dims):
            work.scatter[i * stride + j] -= work.sums[i] / count * work.sums[j]
    principal_axis(work.scatter, work.power, dims, stride, work.axis)


cdef void project(
    const Tree* tree, Work* work, const int32_t* order, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t parts = vectors_for(tree.dims), v, lane, part
    cdef vfloat products[LANES]
    cdef vfloat product
    cdef const float* vector
    for v in range(vectors_for(count)):
        for lane in range(LANES):
            vector = fetch(tree, work, order, min(v * LANES + lane, count - 1), count, work.block)
            product = splat(0)
            for part in range(parts):
                product += load(vector + part * LANES) * load(work.axis + part * LANES)
            products[lane] = product
        store(work.projections + v * LANES, sum_each(products))


cdef float choose_threshold(const Tree* tree, Work* work, Py_ssize_t count) noexcept nogil:
    """The median, or just beside it where many vectors tie there, as flat regions do."""
    cdef float lower = work.projections[0], upper = lower, margin = 1e-30, under, over
    cdef Py_ssize_t i, below_under = 0, below_over = 0
    for i in range(tree.dims):
        margin += ROUNDING * fabs(work.axis[i] * work.centre[i])
    if count > 1:
        memcpy(work.spare, work.projections, count * sizeof(float))
        middle_pair(work.spare, count, &lower, &upper)
    if upper - lower > margin:
        return lower + (upper - lower) / 2
    under, over = lower - margin, upper + margin
    for i in range(count):
        below_under += work.projections[i] <= under
        below_over += work.projections[i] <= over
    return under if count - 2 * below_under < 2 * below_over - count else over


cdef Py_ssize_t divide(
    const Tree* tree, Work* work, int32_t* order, Py_ssize_t count, Py_ssize_t node
) noexcept nogil:
    """Put the left child's vectors first, fit both sides' Gaussians, and count the left."""
    cdef float threshold = tree.thresholds[node - 1]
    cdef int32_t* right = <int32_t*>work.spare
    cdef Py_ssize_t lefts = 0, i, side, size
    cdef int32_t index
    cdef bint goes_left
    cdef double past, below, above, mean
    cdef double[2] sums = [0, 0], squares = [0, 0]
    for i in range(count):
        index, goes_left = order[i], work.projections[i] <= threshold
        order[lefts] = right[i - lefts] = index
        lefts += goes_left
        past = <double>work.projections[i] - threshold
        above = (past + fabs(past)) / 2
        below = past - above
        sums[0] += below
        sums[1] += above
        squares[0] += below * below
        squares[1] += above * above
    memcpy(order + lefts, right, (count - lefts) * sizeof(int32_t))
    for side in range(2):
        size = max(count - lefts if side else lefts, 1)
        mean = sums[side] / size
        tree.means[2 * (node - 1) + side] = threshold + mean
        tree.deviations[2 * (node - 1) + side] = sqrt(max(squares[side] / size - mean * mean, 0))
    return lefts


cdef void grow_node(const Tree* tree, Work* work, Py_ssize_t node, int levels) noexcept nogil:
    cdef int64_t start = tree.ranges[2 * node], stop = tree.ranges[2 * node + 1], middle
    cdef int32_t* order = tree.order + start
    if levels == 0 or start == stop:  # an empty subtree keeps its zeros
        return
    find_axis(tree, work, order, stop - start)
    memcpy(tree.directions + (node - 1) * tree.dims, work.axis, tree.dims * sizeof(float))
    project(tree, work, order, stop - start)
    tree.thresholds[node - 1] = choose_threshold(tree, work, stop - start)
    middle = start + divide(tree, work, order, stop - start, node)
    tree.ranges[4 * node], tree.ranges[4 * node + 1] = start, middle
    tree.ranges[4 * node + 2], tree.ranges[4 * node + 3] = middle, stop
    grow_node(tree, work, 2 * node, levels - 1)
    grow_node(tree, work, 2 * node + 1, levels - 1)


cdef int grow_subtree(const Tree* tree, Py_ssize_t node, int levels) except -1 nogil:
    cdef Py_ssize_t count = tree.ranges[2 * node + 1] - tree.ranges[2 * node], i
    cdef Py_ssize_t stride = (tree.dims + 15) // 16 * 16
    cdef Scratch scratch = Scratch(NULL)
    cdef Work work
    try:
        work = Work(
            stride=stride,
            block=take_floats(&scratch, BLOCK * stride),
            kept=take_floats(&scratch, stride),
            centre=take_floats(&scratch, stride),
            axis=take_floats(&scratch, stride),
            sums=<double*>take(&scratch, stride * sizeof(double)),
            scatter=<double*>take(&scratch, stride * stride * sizeof(double)),
            power=take_floats(&scratch, stride * stride),
            projections=take_floats(&scratch, count + LANES),
            spare=take_floats(&scratch, count),
        )
        for i in range(tree.dims):
            work.kept[i] = 1
        grow_node(tree, &work, node, levels)
    finally:
        release(&scratch)
    return 0


def grow(
    const float[:, :, ::1] vectors, int32_t[:, ::1] order, int64_t[:, :, ::1] ranges,
    float[:, :, ::1] directions, float[:, ::1] thresholds, float[:, :, ::1] means,
    float[:, :, ::1] deviations, int depth, int levels, Py_ssize_t start, Py_ssize_t stop,
):
    """Grow `levels` levels from the nodes start..stop at `depth`, numbered through all trees."""
    cdef Py_ssize_t width = <Py_ssize_t>1 << depth, item, t
    cdef Tree tree
    with nogil:
        for item in range(start, stop):
            t = item // width
            tree = Tree(
                &vectors[t, 0, 0], &vectors[t, 0, 0] + vectors.shape[1] * vectors.shape[2],
                vectors.shape[2], &order[t, 0], &ranges[t, 0, 0],
                &directions[t, 0, 0], &thresholds[t, 0], &means[t, 0, 0], &deviations[t, 0, 0],
            )
            grow_subtree(&tree, width + item % width, levels)
