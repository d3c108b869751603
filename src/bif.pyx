"""Biologically inspired features: Gabor responses, their maximum within a band, and its deviation.

A Gabor filter is an even part plus an odd part, and its mirror image is their difference, so two
orientations come from one. The parts of all orientations of one size are sums of the same few row
filters. Those run once, and each orientation then costs only column filters on their results.
The image goes in tiles one vector wide, so that the column filters load aligned vectors.
"""

from libc.stdint cimport int32_t

from arguments cimport (
    UNSUITABLE, Arguments, Shape, add_axis, bytes_of, data_of, drop_axes, export, leading_size
)
from image cimport Images, as_images, looks_coloured, read_pixels
from scratch cimport Scratch, release, take, take_floats
from simd cimport (
    LANES, REGISTERS, load, padded, splat, store, transpose, vectors_for, vfloat, vmax, vsqrt
)

cdef enum:
    ROWS = 3         # that are filtered together
    GROUP = 9        # filters that are applied together, as far as the registers allow
    TILE_ROWS = 126  # a multiple of ROWS
    PARTS = 4        # of a band: even and odd of the smaller size, then of the larger

# Where a part lies in the weights. Its fields are those of `_PartLayout` in kernels/_bif.py.
cdef struct PartLayout:
    int32_t across
    int32_t down
    int32_t rank
    int32_t reach
    int32_t angles

cdef struct Settings:
    Py_ssize_t bands
    int orientations
    const PartLayout* layouts  # (bands, PARTS)
    const float* weights
    const int32_t* steps       # half the side of each band's cells

# The even or the odd part of one size's filters. Taps run outwards from the centre.
cdef struct Part:
    const float* across  # (reach + 1, GROUP): the row filters, of which `rank` are used
    const float* down    # (groups, rank, reach + 1, GROUP)
    int rank
    int reach
    int angles
    bint is_odd

# What a filter reads. Steps are in floats, and planes are interleaved vectors.
cdef struct Source:
    const float* centres
    Py_ssize_t row_step
    Py_ssize_t tap_step
    int planes

# Where it writes: a vector for each filter, side by side.
cdef struct Target:
    vfloat* first
    Py_ssize_t row_step

# Sums over a square of half a cell's side, taken from its first value so that nothing cancels.
cdef struct Block:
    vfloat first
    vfloat total
    vfloat squares

cdef struct Work:
    Images images
    int orientations
    int angle_room     # orientations up to a right angle, rounded up to whole groups
    int step           # half a cell's side
    int reach
    Part parts[PARTS]
    float* pixels      # a tile's rows across the whole image, mirrored at the edges
    Py_ssize_t stride
    Py_ssize_t tile_rows
    vfloat* planes     # (rows, GROUP): results of the row filters
    vfloat* responses  # (PARTS, tile_rows, angle_room)
    Block* blocks      # (block rows, block columns, vectors of orientations)


cdef inline Py_ssize_t mirrored(Py_ssize_t index, Py_ssize_t length) noexcept nogil:
    if length == 1:
        return 0
    index = (index if index >= 0 else -index) % (2 * length - 2)
    return min(index, 2 * length - 2 - index)


cdef inline Py_ssize_t steps_in(Py_ssize_t length, Py_ssize_t step) noexcept nogil:
    return (length + step - 1) // step


cdef void read_rows(
    Work* work, Py_ssize_t image, Py_ssize_t top, Py_ssize_t rows
) noexcept nogil:
    cdef Py_ssize_t width = work.images.width, x, y
    cdef float* row
    for y in range(rows + 2 * work.reach):
        row = work.pixels + y * work.stride + work.reach
        read_pixels(
            &work.images, image, mirrored(top + y - work.reach, work.images.height), 0, width, row
        )
        for x in range(1, work.reach + 1):
            row[-x] = row[mirrored(-x, width)]
            row[width - 1 + x] = row[mirrored(width - 1 + x, width)]


cdef inline void filter_rows(
    Source source, int reach, bint is_odd, const float* weights, int filters, Target target
) noexcept nogil:
    """Apply `filters` even or odd filters to ROWS rows, summing over the planes."""
    cdef vfloat sums[ROWS][GROUP]
    cdef vfloat pairs[ROWS]
    cdef vfloat first, second, weight
    cdef const float* ahead
    cdef const float* behind
    cdef int plane, _tap, row, each
    for row in range(ROWS):
        for each in range(filters):
            sums[row][each] = splat(0)
    for plane in range(source.planes):
        # An odd filter's central tap is zero.
        ahead = source.centres + plane * LANES + is_odd * source.tap_step
        behind = source.centres + plane * LANES - is_odd * source.tap_step
        weights += is_odd * GROUP
        for _tap in range(is_odd, reach + 1):
            for row in range(ROWS):
                first = load(ahead + row * source.row_step)
                second = load(behind + row * source.row_step)
                pairs[row] = first - second if is_odd else first + second
            for each in range(filters):
                weight = splat(weights[each])
                for row in range(ROWS):
                    sums[row][each] += weight * pairs[row]
            weights += GROUP
            ahead += source.tap_step
            behind -= source.tap_step
    for row in range(ROWS):
        for each in range(filters):
            target.first[row * target.row_step + each] = sums[row][each]


cdef inline void filter_in_passes(
    Source source, int reach, bint is_odd, const float* weights, int filters, Target target
) noexcept nogil:
    """Each pass takes a constant number of filters, whose sums then stay in registers.

    It may take more than are left, but all passes together never take more than a GROUP.
    """
    cdef int taken
    while filters > 0:
        if LANES == 16 and filters > 7:  # Arm has as many registers, but needs more for weights
            filter_rows(source, reach, is_odd, weights, 9, target)
            taken = 9
        elif REGISTERS == 32 and filters == 7:
            filter_rows(source, reach, is_odd, weights, 7, target)
            taken = 7
        elif REGISTERS == 32 and filters in (5, 6, 9):
            filter_rows(source, reach, is_odd, weights, 6, target)
            taken = 6
        elif filters % 3:
            filter_rows(source, reach, is_odd, weights, 4, target)
            taken = 4
        else:
            filter_rows(source, reach, is_odd, weights, 3, target)
            taken = 3
        filters -= taken
        weights += taken
        target.first += taken


cdef void filter_tile(
    Source source, const Part* part, const float* weights, int filters, Target target,
    Py_ssize_t rows,
) noexcept nogil:
    cdef Py_ssize_t _group
    for _group in range(steps_in(rows, ROWS)):
        if part.is_odd:
            filter_in_passes(source, part.reach, True, weights, filters, target)
        else:
            filter_in_passes(source, part.reach, False, weights, filters, target)
        source.centres += ROWS * source.row_step
        target.first += ROWS * target.row_step


cdef void respond(Work* work, int index, Py_ssize_t left, Py_ssize_t rows) noexcept nogil:
    """Apply one part of all orientations to a tile."""
    cdef const Part* part = &work.parts[index]
    cdef Py_ssize_t plane_step = GROUP * LANES, group
    # The odd part of the first orientation is zero, so it is left out.
    cdef vfloat* out = work.responses + index * work.tile_rows * work.angle_room + index % 2
    cdef Source pixels = Source(
        centres=work.pixels + (work.reach - part.reach) * work.stride + work.reach + left,
        row_step=work.stride, tap_step=1, planes=1,
    )
    cdef Source planes = Source(
        centres=<float*>work.planes + part.reach * plane_step,
        row_step=plane_step, tap_step=plane_step, planes=part.rank,
    )
    filter_tile(
        pixels, part, part.across, part.rank, Target(work.planes, GROUP), rows + 2 * part.reach
    )
    for group in range(steps_in(part.angles, GROUP)):
        filter_tile(
            planes, part, part.down + group * part.rank * (part.reach + 1) * GROUP,
            min(part.angles - group * GROUP, GROUP), Target(out + group * GROUP, work.angle_room),
            rows,
        )


cdef void add_to_blocks(
    Work* work, Py_ssize_t top, Py_ssize_t left, Py_ssize_t rows
) noexcept nogil:
    """Take the maximum of the two sizes, and pool it with the orientations in the lanes."""
    cdef Py_ssize_t apart = work.tile_rows * work.angle_room
    cdef Py_ssize_t vectors = vectors_for(work.orientations)
    cdef Py_ssize_t columns = min(work.images.width - left, LANES), y, v, lane, turn, x, end
    cdef Py_ssize_t block_columns = steps_in(work.images.width, work.step)
    cdef Py_ssize_t first_column = left // work.step, first_phase = left % work.step
    cdef vfloat square[LANES]
    cdef vfloat side, offset
    cdef const vfloat* even
    cdef Block* block
    cdef Block sums
    cdef bint is_top
    for y in range(rows):
        is_top = (top + y) % work.step == 0
        for v in range(vectors):
            for lane in range(LANES):
                turn = min(v * LANES + lane, work.orientations - 1)
                side = splat(1 if 2 * turn <= work.orientations else -1)
                even = work.responses + y * work.angle_room + min(turn, work.orientations - turn)
                square[lane] = vmax(
                    even[0] + side * even[apart], even[2 * apart] + side * even[3 * apart]
                )
            transpose(square)
            block = work.blocks + ((top + y) // work.step * block_columns + first_column) * vectors
            x, end = 0, work.step - first_phase
            while x < columns:
                sums = block[v]
                if is_top and end - x == work.step:
                    sums = Block(square[x], splat(0), splat(0))
                while x < min(end, columns):
                    offset = square[x] - sums.first
                    sums.total += offset
                    sums.squares += offset * offset
                    x += 1
                block[v] = sums
                block += vectors
                end += work.step


cdef inline vfloat cell_deviation(
    const Work* work, Py_ssize_t row, Py_ssize_t column, Py_ssize_t v
) noexcept nogil:
    """Combine the blocks around one block's top left corner."""
    cdef Py_ssize_t height = work.images.height, width = work.images.width, step = work.step, x, y
    cdef Py_ssize_t vectors = vectors_for(work.orientations), columns = steps_in(width, step)
    cdef const Block* blocks = work.blocks + v
    cdef vfloat origin = blocks[(row * columns + column) * vectors].first
    cdef vfloat total = splat(0), squares = splat(0), shift, moved, share
    cdef float pixels = 0, count
    cdef Block block
    for y in range(max(row - 1, 0), row + 1):
        for x in range(max(column - 1, 0), column + 1):
            block = blocks[(y * columns + x) * vectors]
            count = min(step, height - y * step) * min(step, width - x * step)
            shift = block.first - origin
            moved = block.total + splat(count) * shift
            total += moved
            squares += block.squares + shift * (block.total + moved)
            pixels += count
    share = splat(1 / pixels)
    return vsqrt(vmax((squares - total * total * share) * share, splat(0)))


cdef void describe_band(
    Work* work, Py_ssize_t image, float* out, Py_ssize_t orientation_step
) noexcept nogil:
    cdef Py_ssize_t height = work.images.height, width = work.images.width
    cdef Py_ssize_t tile, top, rows, strip, row, column, v, lane
    cdef float deviations[LANES]
    cdef int index
    for tile in range(steps_in(height, TILE_ROWS)):
        top = tile * TILE_ROWS
        rows = min(height - top, TILE_ROWS)
        read_rows(work, image, top, rows)
        for strip in range(vectors_for(width)):
            for index in range(PARTS):
                respond(work, index, strip * LANES, rows)
            add_to_blocks(work, top, strip * LANES, rows)
    for row in range(steps_in(height, work.step)):
        for column in range(steps_in(width, work.step)):
            for v in range(vectors_for(work.orientations)):
                store(deviations, cell_deviation(work, row, column, v))
                for lane in range(min(work.orientations - v * LANES, LANES)):
                    out[(v * LANES + lane) * orientation_step] = deviations[lane]
            out += 1


cdef Py_ssize_t cells_before(const Arguments* arguments, Py_ssize_t band) noexcept nogil:
    """The cells of all earlier bands, for one image and orientation."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Py_ssize_t height = arguments.source.rows, width = arguments.source.columns
    cdef Py_ssize_t cells = 0, earlier, step
    for earlier in range(band):
        step = settings.steps[earlier]
        cells += steps_in(height, step) * steps_in(width, step)
    return cells


cdef void choose_band(Work* work, const Settings* settings, Py_ssize_t band) noexcept nogil:
    cdef PartLayout layout
    cdef int index
    for index in range(PARTS):
        layout = settings.layouts[band * PARTS + index]
        work.parts[index] = Part(
            across=settings.weights + layout.across,
            down=settings.weights + layout.down,
            rank=layout.rank,
            reach=layout.reach,
            angles=layout.angles,
            is_odd=index % 2,
        )
    work.step, work.reach = settings.steps[band], work.parts[PARTS - 1].reach


cdef int fill_bands(const Arguments* arguments, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    """Fill the output, (N, orientations, cells of all bands), for a range of the N x bands."""
    cdef const Settings* settings = <Settings*>arguments.settings
    cdef Py_ssize_t height = arguments.source.rows, width = arguments.source.columns
    cdef Py_ssize_t features = arguments.out.columns, item, image, band
    cdef Py_ssize_t longest = settings.layouts[settings.bands * PARTS - 1].reach
    cdef Scratch scratch = Scratch(NULL)
    cdef Work work
    cdef float* out
    work.images, work.orientations = as_images(&arguments.source), settings.orientations
    work.angle_room = steps_in(work.orientations // 2 + 1, GROUP) * GROUP + 1
    work.stride = padded(padded(width) + 2 * longest)
    work.tile_rows = min(steps_in(height, ROWS) * ROWS, TILE_ROWS)
    cdef Py_ssize_t rows = work.tile_rows + 2 * longest + 2 * ROWS
    cdef Py_ssize_t blocks = cells_before(arguments, 1)  # the first band has the most
    try:
        work.pixels = take_floats(&scratch, rows * work.stride)
        work.planes = <vfloat*>take_floats(&scratch, rows * GROUP * LANES)
        work.responses = <vfloat*>take_floats(
            &scratch, PARTS * work.tile_rows * work.angle_room * LANES
        )
        work.blocks = <Block*>take(
            &scratch, blocks * vectors_for(work.orientations) * sizeof(Block)
        )
        for item in range(start, stop):
            image, band = item // settings.bands, item % settings.bands
            out = <float*>arguments.out.data + image * features + cells_before(arguments, band)
            choose_band(&work, settings, band)
            describe_band(&work, image, out, features // work.orientations)
    finally:
        release(&scratch)
    return 0


cdef Py_ssize_t measure(const Arguments* arguments, Shape* shape) noexcept nogil:
    cdef const Settings* settings = <Settings*>arguments.settings
    if looks_coloured(&arguments.source):
        return UNSUITABLE
    drop_axes(shape, 2)
    add_axis(shape, settings.orientations * cells_before(arguments, settings.bands))
    return leading_size(shape, 1) * settings.bands


cdef bytes read_settings(given):
    cdef Settings settings = Settings(
        bands=given.bands,
        orientations=given.orientations,
        layouts=<PartLayout*>data_of(given.layouts),
        weights=<float*>data_of(given.weights),
        steps=<int32_t*>data_of(given.steps),
    )
    return bytes_of(&settings, sizeof(settings))


describe = export(read_settings, measure, fill_bands)
