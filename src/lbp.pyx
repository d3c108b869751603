"""Local binary patterns and their grid histograms.

The image is cut into tiles, each copied with a border of zeros into a buffer. A neighbour is
then a fixed distance from its centre throughout the buffer, so every step is one flat loop over
the tile, which the compiler vectorises. The values that fall on the border are never read.
Eight points at radius 1 on 8-bit pixels, the commonest case, have the loop of lbp_octagon.pxd.
"""

from cython cimport floating
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from arguments cimport UNSUITABLE, Arguments, Shape, bytes_of, data_of, export, leading_size
from convert cimport convert
from image cimport (
    Band, Images, as_images, cell_edge, cell_of, looks_coloured, measure_histograms, next_band,
    read_with_zeros
)
from lbp_labels cimport WORD_BITS, Method, pattern_t, relabel
from lbp_octagon cimport fill_mask, mask_length, octagon_patterns
from lbp_points cimport add_point
from scratch cimport Scratch, release, take

cdef enum:
    TILE_BYTES = 16384
    TILE_COLUMNS = 512
    OCTAGON_TILE_BYTES = 4096  # less to clear for each call
    OVERRUN = 64  # flat loops run in multiples of this, to spare them a scalar tail

ctypedef fused label_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

# Labels are stored or, where there is a grid, counted.
cdef struct Settings:
    int points
    int reach
    bint is_unit_octagon  # 8 points at radius 1
    Method method
    const int32_t* corners  # (points, 4): near y, far y, near x, far x
    const double* weights   # (points, 4)
    bint stores_floats
    Py_ssize_t grid_rows    # 0 where there is no grid
    Py_ssize_t grid_columns
    Py_ssize_t bins
    uint8_t octagon_labels[256]

cdef struct Job:
    const Settings* settings
    Images images
    void* out
    size_t label_size
    int32_t* first_bins  # of each column's cell, within a row of the grid
    uint8_t* mask        # see lbp_octagon.pxd

cdef struct Tile:
    Py_ssize_t image
    Py_ssize_t top
    Py_ssize_t left
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t stride


cdef void write_labels(
    const Job* job, const Tile* tile, const pattern_t* labels, label_t* out
) noexcept nogil:
    cdef Py_ssize_t width = job.images.width, rows = tile.rows, columns = tile.columns, _row
    out += (tile.image * job.images.height + tile.top) * width + tile.left
    if tile.stride == columns:  # whole rows with nothing between them
        rows, columns = 1, rows * columns
    for _row in range(rows):
        convert(<pattern_t*>labels, out, columns)
        out += width
        labels += tile.stride


cdef inline Py_ssize_t label_at(
    const pattern_t* labels, Py_ssize_t x, const uint8_t* label_of
) noexcept nogil:
    """Bytes are still patterns: looking their labels up here is quicker than `relabel`."""
    return label_of[labels[x]] if pattern_t is uint8_t else labels[x]


cdef void count_labels(const Job* job, const Tile* tile, const pattern_t* labels) noexcept nogil:
    cdef const Settings* settings = job.settings
    cdef const uint8_t* label_of = settings.octagon_labels
    cdef const int32_t* first_bins = job.first_bins + tile.left
    cdef Py_ssize_t rows = settings.grid_rows, columns = tile.columns, cell_row, x, y
    cdef Py_ssize_t half = columns // 2
    cdef int32_t* counts
    for y in range(tile.top, tile.top + tile.rows):
        cell_row = tile.image * rows + cell_of(y, rows, job.images.height)
        counts = <int32_t*>job.out + cell_row * settings.grid_columns * settings.bins
        # Neighbours often share a bin, and would each wait for the last one's count.
        for x in range(half):
            counts[first_bins[x] + label_at(labels, x, label_of)] += 1
            counts[first_bins[half + x] + label_at(labels, half + x, label_of)] += 1
        if columns % 2:
            counts[first_bins[2 * half] + label_at(labels, 2 * half, label_of)] += 1
        labels += tile.stride


cdef void emit(const Job* job, const Tile* tile, pattern_t* labels) noexcept nogil:
    cdef const Settings* settings = job.settings
    if settings.grid_rows:
        count_labels(job, tile, labels)
    elif settings.stores_floats and job.label_size == 4:
        write_labels(job, tile, labels, <float*>job.out)
    elif settings.stores_floats:
        write_labels(job, tile, labels, <double*>job.out)
    elif job.label_size == 1:
        write_labels(job, tile, labels, <uint8_t*>job.out)
    elif job.label_size == 2:
        write_labels(job, tile, labels, <uint16_t*>job.out)
    elif job.label_size == 4:
        write_labels(job, tile, labels, <uint32_t*>job.out)
    else:
        write_labels(job, tile, labels, <uint64_t*>job.out)


cdef inline Py_ssize_t flat_length(const Tile* tile) noexcept nogil:
    return (tile.rows * tile.stride + OVERRUN - 1) // OVERRUN * OVERRUN


cdef void process_octagon_tile(
    const Job* job, const Tile* tile, uint8_t* buffer, uint8_t* patterns
) noexcept nogil:
    """The tile has whole rows, and no border to its left or right."""
    cdef Py_ssize_t width = tile.columns, height = job.images.height
    cdef Py_ssize_t top = max(tile.top - 1, 0), bottom = min(tile.top + tile.rows + 1, height)
    cdef uint8_t* centres = buffer + 1 + width
    memset(centres - width, 0, width)
    memset(centres + tile.rows * width, 0, width)
    memcpy(
        centres + (top - tile.top) * width,
        <uint8_t*>job.images.pixels + (tile.image * height + top) * width, (bottom - top) * width,
    )
    octagon_patterns(centres, width, job.mask, flat_length(tile), patterns)
    if not job.settings.grid_rows:
        relabel(patterns, flat_length(tile), 8, job.settings.method)
    emit(job, tile, patterns)


cdef void process_tile(
    const Job* job, const Tile* tile, floating* buffer, uint32_t* patterns
) noexcept nogil:
    cdef const Settings* settings = job.settings
    cdef Py_ssize_t count = flat_length(tile), reach = settings.reach
    cdef floating* centres = buffer + reach * (tile.stride + 1)
    cdef const int32_t* corners
    cdef Py_ssize_t offsets[4]
    cdef int point, corner
    read_with_zeros(
        &job.images, tile.image, tile.top - reach, tile.left - reach, tile.rows + 2 * reach,
        tile.stride, buffer,
    )
    for point in range(settings.points):
        if point % WORD_BITS == 0:
            memset(patterns + point // WORD_BITS * count, 0, count * sizeof(uint32_t))
        corners = settings.corners + 4 * point
        for corner in range(4):
            offsets[corner] = corners[corner // 2] * tile.stride + corners[2 + corner % 2]
        add_point(
            centres, count, offsets, settings.weights + 4 * point,
            <uint32_t>1 << point % WORD_BITS, patterns + point // WORD_BITS * count,
        )
    relabel(patterns, count, settings.points, settings.method)
    emit(job, tile, patterns)


cdef int32_t* find_first_bins(
    const Settings* settings, Py_ssize_t width, Scratch* scratch
) except NULL nogil:
    cdef int32_t* first_bins = <int32_t*>take(scratch, width * sizeof(int32_t))
    cdef Py_ssize_t cells = settings.grid_columns, cell, x
    for cell in range(cells):
        for x in range(cell_edge(cell, cells, width), cell_edge(cell + 1, cells, width)):
            first_bins[x] = cell * settings.bins
    return first_bins


cdef int process_rows(
    const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Process a range of pixel rows or, for histograms, of grid rows."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Job job = Job(
        settings=settings,
        images=as_images(&arguments.source),
        out=arguments.out.data,
        label_size=arguments.out.item_size,
        first_bins=NULL,
        mask=NULL,
    )
    cdef Py_ssize_t height = job.images.height, width = job.images.width, reach = settings.reach
    cdef bint in_bytes = settings.is_unit_octagon and job.images.pixel_size == 1
    cdef size_t sample_size = 1 if in_bytes else max(job.images.pixel_size, sizeof(float))
    cdef size_t pattern_size = 1 if in_bytes else (settings.points + WORD_BITS - 1) // WORD_BITS * 4
    cdef Py_ssize_t columns = width if in_bytes else min(width, TILE_COLUMNS)
    cdef Py_ssize_t borders = 0 if in_bytes else 2 * reach, stride = columns + borders
    cdef Py_ssize_t tile_bytes = OCTAGON_TILE_BYTES if in_bytes else TILE_BYTES
    cdef Py_ssize_t rows = min(height, max(tile_bytes // (stride * sample_size), 2 * reach))
    cdef Scratch scratch = Scratch(NULL)
    cdef Band band
    cdef Tile tile
    cdef void* buffer
    cdef uint32_t* patterns
    try:
        buffer = take(&scratch, ((rows + 2 * reach + 1) * stride + OVERRUN) * sample_size)
        patterns = <uint32_t*>take(&scratch, (rows * stride + OVERRUN) * pattern_size)
        if settings.grid_rows:
            job.first_bins = find_first_bins(settings, width, &scratch)
        if in_bytes:
            job.mask = <uint8_t*>take(&scratch, mask_length(width))
            fill_mask(job.mask, width)
        while next_band(&band, &start, stop, settings.grid_rows or height):
            if settings.grid_rows:
                band.top = cell_edge(band.top, settings.grid_rows, height)
                band.bottom = cell_edge(band.bottom, settings.grid_rows, height)
            tile.image, tile.top = band.image, band.top
            while tile.top < band.bottom:
                tile.rows, tile.left = min(rows, band.bottom - tile.top), 0
                while tile.left < width:
                    tile.columns = min(width - tile.left, columns)
                    tile.stride = tile.columns + borders
                    if in_bytes:
                        process_octagon_tile(&job, &tile, <uint8_t*>buffer, <uint8_t*>patterns)
                    elif sample_size == sizeof(float):
                        process_tile(&job, &tile, <float*>buffer, patterns)
                    else:
                        process_tile(&job, &tile, <double*>buffer, patterns)
                    tile.left += tile.columns
                tile.top += tile.rows
    finally:
        release(&scratch)
    return 0


cdef Py_ssize_t measure(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef const Settings* settings = <Settings*>arguments.settings
    if settings.grid_rows:
        return measure_histograms(
            &arguments.source, settings.grid_rows, settings.grid_columns, settings.bins, shape
        )
    return UNSUITABLE if looks_coloured(&arguments.source) else leading_size(shape, 1)


cdef bytes read_settings(given):
    cdef Settings settings
    cdef int pattern
    settings.points, settings.reach, settings.method = given.points, given.reach, given.method
    settings.is_unit_octagon = given.is_unit_octagon
    settings.corners = <int32_t*>data_of(given.corners)
    settings.weights = <double*>data_of(given.weights)
    settings.stores_floats = given.stores_floats
    settings.grid_rows, settings.grid_columns = given.grid_rows, given.grid_columns
    settings.bins = given.bins
    if settings.is_unit_octagon and settings.grid_rows:
        for pattern in range(256):
            settings.octagon_labels[pattern] = pattern
        relabel(<uint8_t*>settings.octagon_labels, 256, 8, settings.method)
    return bytes_of(&settings, sizeof(settings))


patterns = export(read_settings, measure, process_rows)
