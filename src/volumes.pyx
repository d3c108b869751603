"""Histograms of binary patterns whose points lie anywhere around a voxel: LBP-TOP and VLBP.

A few rows of every frame are copied into a slab. A point is then a fixed distance from its centre,
so each frame's rows are one flat loop. The patterns that fall on the border are never counted.
"""

from cython cimport floating
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from arguments cimport (
    UNSUITABLE, Arguments, Array, Shape, add_axis, bytes_of, data_of, drop_axes, export
)
from image cimport Images, as_images, cell_edge, cell_of, looks_coloured, read_pixels
from lbp_labels cimport ROTATION_BLOCK, Method, relabel
from lbp_points cimport add_point
from scratch cimport Scratch, release, take

cdef enum:
    RUN = 2048  # voxels of a frame, rounded down to whole rows

# From a voxel to one of the four samples that a point is mixed from.
cdef struct Step:
    int32_t time
    int32_t y
    int32_t x

cdef struct Settings:
    Py_ssize_t patterns
    int points
    const Step* corners    # (patterns, points, 4)
    const double* weights  # (patterns, points, 4)
    Method method
    Py_ssize_t reach
    Py_ssize_t interval
    Py_ssize_t grid_rows
    Py_ssize_t grid_columns
    Py_ssize_t bins

cdef struct Job:
    const Settings* settings
    Images images
    Py_ssize_t frames
    int32_t* first_bins  # of each column's cell
    uint32_t* labels


cdef void count_slab(
    const Job* job, Py_ssize_t top, Py_ssize_t rows, floating* slab, int32_t* counts
) noexcept nogil:
    cdef const Settings* settings = job.settings
    cdef Py_ssize_t width = job.images.width, reach = settings.reach, bins = settings.bins
    cdef Py_ssize_t area = (rows + 2 * reach) * width
    cdef Py_ssize_t count = rows * width - 2 * reach, frame, pattern, first, corner, row, x
    cdef Py_ssize_t blocks = (count + ROTATION_BLOCK - 1) // ROTATION_BLOCK
    cdef Py_ssize_t offsets[4]
    cdef Step step
    cdef const int32_t* first_bins = job.first_bins + reach
    cdef int point
    for frame in range(job.frames):
        read_pixels(&job.images, frame, top - reach, 0, area, slab + frame * area)
    for frame in range(settings.interval, job.frames - settings.interval):
        for pattern in range(settings.patterns):
            memset(job.labels, 0, count * sizeof(uint32_t))
            for point in range(settings.points):
                first = 4 * (pattern * settings.points + point)
                for corner in range(4):
                    step = settings.corners[first + corner]
                    offsets[corner] = step.time * area + step.y * width + step.x
                add_point(
                    slab + frame * area + reach * (width + 1), count, offsets,
                    settings.weights + first, <uint32_t>1 << point, job.labels,
                )
            relabel(job.labels, blocks * ROTATION_BLOCK, settings.points, settings.method)
            for row in range(rows):
                for x in range(width - 2 * reach):
                    counts[pattern * bins + first_bins[x] + job.labels[row * width + x]] += 1


cdef int count_rows(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Add the grid rows start..stop to the output, (rows, columns, patterns, bins)."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Job job
    job.settings, job.images = settings, as_images(&arguments.source)
    job.frames = arguments.source.planes
    cdef Py_ssize_t grid_rows = settings.grid_rows, grid_columns = settings.grid_columns
    cdef Py_ssize_t height = job.images.height, width = job.images.width, reach = settings.reach
    cdef Py_ssize_t most_rows = min(max(RUN // width, 1), height), grid_row, top, bottom, rows, x
    cdef size_t sample_size = max(job.images.pixel_size, sizeof(float))
    cdef Scratch scratch = Scratch(NULL)
    cdef int32_t* counts
    cdef void* slab
    try:
        slab = take(&scratch, job.frames * (most_rows + 2 * reach) * width * sample_size)
        job.labels = <uint32_t*>take(&scratch, 4 * (most_rows * width + ROTATION_BLOCK))
        job.first_bins = <int32_t*>take(&scratch, 4 * width)
        for x in range(width):
            job.first_bins[x] = cell_of(x, grid_columns, width) * settings.patterns * settings.bins
        for grid_row in range(start, stop):
            counts = <int32_t*>arguments.out.data + grid_row * (arguments.out.size // grid_rows)
            top = max(cell_edge(grid_row, grid_rows, height), settings.reach)
            bottom = min(cell_edge(grid_row + 1, grid_rows, height), height - settings.reach)
            while top < bottom:
                rows = min(bottom - top, most_rows)
                if sample_size == sizeof(float):
                    count_slab(&job, top, rows, <float*>slab, counts)
                else:
                    count_slab(&job, top, rows, <double*>slab, counts)
                top += rows
    finally:
        release(&scratch)
    return 0


cdef Py_ssize_t measure(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef const Array* frames = &arguments.source
    if (
        looks_coloured(frames)
        or frames.planes <= 2 * settings.interval
        or frames.rows < max(settings.grid_rows, 2 * settings.reach + 1)
        or frames.columns < max(settings.grid_columns, 2 * settings.reach + 1)
    ):
        return UNSUITABLE
    drop_axes(shape, 3)
    add_axis(shape, settings.grid_rows)
    add_axis(shape, settings.grid_columns)
    if settings.patterns > 1:
        add_axis(shape, settings.patterns)
    add_axis(shape, settings.bins)
    return settings.grid_rows


cdef bytes read_settings(given):
    cdef Settings settings = Settings(
        patterns=given.patterns,
        points=given.points,
        corners=<Step*>data_of(given.corners),
        weights=<double*>data_of(given.weights),
        method=given.method,
        reach=given.reach,
        interval=given.interval,
        grid_rows=given.grid_rows,
        grid_columns=given.grid_columns,
        bins=given.bins,
    )
    return bytes_of(&settings, sizeof(settings))


histograms = export(read_settings, measure, count_rows)
