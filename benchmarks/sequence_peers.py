"""What a skilled user would write for chains and smoothing, in NumPy and in plain Numba loops."""

import numba
import numpy as np


def marginals_by_numpy(evidence, step):
    out, message = np.empty_like(evidence), np.ones(len(step))
    for frame in range(len(evidence)):
        belief = message * evidence[frame]
        out[frame] = belief / belief.sum()
        message = out[frame] @ step
    message = np.ones(len(step))
    for frame in range(len(evidence) - 1, -1, -1):
        out[frame] *= message
        out[frame] /= out[frame].sum()
        message = step @ (message * evidence[frame])
        message /= message.sum()
    return out


marginals_by_numba = numba.njit(marginals_by_numpy, fastmath=True)


def _medians(lower, upper):
    """Return the median of three and the middle two of four, built from these two functions."""

    def median(a, b, c):
        return upper(lower(a, b), lower(upper(a, b), c))

    def middles(a, b, c, d):
        return upper(lower(a, b), lower(c, d)), lower(upper(a, b), upper(c, d))

    return median, middles


_median, _middles = _medians(np.minimum, np.maximum)


def _once_by_numpy(y):
    between = np.empty((len(y) - 1, *y.shape[1:]))
    between[1:-1] = np.add(*_middles(y[:-3], y[1:-2], y[2:-1], y[3:]))
    between[[0, -1]] = y[[0, -1]] + y[[1, -2]]
    z = y.copy()
    z[1:-1] = (between[1:] + between[:-1]) / 4
    ends = _median(z[[0, -1]], z[[1, -2]], z[[2, -3]])
    z[2:-2] = _median(*_middles(z[:-4], z[1:-3], z[3:-1], z[4:]), z[2:-2])
    z[[1, -2]] = ends
    z[1:-1] = _median(z[:-2], z[1:-1], z[2:])
    z[[0, -1]] = _median(z[[0, -1]], z[[1, -2]], 3 * z[[1, -2]] - 2 * z[[2, -3]])
    z[1:-1] = (z[:-2] + z[2:]) / 4 + z[1:-1] / 2
    return z


def smooth_by_numpy(signals):
    smooth = _once_by_numpy(signals.T)
    return (smooth + _once_by_numpy(signals.T - smooth)).T


_median_of, _middles_of = (numba.njit(each, fastmath=True) for each in _medians(min, max))


@numba.njit(fastmath=True)
def _once_by_numba(y):
    n = len(y)
    a, b = np.empty(n), y.copy()
    a[1], a[n - 1] = y[0] + y[1], y[n - 2] + y[n - 1]
    for i in range(n - 3):
        low, high = _middles_of(y[i], y[i + 1], y[i + 2], y[i + 3])
        a[i + 2] = low + high
    for i in range(n - 2):
        b[i + 1] = (a[i + 1] + a[i + 2]) / 4
    a[0], a[n - 1] = b[0], b[n - 1]
    a[1], a[n - 2] = _median_of(b[0], b[1], b[2]), _median_of(b[n - 3], b[n - 2], b[n - 1])
    for i in range(n - 4):
        low, high = _middles_of(b[i], b[i + 1], b[i + 3], b[i + 4])
        a[i + 2] = _median_of(low, high, b[i + 2])
    for i in range(n - 2):
        b[i + 1] = _median_of(a[i], a[i + 1], a[i + 2])
    a[0] = _median_of(b[0], b[1], 3 * b[1] - 2 * b[2])
    a[n - 1] = _median_of(b[n - 1], b[n - 2], 3 * b[n - 2] - 2 * b[n - 3])
    b[0], b[n - 1] = a[0], a[n - 1]
    for i in range(n - 2):
        a[i + 1] = (b[i] + b[i + 2]) / 4 + b[i + 1] / 2
    return a


@numba.njit(fastmath=True)
def smooth_by_numba(signals):
    out = np.empty_like(signals)
    for row in range(len(signals)):
        smooth = _once_by_numba(signals[row])
        out[row] = smooth + _once_by_numba(signals[row] - smooth)
    return out
