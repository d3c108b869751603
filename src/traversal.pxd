# Hard and soft descent of PCA trees. The root is node 1, and the children of n are 2n and 2n + 1,
# so code c is node `codes + c`.

from libc.stdint cimport int32_t

from arguments cimport Array, array_of, data_of
from scratch cimport Scratch, take_floats
from simd cimport (
    LANES, first_lane, load, padded, power_of_two, splat, store, sum_each, transpose_matrix,
    vectors_for, vfloat, vmax, vmin
)

cdef enum:
    # Soft descent projects GROUP vectors of pixels on NODES_AT_ONCE nodes, with all sums in
    # registers, of which AVX-512 has twice as many.
    GROUP = 4
    GROUP_PIXELS = GROUP * LANES
    NODES_AT_ONCE = 2 + 2 * (LANES // 16)
    NODES_A_ROUND = 8

cdef struct Split:
    float offset  # minus the threshold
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

# The working memory of a soft descent.
cdef struct Spreader:
    vfloat* planes   # (dims, GROUP)
    vfloat* weights  # (nodes and leaves, GROUP)
    vfloat* leaves


cdef inline int read_trees(object tree, Trees* trees) except -1:
    """Point at the tables of a `PCATree`."""
    cdef Array directions = array_of(tree._direction_table, NULL)
    trees[0] = Trees(
        count=directions.planes,
        codes=tree.n_codes,
        dims=tree.dims,
        nodes=directions.rows,
        stride=directions.columns,
        directions=<float*>directions.data,
        splits=<Split*>data_of(tree._split_table),
    )
    return 0


cdef inline void step_down(
    const Trees* trees, const float* rows, Py_ssize_t row_stride, Py_ssize_t parts,
    const int32_t* first_nodes, int32_t* nodes,
) noexcept nogil:
    """Move LANES rows, each of `parts` vectors, down one level."""
    cdef Py_ssize_t node, lane, part
    cdef const vfloat* direction
    cdef vfloat products[LANES]
    cdef vfloat product
    cdef float past[LANES]
    for lane in range(LANES):
        node = first_nodes[lane] + nodes[lane]
        direction = <vfloat*>(trees.directions + node * trees.stride)
        product = first_lane(trees.splits[node].offset)
        for part in range(parts):
            product += load(rows + lane * row_stride + part * LANES) * direction[part]
        products[lane] = product
    store(past, sum_each(products))
    for lane in range(LANES):
        nodes[lane] = 2 * nodes[lane] + (past[lane] > 0)


cdef inline void descend(
    const Trees* trees, const float* rows, Py_ssize_t row_stride, Py_ssize_t count,
    const int32_t* first_nodes, int32_t* codes,
) noexcept nogil:
    """Find the code of each row, in the tree that starts at its entry of `first_nodes`.

    All buffers are padded to a multiple of LANES rows, and `rows` by one more vector.
    """
    cdef Py_ssize_t parts = vectors_for(trees.dims), width = 1, v, i
    cdef const float* group
    for i in range(padded(count)):
        codes[i] = 1
    # Level by level, so that no pixel waits for its own previous step.
    while width < trees.codes:
        for v in range(vectors_for(count)):
            i = v * LANES
            group = rows + i * row_stride
            # The default ring and gradient vectors get loops of a constant length.
            if parts == vectors_for(25):
                step_down(trees, group, row_stride, vectors_for(25), first_nodes + i, codes + i)
            elif parts == vectors_for(8):
                step_down(trees, group, row_stride, vectors_for(8), first_nodes + i, codes + i)
            else:
                step_down(trees, group, row_stride, parts, first_nodes + i, codes + i)
        width *= 2
    for i in range(count):
        codes[i] -= trees.codes


cdef inline vfloat odds_of_left(const Split* split, vfloat past) noexcept nogil:
    cdef vfloat log_odds = (
        (splat(split.quadratic) * past + splat(split.linear)) * past + splat(split.constant)
    )
    return power_of_two(vmin(vmax(log_odds, splat(-40)), splat(40)))


cdef inline int open_spreader(
    Spreader* spreader, Scratch* scratch, const Trees* trees
) except -1 nogil:
    spreader.planes = <vfloat*>take_floats(scratch, padded(trees.dims) * GROUP_PIXELS)
    spreader.weights = <vfloat*>take_floats(scratch, (2 * trees.nodes + LANES) * GROUP_PIXELS)
    spreader.leaves = spreader.weights + trees.codes * GROUP
    return 0


cdef inline void project_on_nodes(
    const Trees* trees, Py_ssize_t first, const vfloat* planes, Py_ssize_t vectors, vfloat* past
) noexcept nogil:
    """Find how far the pixels lie past the thresholds of NODES_AT_ONCE nodes."""
    cdef Py_ssize_t stride = trees.stride, dim, n, g
    cdef const float* directions = trees.directions + first * stride
    cdef vfloat sums[NODES_AT_ONCE][GROUP]
    cdef vfloat component
    for n in range(NODES_AT_ONCE):
        for g in range(vectors):
            sums[n][g] = splat(trees.splits[first + n].offset)
    for dim in range(trees.dims):
        for n in range(NODES_AT_ONCE):
            component = splat(directions[n * stride + dim])
            for g in range(vectors):
                sums[n][g] += component * planes[dim * GROUP + g]
    for n in range(NODES_AT_ONCE):
        for g in range(vectors):
            past[n * GROUP + g] = sums[n][g]


cdef inline void spread_vectors(
    const Trees* trees, Py_ssize_t tree, const vfloat* planes, Py_ssize_t vectors, vfloat* weights
) noexcept nogil:
    cdef Py_ssize_t root = tree * trees.nodes, size = min(trees.nodes, NODES_A_ROUND)
    cdef Py_ssize_t turn, first, node, i, g
    cdef vfloat past[NODES_A_ROUND * GROUP]
    cdef vfloat weight, right
    cdef Split split
    for turn in range(trees.nodes // size):
        first = turn * size
        for i in range(size // NODES_AT_ONCE):
            node = i * NODES_AT_ONCE
            project_on_nodes(trees, root + first + node, planes, vectors, past + node * GROUP)
        for node in range(max(first, 1), first + size):
            split = trees.splits[root + node]
            for g in range(vectors):
                # The added trace keeps every weight clear of denormals, which are slow.
                weight = weights[node * GROUP + g] + splat(1e-20)
                right = weight / (splat(1) + odds_of_left(&split, past[(node - first) * GROUP + g]))
                weights[2 * node * GROUP + g] = weight - right
                weights[(2 * node + 1) * GROUP + g] = right


cdef inline Py_ssize_t spread(
    const Trees* trees, Py_ssize_t tree, const float* rows, Py_ssize_t count, Spreader* spreader
) noexcept nogil:
    """Pass a weight of one for each of up to GROUP_PIXELS rows from the root to the leaves.

    Returns how many vectors of each leaf it wrote. Reads GROUP_PIXELS rows and one more vector,
    whatever `count` is.
    """
    cdef Py_ssize_t dims = trees.dims, i
    transpose_matrix(rows, dims, GROUP_PIXELS, dims, <float*>spreader.planes, GROUP_PIXELS, NULL)
    for i in range(GROUP_PIXELS):
        (<float*>(spreader.weights + GROUP))[i] = i < count
    if count <= 2 * LANES:
        spread_vectors(trees, tree, spreader.planes, 2, spreader.weights)
        return 2
    spread_vectors(trees, tree, spreader.planes, GROUP, spreader.weights)
    return GROUP
