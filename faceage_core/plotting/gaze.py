"""Scan paths and heat maps over a stimulus."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from faceage_core.gaze.trials import Array, usable
from faceage_core.io.images import Pixels

_BINS, _BLUR = 120, 3
_MOST_PATHS = 10


def plot_gaze(
    title: str, stages: Mapping[str, Sequence[Array]], picture: Pixels | None = None
) -> Figure:
    """Draw a column for each stage, such as before and after, from each viewer's (n, 2) points.

    A stage in other units than the picture's pixels is drawn on axes of its own.
    """
    figure = Figure((5.5 * len(stages), 8.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    columns = figure.subplots(2, len(stages), squeeze=False).T
    for (paths, heat), (stage, viewers) in zip(columns, stages.items(), strict=True):
        points = np.concatenate(viewers)
        if not len(points := points[usable(points)]):
            continue
        corners = np.array([points.min(axis=0), points.max(axis=0)])
        corners += np.outer([-1, 1], 0.05 * np.ptp(points, axis=0) + (np.ptp(points, axis=0) == 0))
        shown = picture if picture is not None and _is_on(picture, points) else None
        if shown is not None:
            corners = np.array([(0, 0), shown.shape[1::-1]])
        paths.set_title(f"{stage}: {min(len(viewers), _MOST_PATHS)} of {len(viewers)} scan paths")
        heat.set_title(f"{stage}: heat map")
        for own in viewers[:_MOST_PATHS]:
            paths.plot(*own.T, "o-", linewidth=1, markersize=4 if len(own) < 50 else 1)
        _draw_heat(heat, points, corners)
        for axes in paths, heat:
            if shown is not None:
                axes.imshow(shown, alpha=0.75, zorder=0)
            axes.set(xlim=corners[:, 0], ylim=corners[::-1, 1])
    return figure


def _is_on(picture: Pixels, points: Array) -> bool:
    size = np.array(picture.shape[1::-1])
    inside = ((points >= 0) & (points <= size)).all(axis=1)
    return bool(inside.mean() > 0.3 and points.max() > 0.05 * size.min())


def _draw_heat(axes: Axes, points: Array, corners: Array) -> None:
    counts, _, _ = np.histogram2d(points[:, 0], points[:, 1], _BINS, corners.T)
    heat = gaussian_filter(counts.T, _BLUR, mode="constant")
    heat /= heat.max() or 1
    (left, top), (right, bottom) = corners
    axes.imshow(
        heat,
        "inferno",
        alpha=0.85 * np.sqrt(heat),
        extent=(left, right, bottom, top),
        aspect="auto",
        zorder=1,
        interpolation="bilinear",
    )
