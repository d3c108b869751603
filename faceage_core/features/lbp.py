"""Histograms of local binary patterns."""

from typing import Any

from numpy.typing import NDArray

from faceage_core import kernels
from faceage_core.features.grid import GridFeatures


class LBPFeatures(GridFeatures):
    """Describe a face by the local binary patterns in each cell of a grid.

    Parameters
    ----------
    points, radius, method : as in `kernels.lbp`
    grid : (rows, columns) of cells
    cell_components : reduce each cell's histogram to this many values; None keeps all bins
    random_state : picks the faces that the reduction is learned from
    n_jobs : threads; None and -1 use as many as help
    """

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
