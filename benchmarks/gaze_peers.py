"""The gaze fits as a skilled user would write them. Each returns the mapped points."""

import numba
import numpy as np
from pykdtree.kdtree import KDTree


def k_closest_by_kdtree(points, templates, k=5, epochs=50, learning_rate=1.0):
    scores = (points - points.mean(axis=0)) / points.std(axis=0)
    scale, shift = templates.std(axis=0), templates.mean(axis=0)
    least_scale = 0.9 * scale
    rate = learning_rate * np.sqrt(np.mean(scale**2)) / (len(points) * k)
    tree = KDTree(templates)
    for epoch in range(epochs):
        mapped = scores * scale + shift
        distances, nearest = tree.query(mapped, k)
        offsets = mapped[:, None] - templates.take(nearest, axis=0)
        pulls = np.einsum("nk,nkd->nd", 1 / np.maximum(distances, 1e-9), offsets)
        pulls *= rate * (1 - epoch / epochs)
        shift = shift - pulls.sum(axis=0)
        scale = np.maximum(scale - np.einsum("nd,nd->d", pulls, scores), least_scale)
    return scores * scale + shift


def _mixture_problem(points, templates, components):
    """Return the points' scores, the scaled templates, their centre and unit, and first means."""
    centre, unit = templates.mean(axis=0), np.sqrt(templates.var(axis=0).mean())
    scaled, means, gaps = (templates - centre) / unit, np.zeros((components, 2)), np.inf
    for k in range(1, components):
        gaps = np.minimum(gaps, np.square(scaled - means[k - 1]).sum(axis=1))
        means[k] = scaled[gaps.argmax()]
    return (points - points.mean(axis=0)) / points.std(axis=0), scaled, centre, unit, means


def mixture_by_numpy(points, templates, components=7, rounds=20, epochs=50, learning_rate=0.2):
    def densities(places):
        offsets = places - means[:, None]
        pulls = offsets @ inverses
        return peaks[:, None] * np.exp(-0.5 * np.vecdot(offsets, pulls)), pulls

    scores, scaled, centre, unit, means = _mixture_problem(points, templates, components)
    inverses, peaks = np.tile(2 * np.eye(2), (components, 1, 1)), np.ones(components)
    for _ in range(rounds):
        shares = densities(scaled)[0]
        shares /= shares.sum(axis=0)
        masses = shares.sum(axis=1)
        shares /= masses[:, None]
        means = shares @ scaled
        offsets = scaled - means[:, None]
        inverses = np.linalg.inv((offsets.mT * shares[:, None]) @ offsets + 0.01 * np.eye(2))
        peaks = masses * np.sqrt(np.linalg.det(inverses))
    scale, shift = scaled.std(axis=0), np.zeros(2)
    least_scale = 0.9 * scale
    for epoch in range(epochs):
        shares, pulls = densities(scores * scale + shift)
        pulls = np.einsum("kn,knd->nd", shares / shares.sum(), pulls)
        gradient = np.array([(pulls * scores).sum(axis=0), pulls.sum(axis=0)])
        gradient *= learning_rate * (1 - epoch / epochs) / max(np.linalg.norm(gradient), 1)
        scale, shift = np.maximum(scale - gradient[0], least_scale), shift - gradient[1]
    return centre + unit * (scores * scale + shift)


@numba.njit(fastmath=True)
def _density(x, y, own):
    """Return a component's density and pull. Its row is peak, mean and inverse covariance."""
    across, down = x - own[1], y - own[2]
    pull_x, pull_y = own[3] * across + own[4] * down, own[4] * across + own[5] * down
    return own[0] * np.exp(-0.5 * (across * pull_x + down * pull_y)), pull_x, pull_y


@numba.njit(fastmath=True)
def mixture_by_numba(points, templates, components=7, rounds=20, epochs=50, learning_rate=0.2):
    scores, scaled = np.empty_like(points), np.empty_like(templates)
    centre, scale = np.empty(2), np.empty(2)
    unit = np.sqrt((templates[:, 0].var() + templates[:, 1].var()) / 2)
    for axis in range(2):
        scores[:, axis] = (points[:, axis] - points[:, axis].mean()) / points[:, axis].std()
        centre[axis], scale[axis] = templates[:, axis].mean(), templates[:, axis].std() / unit
        scaled[:, axis] = (templates[:, axis] - centre[axis]) / unit
    mixture, gaps, x, y = np.empty((components, 6)), np.full(len(scaled), 1e30), 0.0, 0.0
    for k in range(components):
        mixture[k] = 1.0, x, y, 2.0, 0.0, 2.0
        gaps = np.minimum(gaps, (scaled[:, 0] - x) ** 2 + (scaled[:, 1] - y) ** 2)
        x, y = scaled[gaps.argmax()]

    shares, sums = np.empty(components), np.empty((components, 6))
    for _ in range(rounds):
        sums[:] = 0
        for i in range(len(scaled)):
            x, y, total = scaled[i, 0], scaled[i, 1], 0.0
            for k in range(components):
                shares[k] = _density(x, y, mixture[k])[0]
                total += shares[k]
            for k in range(components):
                share = shares[k] / total
                for j, term in enumerate((1.0, x, y, x * x, x * y, y * y)):
                    sums[k, j] += share * term
        for k in range(components):
            mass = sums[k, 0]
            x, y = sums[k, 1] / mass, sums[k, 2] / mass
            xx, yy = sums[k, 3] / mass - x * x + 0.01, sums[k, 5] / mass - y * y + 0.01
            xy = sums[k, 4] / mass - x * y
            inverse = 1 / (xx * yy - xy * xy)
            mixture[k] = mass * np.sqrt(inverse), x, y, yy * inverse, -xy * inverse, xx * inverse

    scale_x, scale_y, shift_x, shift_y = scale[0], scale[1], 0.0, 0.0
    for epoch in range(epochs):
        total = a = b = c = d = 0.0
        for i in range(len(scores)):
            u, v = scores[i, 0], scores[i, 1]
            for k in range(components):
                share, x, y = _density(u * scale_x + shift_x, v * scale_y + shift_y, mixture[k])
                total += share
                a, b, c, d = a + share * x * u, b + share * y * v, c + share * x, d + share * y
        rate = (
            learning_rate
            * (1 - epoch / epochs)
            / max(np.sqrt(a * a + b * b + c * c + d * d), total)
        )
        scale_x, scale_y = (
            max(scale_x - rate * a, 0.9 * scale[0]),
            max(scale_y - rate * b, 0.9 * scale[1]),
        )
        shift_x, shift_y = shift_x - rate * c, shift_y - rate * d
    return centre + unit * (scores * np.array([scale_x, scale_y]) + np.array([shift_x, shift_y]))
