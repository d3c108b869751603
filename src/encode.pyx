"""Encoding with PCA trees: of given vectors, and of whole images straight into grid histograms."""

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memmove, memset

from arguments cimport (
    UNSUITABLE, Arguments, Shape, add_axis, bytes_of, drop_axes, export, leading_size
)
from image cimport Band, Images, as_images, cell_edge, cell_of, measure_histograms, next_band
from local_vectors cimport (
    Layout, LocalVectors, begin_strip, from_layout, next_row, open_local, read_layout, row_room,
    strip_width
)
from scratch cimport Scratch, release, take, take_floats
from simd cimport LANES, padded, splat, sum_lanes, transpose_matrix, vfloat
from traversal cimport (
    GROUP, GROUP_PIXELS, Spreader, Trees, descend, open_spreader, read_trees, spread
)
from window cimport STRIP_COLUMNS

# For histograms. Codes and weights have only `Trees` as their settings.
cdef struct Settings:
    Trees trees
    Layout layout
    Py_ssize_t grid_rows
    Py_ssize_t grid_columns
    bint soft

# Pixels of one cell that wait until they fill a group for the soft descent.
cdef struct Queue:
    float* vectors
    Py_ssize_t length
    Spreader spreader
    vfloat* totals  # one for each code

cdef struct Grid:
    Py_ssize_t rows
    Py_ssize_t columns
    float* counts


cdef void drain(Queue* queue, const Trees* trees, Py_ssize_t tree, Py_ssize_t least) noexcept nogil:
    """Encode groups of pixels while at least `least` are waiting."""
    cdef const vfloat* leaves = queue.spreader.leaves
    cdef const float* waiting = queue.vectors
    cdef Py_ssize_t vectors, code, g
    cdef vfloat total
    while queue.length >= least:
        vectors = spread(trees, tree, waiting, queue.length, &queue.spreader)
        for code in range(trees.codes):
            total = queue.totals[code]
            for g in range(vectors):
                total += leaves[code * GROUP + g]
            queue.totals[code] = total
        waiting += GROUP_PIXELS * trees.dims
        queue.length = max(queue.length - GROUP_PIXELS, 0)
    memmove(queue.vectors, waiting, queue.length * trees.dims * sizeof(float))


cdef int soft_histograms(
    const Images* images, LocalVectors* local, const Trees* trees, const Grid* grid,
    Scratch* scratch, Py_ssize_t start, Py_ssize_t stop,
) except -1 nogil:
    # Strips follow the grid's columns, so that each group of pixels belongs to one cell.
    cdef Py_ssize_t strip = strip_width((images.width + grid.columns - 1) // grid.columns)
    cdef Py_ssize_t row, column, cell, tree, left, right, code, _y
    cdef float* counts
    cdef Band band
    cdef Queue queue
    queue.vectors = take_floats(scratch, row_room(local, strip + 2 * GROUP_PIXELS))
    queue.length, queue.totals = 0, <vfloat*>take_floats(scratch, trees.codes * LANES)
    open_spreader(&queue.spreader, scratch, trees)
    open_local(local, scratch, images, strip)
    while next_band(&band, &start, stop, grid.rows):
        left = 0
        while left < images.width:
            column = cell_of(left, grid.columns, images.width)
            right = min(left + strip, cell_edge(column + 1, grid.columns, images.width))
            begin_strip(
                local, band.image, cell_edge(band.top, grid.rows, images.height), left, right - left
            )
            for row in range(band.top, band.bottom):
                cell = row * grid.columns + column
                tree = cell if trees.count > 1 else 0
                for _y in range(
                    cell_edge(row, grid.rows, images.height),
                    cell_edge(row + 1, grid.rows, images.height),
                ):
                    next_row(local, queue.vectors + queue.length * trees.dims)
                    queue.length += right - left
                    drain(&queue, trees, tree, GROUP_PIXELS)
                drain(&queue, trees, tree, 1)
                counts = grid.counts + (band.image * grid.rows * grid.columns + cell) * trees.codes
                for code in range(trees.codes):
                    counts[code] += sum_lanes(queue.totals[code])
                    queue.totals[code] = splat(0)
            left = right
    return 0


cdef int hard_histograms(
    const Images* images, LocalVectors* local, const Trees* trees, const Grid* grid,
    Scratch* scratch, Py_ssize_t start, Py_ssize_t stop,
) except -1 nogil:
    cdef Py_ssize_t strip = strip_width(images.width)
    cdef Py_ssize_t row_bins = grid.columns * trees.codes, row, column, left, columns, x, _y, i
    if local.is_rings:
        local.stride = padded(local.dims)  # aligned vectors load faster
    cdef float* vectors = take_floats(scratch, row_room(local, padded(strip)) + LANES)
    # Counted in integers: a float stops counting at 2^24.
    cdef int32_t* tally = <int32_t*>take(scratch, row_bins * sizeof(int32_t))
    cdef int32_t first_nodes[STRIP_COLUMNS]
    cdef int32_t first_bins[STRIP_COLUMNS]
    cdef int32_t codes[STRIP_COLUMNS]
    cdef float* counts
    cdef Band band
    memset(first_nodes, 0, sizeof(first_nodes))
    open_local(local, scratch, images, strip)
    while next_band(&band, &start, stop, grid.rows):
        left = 0
        while left < images.width:
            columns = min(strip, images.width - left)
            begin_strip(
                local, band.image, cell_edge(band.top, grid.rows, images.height), left, columns
            )
            for row in range(band.top, band.bottom):
                for x in range(columns):
                    column = cell_of(left + x, grid.columns, images.width)
                    first_bins[x] = column * trees.codes
                    if trees.count > 1:
                        first_nodes[x] = (row * grid.columns + column) * trees.nodes
                for _y in range(
                    cell_edge(row, grid.rows, images.height),
                    cell_edge(row + 1, grid.rows, images.height),
                ):
                    next_row(local, vectors)
                    descend(trees, vectors, local.stride, columns, first_nodes, codes)
                    for x in range(columns):
                        tally[first_bins[x] + codes[x]] += 1
                counts = grid.counts + (band.image * grid.rows + row) * row_bins
                for i in range(first_bins[0], first_bins[columns - 1] + trees.codes):
                    counts[i] += tally[i]
                    tally[i] = 0
            left += columns
    return 0


cdef int count_rows(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Add the grid rows start..stop of the batch to the output, (..., rows, columns, codes)."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Images images = as_images(&arguments.source)
    cdef Grid grid = Grid(settings.grid_rows, settings.grid_columns, <float*>arguments.out.data)
    cdef Trees trees = settings.trees
    cdef LocalVectors local = from_layout(&settings.layout)
    cdef Scratch scratch = Scratch(NULL)
    try:
        if settings.soft:
            soft_histograms(&images, &local, &trees, &grid, &scratch, start, stop)
        else:
            hard_histograms(&images, &local, &trees, &grid, &scratch, start, stop)
    finally:
        release(&scratch)
    return 0


cdef int find_codes(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Write the hard codes of the vectors start..stop."""
    cdef Trees trees = (<Trees*>arguments.settings)[0]
    cdef const float* vectors = <float*>arguments.source.data
    cdef int32_t* out = <int32_t*>arguments.out.data
    cdef Py_ssize_t dims = trees.dims, count
    cdef int32_t first_nodes[STRIP_COLUMNS]
    cdef int32_t found[STRIP_COLUMNS]
    cdef Scratch scratch = Scratch(NULL)
    cdef float* rows
    memset(first_nodes, 0, sizeof(first_nodes))
    try:
        rows = take_floats(&scratch, STRIP_COLUMNS * dims + LANES)
        while start < stop:
            count = min(stop - start, STRIP_COLUMNS)
            memcpy(rows, vectors + start * trees.dims, count * dims * sizeof(float))
            descend(&trees, rows, dims, count, first_nodes, found)
            memcpy(out + start, found, count * sizeof(int32_t))
            start += count
    finally:
        release(&scratch)
    return 0


cdef int find_weights(
    const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Write the soft weights of the vectors start..stop over all codes."""
    cdef Trees trees = (<Trees*>arguments.settings)[0]
    cdef const float* vectors = <float*>arguments.source.data
    cdef float* out = <float*>arguments.out.data
    cdef Py_ssize_t n_codes = trees.codes, count
    cdef Scratch scratch = Scratch(NULL)
    cdef Spreader spreader
    cdef float* rows
    cdef float* found
    try:
        open_spreader(&spreader, &scratch, &trees)
        rows = take_floats(&scratch, GROUP_PIXELS * trees.dims + LANES)
        found = take_floats(&scratch, GROUP_PIXELS * n_codes + LANES)
        while start < stop:
            count = min(stop - start, GROUP_PIXELS)
            memcpy(rows, vectors + start * trees.dims, count * trees.dims * sizeof(float))
            spread(&trees, 0, rows, count, &spreader)
            transpose_matrix(
                <float*>spreader.leaves, GROUP_PIXELS, n_codes, count, found, n_codes, NULL
            )
            memcpy(out + start * n_codes, found, count * n_codes * sizeof(float))
            start += count
    finally:
        release(&scratch)
    return 0


cdef Py_ssize_t measure_grid(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef const Settings* settings = <Settings*>arguments.settings
    return measure_histograms(
        &arguments.source, settings.grid_rows, settings.grid_columns, settings.trees.codes, shape
    )


cdef Py_ssize_t measure_codes(const Arguments* arguments, Shape* shape) noexcept nogil:
    if arguments.source.columns != (<Trees*>arguments.settings).dims:
        return UNSUITABLE
    drop_axes(shape, 1)
    return leading_size(shape, 0)


cdef Py_ssize_t measure_weights(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef Py_ssize_t vectors = measure_codes(arguments, shape)
    add_axis(shape, (<Trees*>arguments.settings).codes)
    return vectors


cdef bytes read_settings(given):
    cdef Settings settings
    read_trees(given.tree, &settings.trees)
    read_layout(given.layout, &settings.layout)
    settings.grid_rows, settings.grid_columns = given.grid_rows, given.grid_columns
    settings.soft = given.soft
    return bytes_of(&settings, sizeof(settings))


cdef bytes read_tree(given):
    cdef Trees trees
    read_trees(given, &trees)
    return bytes_of(&trees, sizeof(trees))


histograms = export(read_settings, measure_grid, count_rows)
codes = export(read_tree, measure_codes, find_codes)
weights = export(read_tree, measure_weights, find_weights)
