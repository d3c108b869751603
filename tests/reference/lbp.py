import numpy as np

from reference.sampling import on_circle


def rises(image, points, radius):
    """How much brighter than its centre each point is."""
    return on_circle(image, points, radius, "grid-constant", decimals=5) - image[..., None]


def label(bits, method):
    bits, points = [int(bit) for bit in bits], len(bits)
    turns = [bits[i:] + bits[:i] for i in range(points)]
    if method in ("default", "ror"):
        values = [sum(bit << p for p, bit in enumerate(turn)) for turn in turns]
        return values[0] if method == "default" else min(values)
    ones = sum(bits)
    run = [1] * ones + [0] * (points - ones)
    if method == "uniform":
        return ones if run in turns else points + 1
    if run not in turns:
        return points * (points - 1) + 2
    return 1 + (ones - 1) * points + -turns.index(run) % points if ones else 0


def lbp(image, points, radius, method):
    return np.apply_along_axis(label, -1, rises(image, points, radius) >= -1e-9, method)
