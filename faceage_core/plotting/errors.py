"""Pictures of a model's worst errors, and of a comparison of methods."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from faceage_core.evaluation.intervals import is_share
from faceage_core.evaluation.scores import Scored

_COLUMNS, _WORST = 8, 24
_LONGEST_NAME = 22  # characters
_MEASURES = {
    "mae": "Mean absolute error (years)",
    "yaw_mae": "Mean absolute error of yaw (degrees)",
    "trait_accuracy": "Faces with the right label",
}


def plot_worst_errors(scored: Sequence[Scored]) -> Figure:
    """Show the faces whose ages are furthest off, each with its file's name and line."""
    worst = sorted(scored, key=lambda each: -each.measures["mae"])[:_WORST]
    rows = math.ceil(len(worst) / _COLUMNS)
    figure = Figure(figsize=(1.7 * _COLUMNS, 2.25 * rows + 0.4), layout="constrained")
    figure.suptitle(f"The {len(worst)} largest errors among {len(scored):,} faces")
    for place, each in enumerate(worst, start=1):
        assert each.face
        name = each.label.path.name.encode(errors="replace").decode()
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
        axes = figure.add_subplot(rows, _COLUMNS, place, xticks=[], yticks=[])
        axes.imshow(each.face.crop(each.label.path, 192))
        axes.set_title(f"{each.label.age:g}, estimated {each.face.age:.0f}", fontsize=10)
        axes.set_xlabel(f"{name}\nline {each.label.line}", fontsize=7, parse_math=False)
    return figure


def plot_comparison(results: Sequence[Mapping[str, Any]]) -> Figure:
    """Plot each method's mean with its interval, and its mean in each fold."""
    figure = Figure(figsize=(7, 1.6 + 0.5 * len(results)), layout="constrained")
    axes = figure.subplots()
    for row, result in enumerate(results):
        folds = axes.scatter(result["folds"], [row + 0.2] * len(result["folds"]), 14, "grey")
        reach = [[result["mean"] - result["low"]], [result["high"] - result["mean"]]]
        mean = axes.errorbar(result["mean"], row, xerr=reach, fmt="o", color="C0", capsize=4)
    measure = results[0]["measure"]
    axes.set_yticks(range(len(results)), [result["method"] for result in results])
    axes.set(xlabel=_MEASURES[measure], ylim=(len(results) - 0.4, -0.6))
    axes.set_title(f"Cross-validation on {results[0]['n']:,} samples")
    if is_share(measure):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    names = ["Mean and 95% interval", "One fold"]
    handles: list[Any] = [mean, folds]
    figure.legend(handles, names, loc="outside lower center", ncols=2, frameon=False)
    return figure
