import numpy as np


def triangle_areas(vertices, triangles):
    """Heron's formula, equations 4.7 and 4.8 of the thesis."""
    corners = vertices[..., triangles, :].astype(float)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=-2), axis=-1)
    half = sides.sum(axis=-1, keepdims=True) / 2
    return np.sqrt(half[..., 0] * (half - sides).prod(axis=-1).clip(0))


def patch_deformation(vertices, triangles, patches, reference=0):
    totals = triangle_areas(vertices, triangles) @ (patches[:, None] == range(patches.max() + 1))
    return totals / totals[..., [reference], :]
