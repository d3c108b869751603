# Hard and soft descent of PCA trees. The root is node 1, and the children of n are 2n and 2n + 1,
# so code c is node `codes + c`.

cimport numpy as cnp
from libc.stdint cimport int32_t

from simd cimport (
    LANES, add_to_exponent, splat, store, sum_each, vectors_for, vfloat, vmax, vmin
)

cdef enum:
    # Soft descent projects GROUP vectors of pixels on NODES_AT_ONCE nodes. The 12 sums and their
    # operands fill the 16 registers of AVX2.
    GROUP = 3
    NODES_AT_ONCE = 4

cdef struct Split:
    float threshold
    # log2 of the odds of left against right, as a polynomial in the distance past the threshold
    float quadratic
    float linear
    float constant

cdef struct Trees:
    Py_ssize_t count
    Py_ssize_t codes
    Py_ssize_t dims
    Py_ssize_t nodes   # rows of each tree in the tables below
    Py_ssize_t stride  # of a direction, which is padded with zeros
    const float* directions
    const Split* splits


cdef inline Trees from_tables(tuple tables):
    """Unpack `PCATree.tables`, which must outlive the result."""
    cdef Trees trees
    cdef cnp.ndarray directions, splits
    trees.codes, trees.dims, directions, splits = tables
    trees.count = cnp.PyArray_DIM(directions, 0)
    trees.nodes = cnp.PyArray_DIM(directions, 1)
    trees.stride = cnp.PyArray_DIM(directions, 2)
    trees.directions = <float*>cnp.PyArray_DATA(directions)
    trees.splits = <Split*>cnp.PyArray_DATA(splits)
    return trees


cdef inline void descend(
    const Trees* trees, const float* rows, Py_ssize_t count, const int32_t* first_nodes,
    int32_t* codes,
) noexcept nogil:
    """Find the code of each row, in the tree that starts at its entry of `first_nodes`.

    Rows are padded to whole vectors, and all three buffers to a multiple of LANES rows.
    """
    cdef Py_ssize_t parts = vectors_for(trees.dims), stride = trees.stride, width = 1
    cdef Py_ssize_t v, lane, part, i
    cdef const vfloat* row
    cdef const vfloat* direction
    cdef vfloat products[LANES]
    cdef float projections[LANES]
    cdef float thresholds[LANES]
    cdef int32_t node
    for i in range(vectors_for(count) * LANES):
        codes[i] = 1
    # Level by level, so that no pixel waits for its own previous step.
    while width < trees.codes:
        for v in range(vectors_for(count)):
            for lane in range(LANES):
                i = v * LANES + lane
                node = first_nodes[i] + codes[i]
                row = <vfloat*>rows + i * parts
                direction = <vfloat*>(trees.directions + node * stride)
                thresholds[lane] = trees.splits[node].threshold
                products[lane] = row[0] * direction[0]
                for part in range(1, parts):
                    products[lane] += row[part] * direction[part]
            store(projections, sum_each(products))
            for lane in range(LANES):
                i = v * LANES + lane
                codes[i] = 2 * codes[i] + (projections[lane] > thresholds[lane])
        width *= 2
    for i in range(count):
        codes[i] -= trees.codes


cdef inline vfloat odds_of_left(const Split* split, vfloat past) noexcept nogil:
    cdef vfloat log_odds = (
        (splat(split.quadratic) * past + splat(split.linear)) * past + splat(split.constant)
    )
    log_odds = vmin(vmax(log_odds, splat(-40)), splat(40))
    # Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
    cdef vfloat whole = log_odds + splat(12582912)
    cdef vfloat fraction = log_odds - (whole - splat(12582912))
    # A minimax fit of 2^x on -0.5..0.5, to 3e-6.
    cdef vfloat power = splat(0.009582873) * fraction + splat(0.055906481)
    power = power * fraction + splat(0.240240986)
    power = power * fraction + splat(0.693124187)
    return add_to_exponent(power * fraction + splat(1), whole)


cdef inline void spread(
    const Trees* trees, Py_ssize_t tree, const vfloat* planes, Py_ssize_t plane_stride,
    vfloat* weights,
) noexcept nogil:
    """Pass the weights of GROUP vectors of pixels from the root down to every leaf.

    `weights` is (2 * trees.nodes, GROUP), and the caller sets the root's row.
    """
    cdef Py_ssize_t dims = trees.dims, stride = trees.stride, first, node, dim, n, g
    cdef const float* directions = trees.directions + tree * trees.nodes * stride
    cdef const Split* splits = trees.splits + tree * trees.nodes
    cdef vfloat past[NODES_AT_ONCE][GROUP]
    cdef vfloat weight, right
    for first in range(0, trees.nodes, 4):
        for n in range(NODES_AT_ONCE):
            for g in range(GROUP):
                past[n][g] = splat(-splits[first + n].threshold)
        for dim in range(dims):
            for n in range(NODES_AT_ONCE):
                weight = splat(directions[(first + n) * stride + dim])
                for g in range(GROUP):
                    past[n][g] += weight * planes[dim * plane_stride + g]
        for n in range(NODES_AT_ONCE):
            node = first + n
            if node == 0:
                continue
            for g in range(GROUP):
                # The added trace keeps every weight clear of denormals, which are slow.
                weight = weights[node * GROUP + g] + splat(1e-20)
                right = weight / (splat(1) + odds_of_left(splits + node, past[n][g]))
                weights[2 * node * GROUP + g] = weight - right
                weights[(2 * node + 1) * GROUP + g] = right
