import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faceage_core.kernels._bif import ASPECT, BANDS


def gabor_response(image, angle, side, sigma, wavelength):
    reach = side // 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), -x * np.sin(angle) + y * np.cos(angle)
    gabor = np.exp(-(along**2 + ASPECT**2 * across**2) / (2 * sigma**2))
    gabor *= np.cos(2 * np.pi * along / wavelength) * ASPECT / (2 * sigma**2)
    windows = sliding_window_view(np.pad(image.astype(float), reach, "reflect"), gabor.shape)
    return np.einsum("yxij,ij->yx", windows, gabor)


def bif(image, bands, orientations):
    features = []
    for angle in np.arange(orientations) * np.pi / orientations:
        for band in range(bands):
            response = np.maximum(*(gabor_response(image, angle, *gabor) for gabor in BANDS[band]))
            half = 3 + band
            features += [
                response[max(y - half, 0) : y + half, max(x - half, 0) : x + half].std()
                for y in range(0, image.shape[0], half)
                for x in range(0, image.shape[1], half)
            ]
    return np.array(features)
