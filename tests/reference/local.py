import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import correlate2d

from reference.sampling import on_circle


def ring_samples(image, radii=(1, 2)):
    rings = [on_circle(image, round(8 * radius), radius, "nearest") for radius in radii]
    vectors = np.concatenate([image[..., None], *rings], axis=-1)
    vectors[~vectors.any(axis=-1)] = 1
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def x_filter(gradient, sigma):
    """The filters of table 2.1, as the thesis prints them, scaled to a unit response."""
    reach = int(np.ceil(3 * sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    taps = {
        "gaussian": x * np.exp(-(x**2 + y**2) / (2 * sigma**2)),
        "sobel1d": np.pad([[-1, 0, 1]], [(1, 1), (0, 0)]),
        "sobel2d": np.transpose([[-1, -2, -1], [0, 0, 0], [1, 2, 1]]),
        "cubic": np.pad([[1, -8, 0, 8, -1]], [(2, 2), (0, 0)]),
        "diagonal": np.subtract([[-1, 0], [0, 1]], [[0, -1], [1, 0]]),
        "prewitt": np.transpose([[1, 1, 1], [0, 0, 0], [-1, -1, -1]]),
    }[gradient]
    return taps / (taps * np.arange(len(taps))).sum()


def orientation_histograms(image, sigma=0.75, block=8, bins=8, gradient="gaussian"):
    taps = x_filter(gradient, sigma)
    margins = ((len(taps) - 1) // 2 + block // 2, len(taps) // 2 + (block - 1) // 2)
    extended = np.pad(image.astype(float), margins, mode="edge")
    x, y = correlate2d(extended, taps, "valid"), correlate2d(extended, taps.T, "valid")
    position = np.arctan2(y, x) / (2 * np.pi) * bins
    lower, share = np.floor(position).astype(int), (position % 1)[..., None]
    votes = (1 - share) * np.eye(bins)[lower % bins] + share * np.eye(bins)[(lower + 1) % bins]
    votes *= np.hypot(x, y)[..., None]
    return sliding_window_view(votes, (block, block), axis=(0, 1)).sum(axis=(-2, -1))
