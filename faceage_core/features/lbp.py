"""Histograms of local binary patterns."""

from typing import Any

from numpy.typing import NDArray

from faceage_core import kernels
from faceage_core.features.grid import GridFeatures


class LBPFeatures(GridFeatures):
    """Describe a face by the local binary patterns in each cell of a grid.

    Parameters
    ----------
    points, radius, method : int, float, str
        As in `kernels.lbp`.
    grid : (int, int)
        (rows, columns) of cells.
    cell_components : int or None
        Reduce each cell's histogram to this many values; None keeps all bins.
    random_state : int, RandomState or None
        Picks the faces that the reduction is learned from.
    n_jobs : int or None
        Threads; None and -1 use as many as help.

    Examples
    --------
    >>> import numpy as np
    >>> faces = np.random.default_rng(0).integers(256, size=(4, 64, 48), dtype=np.uint8)
    >>> LBPFeatures(grid=(2, 2)).fit_transform(faces).shape  # 59 bins a cell
    (4, 236)
    """

    state = ("image_shape_", "cell_projection_")

    def __init__(
        self,
        points: int = 8,
        radius: float = 1.0,
        method: str = "nri_uniform",
        grid: tuple[int, int] = (7, 5),
        *,
        cell_components: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.points = points
        self.radius = radius
        self.method = method
        self.grid = grid
        self.cell_components = cell_components
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _count(self, images: NDArray[Any], workers: int | None) -> NDArray[Any]:
        return kernels.lbp_histograms(
            images, self.grid, self.points, self.radius, self.method, workers=workers
        )
