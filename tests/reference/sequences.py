from itertools import product

import numpy as np
from scipy.ndimage import map_coordinates


def chain_marginals(evidence, transitions):
    """Add up the weight of every path."""
    frames, states = evidence.shape
    totals = np.zeros((frames, states))
    for path in product(range(states), repeat=frames):
        steps = transitions[range(frames - 1), path[:-1], path[1:]]
        totals[range(frames), path] += evidence[range(frames), path].prod() * steps.prod()
    return totals / totals.sum(axis=1, keepdims=True)


def running_median(y, span):
    reaches = [min(span // 2, i, len(y) - 1 - i) for i in range(len(y))]
    return np.array([np.median(y[i - reach : i + reach + 1]) for i, reach in enumerate(reaches)])


def smooth_once(y):
    reaches = {i: min(2, i, len(y) - i) for i in range(1, len(y))}
    between = np.array([np.median(y[i - reach : i + reach]) for i, reach in reaches.items()])
    z = np.r_[y[0], (between[1:] + between[:-1]) / 2, y[-1]]
    z = running_median(running_median(z, 5), 3)
    z[[0, -1]] = [np.median([end[0], end[1], 3 * end[1] - 2 * end[2]]) for end in (z, z[::-1])]
    return np.r_[z[0], np.convolve(z, [0.25, 0.5, 0.25], "valid"), z[-1]]


def smooth_twice(y):
    return y if len(y) < 3 else smooth_once(y) + smooth_once(y - smooth_once(y))


def volume_histograms(volume, offsets, margins, grid):
    """Count the plain patterns of points at (time, y, x) offsets."""
    voxels = np.mgrid[
        tuple(slice(m, size - m) for m, size in zip(margins, volume.shape, strict=True))
    ]
    voxels = voxels.reshape(3, -1)
    samples = [map_coordinates(volume, voxels + np.c_[at].round(5), order=1) for at in offsets]
    patterns = 2 ** np.arange(len(offsets)) @ (np.array(samples) >= volume[*voxels])
    cells = [
        ((at + 1) * n - 1) // size
        for at, n, size in zip(voxels[1:], grid, volume.shape[1:], strict=True)
    ]
    counts = np.zeros((*grid, 2 ** len(offsets)), int)
    np.add.at(counts, (*cells, patterns), 1)
    return counts
