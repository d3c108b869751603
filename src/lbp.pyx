"""Local binary patterns and their grid histograms.

The image is cut into tiles, each copied with a border of zeros into a buffer. A neighbour is
then a fixed distance from its centre throughout the buffer, so every step is one flat loop over
the tile, which the compiler vectorises. The values that fall on the border are never read.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from arguments cimport UNSUITABLE, Arguments, Shape, bytes_of, data_of, export, leading_size
from convert cimport convert
from image cimport (
    Band, Images, as_images, cell_edge, cell_of, looks_coloured, measure_histograms, next_band,
    read_with_zeros, sample_t
)
from lbp_labels cimport WORD_BITS, Method, pattern_t, relabel
from lbp_points cimport add_point
from scratch cimport Scratch, release, take

cdef enum:
    TILE_BYTES = 16384
    TILE_COLUMNS = 512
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

cdef struct Job:
    const Settings* settings
    Images images
    void* out
    size_t label_size

cdef struct Tile:
    Py_ssize_t image
    Py_ssize_t top
    Py_ssize_t left
    Py_ssize_t rows
    Py_ssize_t columns
    Py_ssize_t stride


cdef inline int16_t diagonal_bit(
    int16_t edges, int16_t corner, int16_t centre, int16_t bit
) noexcept nogil:
    # A diagonal sample reaches the centre when (sqrt(2) - 1) * rise + corner >= centre.
    # 27146 / 65536 has the same floor as that product for every rise of 8-bit pixels.
    cdef int16_t rise = edges - 2 * centre
    cdef int16_t scaled = (<int32_t>rise * 27146) >> 16
    return bit if <int16_t>(scaled + corner) >= centre else 0


cdef void unit_octagon_patterns(
    const uint8_t* centres, Py_ssize_t stride, Py_ssize_t count, uint8_t* patterns
) noexcept nogil:
    cdef const uint8_t* above = centres - stride
    cdef const uint8_t* below = centres + stride
    cdef uint8_t centre, east, north, west, south, straight
    cdef int16_t diagonal
    cdef Py_ssize_t i
    for i in range(count):
        centre = centres[i]
        east, north, west, south = centres[i + 1], above[i], centres[i - 1], below[i]
        straight = (
            (1 if east >= centre else 0)
            | (4 if north >= centre else 0)
            | (16 if west >= centre else 0)
            | (64 if south >= centre else 0)
        )
        diagonal = (
            diagonal_bit(north + east, above[i + 1], centre, 2)
            | diagonal_bit(north + west, above[i - 1], centre, 8)
            | diagonal_bit(south + west, below[i - 1], centre, 32)
            | diagonal_bit(south + east, below[i + 1], centre, 128)
        )
        patterns[i] = straight | <uint8_t>diagonal


cdef void read_tile(const Job* job, const Tile* tile, sample_t* buffer) noexcept nogil:
    cdef Py_ssize_t reach = job.settings.reach
    read_with_zeros(
        &job.images, tile.image, tile.top - reach, tile.left - reach, tile.rows + 2 * reach,
        tile.stride, buffer,
    )


cdef void write_labels(
    const Job* job, const Tile* tile, const pattern_t* labels, label_t* out
) noexcept nogil:
    cdef Py_ssize_t width = job.images.width, columns = tile.columns, _row
    out += (tile.image * job.images.height + tile.top) * width + tile.left
    for _row in range(tile.rows):
        convert(<pattern_t*>labels, out, columns)
        out += width
        labels += tile.stride


cdef void count_labels(const Job* job, const Tile* tile, const pattern_t* labels) noexcept nogil:
    cdef const Settings* settings = job.settings
    cdef int32_t first_bin[TILE_COLUMNS]
    cdef Py_ssize_t rows = settings.grid_rows, columns = tile.columns, cell_row, x, y
    cdef int32_t* counts
    for x in range(columns):
        first_bin[x] = (
            cell_of(tile.left + x, settings.grid_columns, job.images.width) * settings.bins
        )
    for y in range(tile.top, tile.top + tile.rows):
        cell_row = tile.image * rows + cell_of(y, rows, job.images.height)
        counts = <int32_t*>job.out + cell_row * settings.grid_columns * settings.bins
        for x in range(columns):
            counts[first_bin[x] + labels[x]] += 1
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


cdef void process_tile(
    const Job* job, const Tile* tile, sample_t* buffer, uint32_t* patterns
) noexcept nogil:
    cdef const Settings* settings = job.settings
    cdef Py_ssize_t count = (tile.rows * tile.stride + OVERRUN - 1) // OVERRUN * OVERRUN
    cdef sample_t* centres = buffer + settings.reach * (tile.stride + 1)
    cdef const int32_t* corners
    cdef Py_ssize_t offsets[4]
    cdef int point, corner
    read_tile(job, tile, buffer)
    if sample_t is uint8_t:
        unit_octagon_patterns(centres, tile.stride, count, <uint8_t*>patterns)
        relabel(<uint8_t*>patterns, count, 8, settings.method)
        emit(job, tile, <uint8_t*>patterns)
    else:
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
    )
    cdef Py_ssize_t height = job.images.height, width = job.images.width, reach = settings.reach
    cdef bint in_bytes = settings.is_unit_octagon and job.images.pixel_size == 1
    cdef size_t sample_size = 1 if in_bytes else max(job.images.pixel_size, sizeof(float))
    cdef size_t pattern_size = 1 if in_bytes else (settings.points + WORD_BITS - 1) // WORD_BITS * 4
    cdef Py_ssize_t stride = min(width, TILE_COLUMNS) + 2 * reach
    cdef Py_ssize_t rows = min(height, max(TILE_BYTES // (stride * sample_size), 2 * reach))
    cdef Scratch scratch = Scratch(NULL)
    cdef Band band
    cdef Tile tile
    cdef void* buffer
    cdef uint32_t* patterns
    try:
        buffer = take(&scratch, ((rows + 2 * reach + 1) * stride + OVERRUN) * sample_size)
        patterns = <uint32_t*>take(&scratch, (rows * stride + OVERRUN) * pattern_size)
        while next_band(&band, &start, stop, settings.grid_rows or height):
            if settings.grid_rows:
                band.top = cell_edge(band.top, settings.grid_rows, height)
                band.bottom = cell_edge(band.bottom, settings.grid_rows, height)
            tile.image, tile.top = band.image, band.top
            while tile.top < band.bottom:
                tile.rows, tile.left = min(rows, band.bottom - tile.top), 0
                while tile.left < width:
                    tile.columns = min(width - tile.left, TILE_COLUMNS)
                    tile.stride = tile.columns + 2 * reach
                    if in_bytes:
                        process_tile(&job, &tile, <uint8_t*>buffer, patterns)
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
    cdef Settings settings = Settings(
        points=given.points,
        reach=given.reach,
        is_unit_octagon=given.is_unit_octagon,
        method=given.method,
        corners=<int32_t*>data_of(given.corners),
        weights=<double*>data_of(given.weights),
        stores_floats=given.stores_floats,
        grid_rows=given.grid_rows,
        grid_columns=given.grid_columns,
        bins=given.bins,
    )
    return bytes_of(&settings, sizeof(settings))


patterns = export(read_settings, measure, process_rows)
