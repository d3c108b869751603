"""From the cells of a detector with YuNet's layout to faces.

A photo has few cells that see a face, so NumPy would spend far longer on its calls than on them.
A face is a row of its score, width and height, and then x and y of its centre and five anchors.
"""

from libc.math cimport exp, sqrt

cdef enum:
    SCORE, WIDTH, HEIGHT, X, Y
    POINTS = 6
    FIELDS = 15

cdef double SAME_FACE = 0.5  # of a box's area


def read_cells(
    const float[:, ::1] classes, const float[:, ::1] objects, const float[:, ::1] boxes,
    const float[:, ::1] anchors, *, int stride, Py_ssize_t columns, double min_score, tile,
):
    """List the faces that one stride's cells see in a tile's own part, in the photo's pixels."""
    cdef Py_ssize_t cells = classes.shape[0], cell, point
    cdef double face[FIELDS]
    cdef double squared_score, left, top, step = tile.step
    cdef const float* offset
    if (
        (objects.shape[0], boxes.shape[0], anchors.shape[0]) != (cells, cells, cells)
        or (classes.shape[1], objects.shape[1], boxes.shape[1], anchors.shape[1]) != (1, 1, 4, 10)
    ):
        raise ValueError("the detector's outputs do not have the shapes of YuNet's")
    faces = []
    for cell in range(cells):
        squared_score = classes[cell, 0] * objects[cell, 0]
        if not squared_score >= min_score * min_score:
            continue
        # A cell gives offsets from its own corner, and the log of the size, all in strides.
        left, top = cell % columns * stride, cell // columns * stride
        if not (
            tile.across.first <= left + boxes[cell, 0] * stride < tile.across.last
            and tile.down.first <= top + boxes[cell, 1] * stride < tile.down.last
        ):
            continue
        left, top = left + tile.across.start, top + tile.down.start
        face[SCORE] = sqrt(squared_score)
        face[WIDTH] = exp(boxes[cell, 2]) * stride * step
        face[HEIGHT] = exp(boxes[cell, 3]) * stride * step
        for point in range(POINTS):
            offset = &anchors[cell, 2 * point - 2] if point else &boxes[cell, 0]
            face[X + 2 * point] = (left + offset[0] * stride + 0.5) * step - 0.5
            face[Y + 2 * point] = (top + offset[1] * stride + 0.5) * step - 0.5
        faces.append(face)
    return faces


cdef inline double overlap(
    double centre, double size, double other_centre, double other_size
) noexcept nogil:
    cdef double start = max(centre - size / 2, other_centre - other_size / 2)
    return max(min(centre + size / 2, other_centre + other_size / 2) - start, 0)


cdef void merge_into(double* best, double* others, Py_ssize_t count, double* mean) noexcept nogil:
    """Average the best face with those that agree, and zero the scores of all that it covers."""
    cdef double best_area = best[WIDTH] * best[HEIGHT], total = best[SCORE] * best[SCORE]
    cdef double area, shared, weight
    cdef double* other
    cdef Py_ssize_t row, field
    for field in range(FIELDS):
        mean[field] = total * best[field]
    for row in range(count):
        other = others + row * FIELDS
        if other[SCORE] == 0:  # a surer face has covered it
            continue
        area = other[WIDTH] * other[HEIGHT]
        shared = overlap(best[X], best[WIDTH], other[X], other[WIDTH])
        shared *= overlap(best[Y], best[HEIGHT], other[Y], other[HEIGHT])
        if shared >= SAME_FACE * max(area, best_area):
            weight = other[SCORE] * other[SCORE]
            total += weight
            for field in range(FIELDS):
                mean[field] += weight * other[field]
        if shared >= SAME_FACE * min(area, best_area):
            other[SCORE] = 0
    for field in range(FIELDS):
        mean[field] /= total
    mean[SCORE] = best[SCORE]


def merge(double[:, ::1] faces):
    """List each face once, given rows that start with the surest. Their scores are overwritten."""
    cdef Py_ssize_t count = faces.shape[0], row
    cdef double mean[FIELDS]
    cdef double* best
    if faces.shape[1] != FIELDS:
        raise ValueError(f"a face must have {<int>FIELDS} fields")
    merged = []
    for row in range(count):
        best = &faces[row, 0]
        if best[SCORE] > 0:
            with nogil:
                merge_into(best, best + FIELDS, count - row - 1, mean)
            merged.append(mean)
    return merged
