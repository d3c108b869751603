"""Histograms of binary patterns whose points lie anywhere around a voxel: LBP-TOP and VLBP.

A point is a fixed distance from its centre throughout the volume, so a run of rows is one flat
loop. The patterns that fall on the border are never counted.
"""

from cython cimport floating
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from image cimport cell_edge
from lbp_labels cimport ROTATION_BLOCK, Method, relabel
from lbp_points cimport add_point
from scratch cimport Scratch, release, take

cdef enum:
    RUN = 2048  # voxels, rounded down to whole rows


def histograms(
    const floating[:, :, ::1] volume, const Py_ssize_t[:, ::1] offsets,
    const double[:, ::1] weights, int method, Py_ssize_t reach, Py_ssize_t time_reach,
    int32_t[:, :, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Add the labels of the grid rows start..stop to `out`, (rows, columns, bins)."""
    cdef Py_ssize_t frames = volume.shape[0], height = volume.shape[1], width = volume.shape[2]
    cdef Py_ssize_t most_rows = max(RUN // width, 1), grid_row, frame, top, bottom, rows, count
    cdef Py_ssize_t row, column, x
    cdef int points = offsets.shape[0], point
    cdef Scratch scratch = Scratch(NULL)
    cdef uint32_t* patterns
    cdef int32_t* first_bins
    cdef int32_t* counts
    with nogil:
        try:
            patterns = <uint32_t*>take(&scratch, 4 * (most_rows * width + ROTATION_BLOCK))
            first_bins = <int32_t*>take(&scratch, 4 * width)
            for column in range(out.shape[1]):
                for x in range(cell_edge(column, out.shape[1], width), width):
                    first_bins[x] = column * out.shape[2]
            for grid_row in range(start, stop):
                counts = &out[grid_row, 0, 0]
                bottom = min(cell_edge(grid_row + 1, out.shape[0], height), height - reach)
                for frame in range(time_reach, frames - time_reach):
                    top = max(cell_edge(grid_row, out.shape[0], height), reach)
                    while top < bottom:
                        rows = min(bottom - top, most_rows)
                        count = rows * width - 2 * reach
                        memset(patterns, 0, 4 * count)
                        for point in range(points):
                            add_point(
                                &volume[frame, top, reach], count, &offsets[point, 0],
                                &weights[point, 0], <uint32_t>1 << point, patterns,
                            )
                        count += ROTATION_BLOCK - 1
                        relabel(patterns, count - count % ROTATION_BLOCK, points, <Method>method)
                        for row in range(rows):
                            for x in range(width - 2 * reach):
                                counts[first_bins[reach + x] + patterns[row * width + x]] += 1
                        top += rows
        finally:
            release(&scratch)
