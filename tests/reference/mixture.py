import numpy as np
from scipy.stats import multivariate_normal, multivariate_t


def densities(points, weights, means, covariances):
    parts = zip(weights, means, covariances, strict=True)
    return np.array([w * multivariate_normal(m, c).pdf(points) for w, m, c in parts]).reshape(
        len(weights), -1
    )


def gaussian_mixture(points, components, rounds):
    variance = points.var(axis=0).mean()
    means = [points.mean(axis=0)]
    while len(means) < components:
        gaps = np.linalg.norm(points[:, None] - means, axis=2).min(axis=1)
        means.append(points[gaps.argmax()])
    weights, covariances = (
        np.full(components, 1 / components),
        [0.5 * variance * np.eye(2)] * components,
    )
    for _ in range(rounds):
        shares = densities(points, weights, means, covariances)
        shares /= shares.sum(axis=0)
        weights = shares.mean(axis=1)
        means = [np.average(points, axis=0, weights=own) for own in shares]
        covariances = [
            np.cov(points.T, aweights=own, ddof=0) + 0.01 * variance * np.eye(2) for own in shares
        ]
    return weights, np.array(means), np.array(covariances)


def mixture_fit(points, templates, mixture, epochs, learning_rate, min_spread=0.9):
    """Return the mapped points. Gradients are finite differences, so no formula is shared."""
    scores = (points - points.mean(axis=0)) / points.std(axis=0)
    unit = np.sqrt(templates.var(axis=0).mean())
    mapping = np.concatenate([templates.std(axis=0), templates.mean(axis=0)])

    def reward(mapping):
        return np.log(densities(scores * mapping[:2] + mapping[2:], *mixture).sum())

    for epoch in range(epochs):
        gradient = (
            np.array([reward(mapping + d) - reward(mapping - d) for d in np.eye(4) * 1e-6 * unit])
            / 2e-6
        )
        mapping += (
            unit
            * learning_rate
            * (1 - epoch / epochs)
            * gradient
            / max(np.linalg.norm(gradient), 1)
        )
        mapping[:2] = np.maximum(mapping[:2], min_spread * templates.std(axis=0))
    return scores * mapping[:2] + mapping[2:]


def log_likelihood(trials, rows, widths, background, background_width):
    """Of (points, templates) with their weights as third columns, as `src/density.pyx` has it."""
    bump = multivariate_t(shape=np.diag(widths**2 / 4), df=4)
    broad = multivariate_t(shape=np.eye(2) * background_width**2 / 4, df=4)
    total = 0
    for points, templates in trials:
        for *point, weight in points:
            mapped = rows @ [*point, 1]
            bumps = np.sum(bump.pdf(mapped - templates[:, :2]) * templates[:, 2])
            density = (1 - background) * bumps + background * broad.pdf(mapped)
            total += weight * np.log(density * abs(np.linalg.det(rows[:, :2])))
    return total
