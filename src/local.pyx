"""Ring samples and orientation histograms, written out for every pixel."""

cimport numpy as cnp
from libc.string cimport memcpy

from image cimport Band, Images, as_images, next_band
from local_vectors cimport (
    LocalVectors, begin_strip, from_plan, next_row, open_local, row_room, strip_width
)
from scratch cimport Scratch, release, take_floats

cnp.import_array()

cdef enum:
    CACHE_BYTES = 8000000  # about what one thread can count on in the last-level cache


def vectors(
    cnp.ndarray array, object plan, float[:, :, :, ::1] out, Py_ssize_t start, Py_ssize_t stop
):
    """Fill the pixel rows start..stop of `out`, (N, H, W, dims)."""
    cdef Images images = as_images(array)
    cdef LocalVectors local = from_plan(plan)
    cdef Py_ssize_t strip = strip_width(images.width), dims = local.dims, left, columns, y
    cdef Py_ssize_t unwritten
    cdef Scratch scratch = Scratch(NULL)
    cdef Band band
    cdef float* row
    cdef float* target
    local.rings.far_target = out.shape[0] * out.strides[0] > CACHE_BYTES
    with nogil:
        try:
            open_local(&local, &scratch, &images, strip)
            row = take_floats(&scratch, row_room(&local, strip))
            while next_band(&band, &start, stop, images.height):
                left = 0
                while left < images.width:
                    columns = (images.width - left - 1) % strip + 1  # the odd strip comes first
                    begin_strip(&local, band.image, band.top, left, columns)
                    for y in range(band.top, band.bottom):
                        # A row may spill only over pixels that this call is yet to write.
                        unwritten = images.width - left
                        if columns == images.width:
                            unwritten *= band.bottom - y
                        target = &out[band.image, y, left, 0]
                        if row_room(&local, columns) <= unwritten * dims:
                            next_row(&local, target)
                        else:
                            next_row(&local, row)
                            memcpy(target, row, columns * dims * sizeof(float))
                    left += columns
        finally:
            release(&scratch)
