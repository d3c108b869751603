"""Saving figures."""

from typing import TYPE_CHECKING

from faceage_core.io.outputs import AnyPath, written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_figure(figure: "Figure", path: AnyPath) -> None:
    """Save a figure in the format that the path's suffix names, whole or not at all."""
    with written_whole(path) as partial:
        figure.savefig(partial, dpi=120)
