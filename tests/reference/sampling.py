import numpy as np
from scipy import ndimage


def on_circle(image, points, radius, mode, decimals=12):
    """Return (H, W, points) bilinear samples around every pixel."""
    y, x = np.indices(image.shape)
    angles = 2 * np.pi * np.arange(points) / points
    offsets = np.round([-radius * np.sin(angles), radius * np.cos(angles)], decimals)
    samples = [
        ndimage.map_coordinates(image.astype(float), [y + dy, x + dx], order=1, mode=mode)
        for dy, dx in offsets.T
    ]
    return np.stack(samples, axis=-1)


def cells(shape, grid):
    """Yield the index of each cell with the slices of its pixels."""
    for cell in np.ndindex(*grid):
        edges = zip(cell, shape, grid, strict=True)
        yield cell, tuple(slice(i * size // n, (i + 1) * size // n) for i, size, n in edges)


def grid_sums(values, grid):
    """Sum (H, W, bins) over the cells of a grid."""
    sums = np.zeros((*grid, values.shape[-1]))
    for cell, pixels in cells(values.shape[:2], grid):
        sums[cell] = values[pixels].sum(axis=(0, 1), dtype=float)
    return sums
