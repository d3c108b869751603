"""The affine mapping under which a viewer's points are likeliest in each stimulus's density.

A density is a broad background plus a bump on each template. A bump is (1 + d^2)^-3, a Student t
with four degrees of freedom, where d is the offset in widths. Each round of EM refits the mapping
and the two widths. The likelihood has the mapping's Jacobian, so the points gain nothing by
collapsing. Points and templates come as standard scores.
"""

from libc.math cimport M_PI, copysign, fabs, log, logf, sqrt
from libc.string cimport memset

from simd cimport LANES, first_lanes, load, splat, sum_lanes, vectors_for, vfloat

cdef struct Settings:
    Py_ssize_t rounds
    bint affine
    float background  # its share
    float background_width
    float stride  # of each round's change, in EM steps

# Its fields are those of `_Trials` in kernels/_density.py.
cdef struct Trial:
    Py_ssize_t first_point
    Py_ssize_t points
    Py_ssize_t first_template
    Py_ssize_t templates

cdef struct Template:
    float x
    float y
    float weight  # a trial's weights add up to one

cdef struct Viewer:
    const float* x
    const float* y
    const float* weight
    const Template* templates
    const Trial* trials
    Py_ssize_t trial_count

cdef struct State:
    double rows[2][3]  # each axis is row . (x, y, 1)
    double widths[2]
    double score  # the log-likelihood

# Weighted sums over the points, of 1, x, y, xx, xy and yy unless a comment says otherwise.
cdef struct Sums:
    vfloat pinned[6]  # by the bumps' grip
    vfloat loose[6]  # by the background's grip
    vfloat pulls[2][3]  # x, y and 1, by the offset from the bumps along each axis
    vfloat squares[2]  # of those offsets
    vfloat inliers
    vfloat weight


cdef inline void add_moments(vfloat* sums, vfloat weight, vfloat u, vfloat v) noexcept nogil:
    sums[0] += weight
    sums[1] += weight * u
    sums[2] += weight * v
    sums[3] += weight * u * u
    sums[4] += weight * u * v
    sums[5] += weight * v * v


cdef inline vfloat mapped(const double* row, vfloat u, vfloat v) noexcept nogil:
    return splat(row[0]) * u + splat(row[1]) * v + splat(row[2])


cdef inline vfloat closeness(vfloat x, vfloat y) noexcept nogil:
    return splat(1) / (x * x + (y * y + splat(1)))


cdef inline double visit(
    const Viewer* viewer, const Settings* settings, const State* state, Sums* sums
) noexcept nogil:
    """Add up the sums or, if there are none, return the log-likelihood."""
    cdef vfloat x_scale = splat(1 / state.widths[0]), y_scale = splat(1 / state.widths[1])
    cdef vfloat bump_peak = splat(2 / M_PI * (1 - settings.background)) * x_scale * y_scale
    cdef vfloat broad = splat(1 / settings.background_width)
    cdef vfloat broad_peak = splat(2 / M_PI * settings.background) * broad * broad
    cdef vfloat zero = splat(0), u, v, weight, x, y, across, down, near, bump, grip, far, total
    cdef vfloat bumps, grips, pull_x, pull_y, square_x, square_y
    cdef const Trial* trial
    cdef const Template* template
    cdef Py_ssize_t t, i, first, lane
    cdef double score = 0, weights = 0
    for t in range(viewer.trial_count):
        trial = viewer.trials + t
        for i in range(vectors_for(trial.points)):
            first = trial.first_point + i * LANES
            u, v = load(viewer.x + first), load(viewer.y + first)
            weight = load(viewer.weight + first) * first_lanes(trial.points - i * LANES)
            x, y = mapped(state.rows[0], u, v), mapped(state.rows[1], u, v)
            far = closeness(x * broad, y * broad)
            x, y = x * x_scale, y * y_scale
            bumps = grips = pull_x = pull_y = square_x = square_y = zero
            template = viewer.templates + trial.first_template
            for _ in range(trial.templates):
                across, down = x - splat(template.x) * x_scale, y - splat(template.y) * y_scale
                near = closeness(across, down)
                bump = (near * near) * (near * splat(template.weight))
                bumps += bump
                if sums:
                    grip = bump * near
                    grips += grip
                    pull_x += grip * across
                    pull_y += grip * down
                    square_x += grip * across * across
                    square_y += grip * down * down
                template += 1
            total = bump_peak * bumps + broad_peak * far * far * far + splat(1e-30)
            if not sums:
                for lane in range(min(LANES, trial.points - i * LANES)):
                    score += (<float*>&weight)[lane] * logf((<float*>&total)[lane])
                weights += sum_lanes(weight)
                continue
            sums.weight += weight
            weight = weight / total
            add_moments(sums.loose, weight * broad_peak * (far * far) * (far * far), u, v)
            weight = weight * bump_peak
            add_moments(sums.pinned, weight * grips, u, v)
            add_pulls(sums.pulls[0], weight * pull_x, u, v)
            add_pulls(sums.pulls[1], weight * pull_y, u, v)
            sums.squares[0] += weight * square_x
            sums.squares[1] += weight * square_y
            sums.inliers += weight * bumps
    return score + weights * log(fabs(determinant(state)))


cdef inline void add_pulls(vfloat* sums, vfloat pull, vfloat u, vfloat v) noexcept nogil:
    sums[0] += pull * u
    sums[1] += pull * v
    sums[2] += pull


cdef inline double determinant(const State* state) noexcept nogil:
    return state.rows[0][0] * state.rows[1][1] - state.rows[0][1] * state.rows[1][0]


cdef void refit_row(
    State* state, Py_ssize_t axis, const Sums* sums, const Settings* settings
) noexcept nogil:
    """Maximise weight * log |determinant| less a quadratic in one row (Gales 1998)."""
    cdef double* row = state.rows[axis]
    cdef const double* other = state.rows[1 - axis]
    cdef double width = state.widths[axis], weight = sum_lanes(sums.weight)
    cdef double[6] m
    cdef double[3] k
    cdef double[2] p, slopes
    cdef Py_ssize_t i
    for i in range(6):
        m[i] = 6 * sum_lanes(sums.pinned[i]) / (width * width)
    # The quadratic is row' M row / 2 - k . row.
    k[0] = m[3] * row[0] + m[4] * row[1] + m[1] * row[2]
    k[1] = m[4] * row[0] + m[5] * row[1] + m[2] * row[2]
    k[2] = m[1] * row[0] + m[2] * row[1] + m[0] * row[2]
    for i in range(3):
        k[i] -= 6 * sum_lanes(sums.pulls[axis][i]) / width
    for i in range(6):
        m[i] += 6 * sum_lanes(sums.loose[i]) / settings.background_width ** 2
    # The best shift follows from the slopes, which leaves two unknowns.
    cdef double ridge = 1e-4 * m[0] + 1e-30, mean_x = m[1] / (m[0] + 1e-30)
    cdef double mean_y = m[2] / (m[0] + 1e-30)
    cdef double xx = m[3] - mean_x * m[1] + ridge, yy = m[5] - mean_y * m[2] + ridge
    cdef double xy = m[4] - mean_x * m[2] if settings.affine else 0
    k[0], k[1] = k[0] - mean_x * k[2], k[1] - mean_y * k[2]
    p[axis], p[1 - axis] = other[1 - axis], -other[axis]  # the determinant is p . slopes
    if not settings.affine:
        k[1 - axis] = 0
    cdef double inverse = 1 / (xx * yy - xy * xy)
    cdef double p_x = inverse * (yy * p[0] - xy * p[1]), p_y = inverse * (xx * p[1] - xy * p[0])
    cdef double a = p_x * p[0] + p_y * p[1], b = p_x * k[0] + p_y * k[1]
    cdef double root = (copysign(sqrt(b * b + 4 * a * weight), determinant(state)) - b) / (2 * a)
    slopes[0] = root * p_x + inverse * (yy * k[0] - xy * k[1])
    slopes[1] = root * p_y + inverse * (xx * k[1] - xy * k[0])

    # A longer stride is safe while it cannot carry the determinant through zero.
    cdef double ratio = (p[0] * slopes[0] + p[1] * slopes[1]) / determinant(state)
    cdef double stride = settings.stride if ratio > 0.8 else 1
    row[2] += stride * (k[2] / (m[0] + 1e-30) - mean_x * slopes[0] - mean_y * slopes[1] - row[2])
    for i in range(2):
        row[i] += stride * (slopes[i] - row[i])


cdef void climb_one(
    const Viewer* viewer, const Settings* settings, const double* least_widths, State* state
) noexcept nogil:
    cdef Sums sums
    cdef double inliers
    cdef Py_ssize_t axis
    for _ in range(settings.rounds):
        memset(&sums, 0, sizeof(Sums))
        visit(viewer, settings, state, &sums)
        inliers = sum_lanes(sums.inliers) + 1e-30
        for axis in range(2):
            refit_row(state, axis, &sums, settings)
            state.widths[axis] = max(
                state.widths[axis] * sqrt(6 * sum_lanes(sums.squares[axis]) / inliers),
                least_widths[axis],
            )
    state.score = visit(viewer, settings, state, NULL)


def climb(
    Py_ssize_t start, Py_ssize_t stop, *, const float[:, ::1] points,
    const float[:, ::1] templates, const Py_ssize_t[:, ::1] trials,
    const Py_ssize_t[::1] first_trials, const double[:, ::1] least_widths, settings,
    double[:, :, ::1] states,
):
    """Improve the states start..stop of (viewers, starts, State), counted across viewers.

    `points` is three planes, each with a vector's room after the last point.
    """
    cdef Settings fields = Settings(
        rounds=settings.rounds,
        affine=settings.affine,
        background=settings.background,
        background_width=settings.background_width,
        stride=settings.stride,
    )
    cdef Viewer viewer
    cdef State* state
    cdef Py_ssize_t starts = states.shape[1], index, own
    viewer.x, viewer.y, viewer.weight = &points[0, 0], &points[1, 0], &points[2, 0]
    viewer.templates = <const Template*>&templates[0, 0]
    with nogil:
        for index in range(start, stop):
            own = index // starts
            viewer.trials = <const Trial*>&trials[first_trials[own], 0]
            viewer.trial_count = first_trials[own + 1] - first_trials[own]
            state = <State*>&states[own, index % starts, 0]
            climb_one(&viewer, &fields, &least_widths[own, 0], state)
