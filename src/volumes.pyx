"""Histograms of binary patterns whose points lie anywhere around a voxel: LBP-TOP and VLBP.

A few rows of every frame are copied into a slab. A point is then a fixed distance from its centre,
so each frame's rows are one flat loop. The patterns that fall on the border are never counted.
"""

from cython cimport floating
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from arguments cimport Argument, export
from image cimport Images, as_images, cell_edge, cell_of, read_pixels
from lbp_labels cimport ROTATION_BLOCK, Method, relabel
from lbp_points cimport add_point
from scratch cimport Scratch, release, take

cdef enum:
    RUN = 2048  # voxels of a frame, rounded down to whole rows

cdef struct Job:
    Images images
    Py_ssize_t frames
    Py_ssize_t patterns
    int points
    const int32_t* corners  # (patterns, points, 4, 3): the time, y and x of each point's samples
    const double* weights   # (patterns, points, 4)
    Method method
    Py_ssize_t reach
    Py_ssize_t interval
    Py_ssize_t bins
    int32_t* first_bins     # of each column's cell
    uint32_t* labels


cdef void count_slab(
    const Job* job, Py_ssize_t top, Py_ssize_t rows, floating* slab, int32_t* counts
) noexcept nogil:
    cdef Py_ssize_t width = job.images.width, reach = job.reach, area = (rows + 2 * reach) * width
    cdef Py_ssize_t count = rows * width - 2 * reach, frame, pattern, corner, row, x
    cdef Py_ssize_t blocks = (count + ROTATION_BLOCK - 1) // ROTATION_BLOCK
    cdef Py_ssize_t offsets[4]
    cdef const int32_t* place
    cdef const int32_t* first_bins = job.first_bins + reach
    cdef int point
    for frame in range(job.frames):
        read_pixels(&job.images, frame, top - reach, 0, area, slab + frame * area)
    for frame in range(job.interval, job.frames - job.interval):
        for pattern in range(job.patterns):
            memset(job.labels, 0, count * sizeof(uint32_t))
            for point in range(job.points):
                for corner in range(4):
                    place = job.corners + 3 * (4 * (pattern * job.points + point) + corner)
                    offsets[corner] = place[0] * area + place[1] * width + place[2]
                add_point(
                    slab + frame * area + reach * (width + 1), count, offsets,
                    job.weights + 4 * (pattern * job.points + point), <uint32_t>1 << point,
                    job.labels,
                )
            relabel(job.labels, blocks * ROTATION_BLOCK, job.points, job.method)
            for row in range(rows):
                for x in range(width - 2 * reach):
                    counts[pattern * job.bins + first_bins[x] + job.labels[row * width + x]] += 1


cdef int count_rows(const Argument* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Add the grid rows start..stop to the output, (rows, columns, patterns, bins)."""
    cdef Job job = Job(
        images=as_images(arguments), frames=arguments[0].planes, patterns=arguments[3].planes,
        points=arguments[3].rows, corners=<int32_t*>arguments[2].data,
        weights=<double*>arguments[3].data, method=<Method>arguments[4].whole,
        reach=arguments[5].whole, interval=arguments[6].whole, bins=arguments[1].columns,
        first_bins=NULL, labels=NULL,
    )
    cdef Py_ssize_t grid_rows = arguments[7].whole, grid_columns = arguments[8].whole
    cdef Py_ssize_t height = job.images.height, width = job.images.width
    cdef Py_ssize_t most_rows = min(max(RUN // width, 1), height), grid_row, top, bottom, rows, x
    cdef size_t sample_size = max(job.images.pixel_size, sizeof(float))
    cdef Scratch scratch = Scratch(NULL)
    cdef int32_t* counts
    cdef void* slab
    try:
        slab = take(&scratch, job.frames * (most_rows + 2 * job.reach) * width * sample_size)
        job.labels = <uint32_t*>take(&scratch, 4 * (most_rows * width + ROTATION_BLOCK))
        job.first_bins = <int32_t*>take(&scratch, 4 * width)
        for x in range(width):
            job.first_bins[x] = cell_of(x, grid_columns, width) * job.patterns * job.bins
        for grid_row in range(start, stop):
            counts = <int32_t*>arguments[1].data + grid_row * (arguments[1].size // grid_rows)
            top = max(cell_edge(grid_row, grid_rows, height), job.reach)
            bottom = min(cell_edge(grid_row + 1, grid_rows, height), height - job.reach)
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


histograms = export(count_rows)
