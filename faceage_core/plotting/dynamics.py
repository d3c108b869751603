"""Pictures of an expression."""

from matplotlib.figure import Figure

from faceage_core.dynamics import Expression, Phases
from faceage_core.dynamics.face_model import PATCHES

_SHADES = ("#cdeccd", "#fdf3c4", "#d3e3f8")


def plot_expression(expression: Expression) -> Figure:
    """Plot the lip amplitude and each patch's area, left and right, over the phases."""
    times, phases = expression.times, expression.phases
    figure = Figure(figsize=(13, 6), layout="constrained")
    figure.suptitle(
        "Lip amplitude, and areas relative to the onset" if phases else "No expression found"
    )
    lips, *panels = figure.subplots(2, 4, sharex=True).ravel()
    lips.plot(times, expression.lips, color="black")
    lips.set(title="Lip corners", ylabel="From the mouth's middle (mouth widths)")
    for axes, name, sides in zip(panels, PATCHES, expression.deformation, strict=True):
        axes.plot(times, sides.T, label=["Left in the image", "Right"])
        axes.set(title=name.replace("_", " ").capitalize(), ylabel="Area (1 at rest)")
        axes.set_ylim(min(sides.min(), 0.97) - 0.01, max(sides.max(), 1.03) + 0.01)
    panels[0].legend(frameon=False, fontsize=8)
    for axes in figure.axes:
        for name, frames, shade in zip(Phases._fields, phases or (), _SHADES, strict=False):
            if frames:
                start, end = frames.start - (name == "apex"), frames.stop - (name != "apex")
                axes.axvspan(
                    times[start], times[min(end, len(times) - 1)], color=shade, label=name, zorder=0
                )
        axes.spines[["top", "right"]].set_visible(False)
    if phases:
        lips.legend(frameon=False, fontsize=8)
    for axes in figure.axes[-4:]:
        axes.set_xlabel("Time (seconds)")
    return figure
