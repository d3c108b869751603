"""From dense samples to the places where the eyes rested."""

import math

import numpy as np

from faceage_core.gaze.trials import Array, independence

_DENSE = 0.5  # of a fixation, that a sample is worth at most
_FEWEST_DENSE = 30  # samples, to tell
_REACH, _NOISE_REACH = 0.2, 3  # of a fixation: in the gaze's spread, and in typical steps
_FEWEST_SAMPLES = 3  # of a fixation; a shorter stop is part of a saccade


def fixations_in(points: Array) -> Array:
    """Group samples that stay close together, well enough to show a scan path.

    Parameters
    ----------
    points : ndarray, shape (n, 2)
        In order of time, with none missing.

    Returns
    -------
    ndarray, shape (fixations, 2)
        Each group's centre, or the points themselves if they are fixations already.

    Examples
    --------
    >>> fixations_in(np.repeat([(0.0, 0.0), (40.0, 20.0), (80.0, 40.0)], [50, 1, 50], axis=0))
    array([[ 0.,  0.],
           [80., 40.]])
    """
    spread = math.sqrt(points.var(axis=0).mean()) if len(points) >= _FEWEST_DENSE else 0
    if not spread or independence(points / spread) > _DENSE:
        return points
    typical_step = np.median(np.linalg.norm(np.diff(points, axis=0), axis=1))
    reach = max(_REACH * spread, _NOISE_REACH * typical_step)

    centres, counts = [points[0]], [1]
    for point in points[1:]:
        if math.dist(point, centres[-1]) > reach:
            centres.append(point)
            counts.append(1)
        else:
            counts[-1] += 1
            centres[-1] = centres[-1] + (point - centres[-1]) / counts[-1]
    return np.array(centres)[np.array(counts) >= min(_FEWEST_SAMPLES, max(counts))]
