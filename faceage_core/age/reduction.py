"""Principal components, as the age estimators take them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from faceage_core._base.checks import real_number, whole_number


def principal_axes(
    features: NDArray[np.float32],
    n_components: float,
    mean_square: float,
    random: np.random.RandomState,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the mean, and (features, components) axes that give points of this mean square length.

    `n_components` below one is the share of the variance to keep.
    """
    mean = features.mean(axis=0, dtype=float).astype(np.float32)
    centred = features - mean
    if isinstance(n_components, float):
        share = real_number("n_components as a share", n_components, 0, 1)
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        variances = np.cumsum(lengths.astype(float) ** 2)
        kept = 1 + np.searchsorted(variances, share * variances[-1])
        lengths, axes = lengths[:kept], axes[:kept]
    else:
        kept = min(whole_number("n_components", n_components, 1, 2**20), *features.shape)
        _, lengths, axes = randomized_svd(centred, kept, n_iter=4, random_state=random)
    variance = np.sum(lengths.astype(float) ** 2) / len(features)
    return mean, coarsen(axes.T * np.sqrt(mean_square / (variance or 1)))


def coarsen(values: NDArray[Any]) -> NDArray[np.float32]:
    """Round to about an eighth of the spread, which makes a model file a third of the size.

    What is fitted afterwards makes up for it.
    """
    step = 2.0 ** np.floor(np.log2(np.sqrt(np.mean(values**2, dtype=float)) / 8 or 1))
    return np.ascontiguousarray(np.rint(values / step) * step, np.float32)
