import numpy as np
from scipy.spatial.distance import cdist


def mean_distance(points, templates, k):
    return np.sort(cdist(points, templates), axis=1)[:, :k].mean()


def k_closest_fit(points, templates, k, epochs, learning_rate, min_spread=0.9):
    """Return the mapped points. Gradients are finite differences, so no formula is shared."""
    scores = (points - points.mean(axis=0)) / points.std(axis=0)
    unit = np.sqrt(templates.var(axis=0).mean())
    mapping = np.concatenate([templates.std(axis=0), templates.mean(axis=0)])

    def loss(mapping):
        return mean_distance(scores * mapping[:2] + mapping[2:], templates, k)

    for epoch in range(epochs):
        nudges = np.eye(4) * 1e-7 * unit
        gradient = np.array([loss(mapping + d) - loss(mapping - d) for d in nudges]) / (2e-7 * unit)
        mapping -= unit * learning_rate * (1 - epoch / epochs) * gradient
        mapping[:2] = np.maximum(mapping[:2], min_spread * templates.std(axis=0))
    return scores * mapping[:2] + mapping[2:]
