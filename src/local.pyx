"""Ring samples and orientation histograms, written out for every pixel."""

cimport numpy as cnp
from libc.string cimport memcpy

from image cimport Band, Images, as_images, next_band
from local_vectors cimport LocalVectors, begin_strip, from_plan, next_row, open_local, strip_width
from scratch cimport Scratch, release, take_floats
from simd cimport LANES, interleave, padded

cnp.import_array()


def vectors(
    cnp.ndarray array, object plan, float[:, :, :, ::1] out, Py_ssize_t start, Py_ssize_t stop
):
    """Fill the pixel rows start..stop of `out`, (N, H, W, dims)."""
    cdef Images images = as_images(array)
    cdef LocalVectors local = from_plan(plan)
    cdef Py_ssize_t strip = strip_width(images.width), dims = local.dims, left, columns, y
    cdef Scratch scratch = Scratch(NULL)
    cdef Band band
    cdef float* row
    with nogil:
        try:
            open_local(&local, &scratch, &images, strip)
            row = take_floats(&scratch, padded(strip) * dims + LANES)
            while next_band(&band, &start, stop, images.height):
                left = 0
                while left < images.width:
                    columns = min(strip, images.width - left)
                    begin_strip(&local, band.image, band.top, left, columns)
                    for y in range(band.top, band.bottom):
                        next_row(&local)
                        interleave(local.planes, local.stride, dims, columns, row, dims)
                        memcpy(&out[band.image, y, left, 0], row, columns * dims * sizeof(float))
                    left += columns
        finally:
            release(&scratch)
