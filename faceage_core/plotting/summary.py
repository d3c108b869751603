"""The picture of `summarize`."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


def plot_summary(summary: Mapping[str, Any]) -> Figure:
    """Plot the shares of the age bands and of the genders, with their 90% intervals.

    Parameters
    ----------
    summary : mapping
        From `summarize`.

    Returns
    -------
    Figure
    """
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    figure.suptitle(f"{summary['people']:,} people, aged {summary['mean_age']:.1f} on average")
    if summary["genders"]:
        ages, genders = figure.subplots(1, 2, width_ratios=[4, 1])
        _bars(genders, summary["genders"], "gender", "Estimated gender")
    else:
        ages = figure.subplots()
    _bars(ages, summary["ages"], "band", "Estimated age (years)")
    ages.set_ylabel("Share of people, with its 90% interval")
    return figure


def _bars(axes: Axes, groups: Sequence[Mapping[str, Any]], key: str, title: str) -> None:
    below = [group["share"] - group["low"] for group in groups]
    above = [group["high"] - group["share"] for group in groups]
    names, shares = [group[key] for group in groups], [group["share"] for group in groups]
    axes.bar(names, shares, yerr=[below, above], capsize=3)
    axes.set_xlabel(title)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
