"""The picture of `faceage study`."""

from collections.abc import Sequence
from itertools import groupby

from matplotlib.figure import Figure

from faceage_core.evaluation.study import Finding
from faceage_core.faces.degrade import degradation


def plot_study(findings: Sequence[Finding]) -> Figure:
    """Plot the errors against quality, with a panel for each degradation."""
    panels = {name: list(own) for name, own in groupby(findings, lambda each: each.degradation)}
    figure = Figure(figsize=(4.4 * len(panels), 4), layout="constrained")
    (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, (name, own) in zip(row, panels.items(), strict=True):
        for features in dict.fromkeys(each.features for each in own):
            curve = [(str(each.level), each.mae) for each in own if each.features == features]
            axes.plot(*zip(*curve, strict=True), marker="o", markersize=4, label=features)
        axes.set_xlabel(degradation(name).unit)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_ylabel("Mean absolute error (years)")
    row[0].legend(frameon=False)
    return figure
