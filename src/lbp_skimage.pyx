"""Local binary patterns and local variance, rounded exactly as scikit-image rounds them.

Where a sample ties with its centre, scikit-image's bit depends on how the sample's position was
rounded, and so on the pixel's own row and column. To agree there too, this interpolates in double
precision and in the same order: along the rows first, with weights from the rounded position.
"""

from libc.math cimport NAN, ceil, floor
from libc.stdint cimport uint32_t
from libc.string cimport memset

from arguments cimport UNSUITABLE, Arguments, Shape, bytes_of, data_of, export, leading_size
from convert cimport convert
from image cimport Band, Images, as_images, looks_coloured, next_band, read_with_zeros
from lbp_labels cimport ROTATION_BLOCK, WORD_BITS, Method, relabel
from scratch cimport Scratch, release, take

cdef enum:
    TILE_COLUMNS = 4 * ROTATION_BLOCK
    TILE_ROWS = 32

cdef struct Offset:
    double y
    double x

cdef struct Settings:
    const Offset* offsets
    int points
    Py_ssize_t reach
    bint is_variance
    Method method

# One row of a tile.
cdef struct Row:
    const double* centres
    Py_ssize_t stride  # to the row below
    Py_ssize_t y
    Py_ssize_t columns
    const double* right_shares  # (points, TILE_COLUMNS)


cdef inline double share_of_next(double place, double offset) noexcept nogil:
    """How far `place + offset`, once rounded, lies past the pixel before it."""
    return (place + offset) - (place + floor(offset))


cdef inline void sample_point(
    const Settings* settings, const Row* row, int point, double* samples
) noexcept nogil:
    cdef Offset offset = settings.offsets[point]
    cdef const double* upper = row.centres + <Py_ssize_t>floor(offset.y) * row.stride
    cdef const double* lower = row.centres + <Py_ssize_t>ceil(offset.y) * row.stride
    cdef Py_ssize_t left = <Py_ssize_t>floor(offset.x), right = <Py_ssize_t>ceil(offset.x), x
    cdef const double* shares = row.right_shares + point * TILE_COLUMNS
    cdef double lower_share = share_of_next(row.y, offset.y), above, below
    for x in range(row.columns):
        above = (1 - shares[x]) * upper[x + left] + shares[x] * upper[x + right]
        below = (1 - shares[x]) * lower[x + left] + shares[x] * lower[x + right]
        samples[x] = (1 - lower_share) * above + lower_share * below


cdef void label_row(
    const Settings* settings, const Row* row, uint32_t* patterns, double* out
) noexcept nogil:
    cdef Py_ssize_t count = (row.columns + ROTATION_BLOCK - 1) // ROTATION_BLOCK * ROTATION_BLOCK, x
    cdef double samples[TILE_COLUMNS]
    cdef uint32_t* word
    cdef uint32_t bit
    cdef int point
    for point in range(settings.points):
        word, bit = patterns + point // WORD_BITS * count, <uint32_t>1 << point % WORD_BITS
        if bit == 1:
            memset(word, 0, count * sizeof(uint32_t))
        sample_point(settings, row, point, samples)
        for x in range(row.columns):
            word[x] |= bit if samples[x] >= row.centres[x] else 0
    relabel(patterns, count, settings.points, settings.method)
    convert(patterns, out, row.columns)


cdef void find_variances(const Settings* settings, const Row* row, double* out) noexcept nogil:
    cdef double samples[TILE_COLUMNS]
    cdef double sums[TILE_COLUMNS]
    cdef double squares[TILE_COLUMNS]
    cdef double variance
    cdef Py_ssize_t x
    cdef int point
    memset(sums, 0, sizeof(sums))
    memset(squares, 0, sizeof(squares))
    for point in range(settings.points):
        sample_point(settings, row, point, samples)
        for x in range(row.columns):
            sums[x] += samples[x]
            squares[x] += samples[x] * samples[x]
    for x in range(row.columns):
        variance = (squares[x] - sums[x] * sums[x] / settings.points) / settings.points
        out[x] = variance if variance != 0 else NAN


cdef void fill_shares(const Settings* settings, Py_ssize_t left, double* shares) noexcept nogil:
    cdef int point, x
    for point in range(settings.points):
        for x in range(TILE_COLUMNS):
            shares[point * TILE_COLUMNS + x] = share_of_next(
                <double>left + x, settings.offsets[point].x
            )


cdef int fill_rows(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Fill the pixel rows start..stop of the batch."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Images images = as_images(&arguments.source)
    cdef Py_ssize_t reach = settings.reach, words = (settings.points + WORD_BITS - 1) // WORD_BITS
    cdef Py_ssize_t tile_size = (
        (min(images.height, TILE_ROWS) + 2 * reach) * (min(images.width, TILE_COLUMNS) + 2 * reach)
    )
    cdef Py_ssize_t left, y, in_tile
    cdef Scratch scratch = Scratch(NULL)
    cdef Band band
    cdef Row row
    cdef double* tile
    cdef double* shares
    cdef double* out
    cdef uint32_t* patterns
    try:
        tile = <double*>take(&scratch, tile_size * sizeof(double))
        shares = <double*>take(&scratch, settings.points * TILE_COLUMNS * sizeof(double))
        patterns = <uint32_t*>take(&scratch, words * TILE_COLUMNS * sizeof(uint32_t))
        row.right_shares = shares
        while next_band(&band, &start, stop, images.height):
            left = 0
            while left < images.width:
                row.columns = min(images.width - left, TILE_COLUMNS)
                row.stride = row.columns + 2 * reach
                fill_shares(settings, left, shares)
                for y in range(band.top, band.bottom):
                    in_tile = (y - band.top) % TILE_ROWS
                    if in_tile == 0:
                        read_with_zeros(
                            &images, band.image, y - reach, left - reach,
                            min(band.bottom - y, TILE_ROWS) + 2 * reach, row.stride, tile,
                        )
                    row.y, row.centres = y, tile + (in_tile + reach) * row.stride + reach
                    out = <double*>arguments.out.data
                    out += (band.image * images.height + y) * images.width + left
                    if settings.is_variance:
                        find_variances(settings, &row, out)
                    else:
                        label_row(settings, &row, patterns, out)
                left += row.columns
    finally:
        release(&scratch)
    return 0


cdef Py_ssize_t measure(const Arguments* arguments, Shape* shape) noexcept nogil:
    return UNSUITABLE if looks_coloured(&arguments.source) else leading_size(shape, 1)


cdef bytes read_settings(given):
    cdef Settings settings = Settings(
        offsets=<Offset*>data_of(given.offsets),
        points=given.points,
        reach=given.reach,
        is_variance=given.is_variance,
        method=given.method,
    )
    return bytes_of(&settings, sizeof(settings))


patterns = export(read_settings, measure, fill_rows)
