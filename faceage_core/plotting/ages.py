"""The picture of errors in age."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter
from numpy.typing import ArrayLike

from faceage_core.evaluation.metrics import age_errors


def plot_age_errors(ages: ArrayLike, estimates: ArrayLike) -> Figure:
    """Plot estimates against ages, the cumulative score, and the error in each age band.

    Parameters
    ----------
    ages, estimates : array-like of shape (N,)

    Returns
    -------
    Figure
    """
    errors = age_errors(ages, estimates)
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    figure.suptitle(f"Mean absolute error {errors.mae:.2f} years on {errors.n:,} faces")
    scatter, cumulative, bands = figure.subplots(1, 3)

    opacity = float(np.clip(500 / errors.n, 0.02, 0.8))
    scatter.scatter(ages, estimates, s=9, alpha=opacity, linewidths=0, rasterized=True)
    scatter.axline((0, 0), slope=1, color="black", linewidth=0.8)
    scatter.set(xlabel="True age", ylabel="Estimated age")

    cumulative.plot(*zip(*errors.cumulative_score.items(), strict=True), marker="o", markersize=4)
    cumulative.set(xlabel="Error at most (years)", ylabel="Share of faces", ylim=(0, 1.02))
    cumulative.xaxis.set_major_locator(MultipleLocator(2))
    cumulative.yaxis.set_major_formatter(PercentFormatter(1))
    cumulative.grid(alpha=0.3)

    bars = bands.bar([band.band for band in errors.bands], [band.mae for band in errors.bands])
    bands.bar_label(bars, [f"n={band.n}" for band in errors.bands], fontsize=7)
    bands.set(xlabel="True age", ylabel="Mean absolute error (years)")
    bands.tick_params("x", labelsize=8)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
