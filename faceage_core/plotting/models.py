"""Pictures of what a model has learned."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.pipeline import Pipeline

from faceage_core.age import JointRegressor
from faceage_core.features import RegionFeatures
from faceage_core.features.regions import CORNERS, FACE, PATCH

_QUARTERS = ("Top left", "Top right", "Bottom left", "Bottom right")


def plot_of_parts(model: Any) -> Callable[[NDArray[Any], ArrayLike], Figure]:
    """Return what plots a joint model's states, or a region model's errors, on faces and ages."""
    if isinstance(model, Pipeline) and isinstance(model[-1], JointRegressor):
        return lambda faces, _: plot_hidden_states(
            faces, model[-1].hidden_states(model[:-1].transform(faces))
        )
    if isinstance(model, Pipeline) and isinstance(model[0], RegionFeatures):
        return lambda faces, ages: plot_region_errors(
            faces, abs(model[0].region_ages(faces).T - ages).mean(axis=2).T
        )
    raise ValueError("only joint and regions models have a picture of their parts")


def plot_hidden_states(faces: NDArray[Any], states: NDArray[np.intp]) -> Figure:
    """Show each quarter's mean in each hidden state, given (N, 2, 2) states of (N, H, W) faces."""
    count = int(states.max()) + 1
    figure = Figure(figsize=(8, 2.2 * count + 0.3), layout="constrained")
    figure.suptitle("The mean face in each hidden state")
    quarters = [part for half in np.array_split(faces, 2, 1) for part in np.array_split(half, 2, 2)]
    panels = figure.subplots(count, len(quarters), squeeze=False)
    for name, pixels, own, column in zip(
        _QUARTERS, quarters, states.reshape(-1, 4).T, panels.T, strict=True
    ):
        for state, axes in enumerate(column):
            if (members := own == state).any():
                axes.imshow(pixels[members].mean(axis=0), cmap="gray", vmin=0, vmax=faces.max())
            axes.set_title(f"{name}, {state}: {members.sum():,} faces", fontsize=9)
            axes.set_axis_off()
    return figure


def plot_region_errors(faces: NDArray[Any], errors: NDArray[Any]) -> Figure:
    """Show (4, 4) errors of the region nets over the mean face. NaN marks a dropped region."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(faces.mean(axis=0), cmap="gray", extent=(0, 1, 1, 0))
    centres = (np.array(CORNERS) + PATCH / 2) / FACE
    down, across = centres.T.reshape(2, *errors.shape)
    tiles = axes.pcolormesh(across, down, errors, cmap="RdYlBu", alpha=0.55, shading="nearest")
    for region, ((y, x), error) in enumerate(zip(centres, errors.ravel(), strict=True)):
        text = f"{region}: " + ("dropped" if np.isnan(error) else f"{error:.1f}")
        axes.text(x, y, text, ha="center", va="center", fontweight="bold")
    axes.set(title=f"Each region's net alone, on {len(faces):,} faces", xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    figure.colorbar(tiles, label="Mean absolute error (years)")
    return figure
