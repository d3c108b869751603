import numpy as np
from scipy.special import expit
from scipy.stats import norm


def split(vectors):
    """Return one node's direction, threshold, means and deviations."""
    vectors = vectors.astype(float)
    direction = np.linalg.eigh(np.atleast_2d(np.cov(vectors.T)))[1][:, -1]
    direction *= np.sign(direction[np.abs(direction).argmax()])
    projections = vectors @ direction
    ranked = np.sort(projections)
    left, right = ranked[: len(ranked) // 2], ranked[len(ranked) // 2 :]
    threshold = (left[-1] + right[0]) / 2
    return direction, threshold, [left.mean(), right.mean()], [left.std(), right.std()]


def codes(vectors, tree):
    nodes = np.zeros(vectors.shape[:-1], int)
    while (nodes < tree.n_codes - 1).any():
        projections = (vectors.astype(float) * tree.directions[nodes]).sum(axis=-1)
        nodes = 2 * nodes + 1 + (projections > tree.thresholds[nodes])
    return nodes - (tree.n_codes - 1)


def weights(vectors, tree):
    node_weights = [np.ones(vectors.shape[:-1])]
    for node, direction in enumerate(tree.directions):
        projections = vectors.astype(float) @ direction
        gaussians = zip(tree.means[node], tree.deviations[node], strict=True)
        left, right = (norm.logpdf(projections, mean, spread) for mean, spread in gaussians)
        node_weights += [node_weights[node] * expit(odds) for odds in (left - right, right - left)]
    return np.stack(node_weights[tree.n_codes - 1 :], axis=-1)
