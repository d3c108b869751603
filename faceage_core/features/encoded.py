"""Learned encodings of local texture: IEF and GEF, chapter 2 of Alnajar 2016."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core import kernels
from faceage_core._base.checks import grey_images, real_number, whole_number
from faceage_core.features.grid import GridFeatures

_VECTORS_PER_CODE = 128  # for the tree of each cell; a shared tree gets at least _SHARED_VECTORS
_SHARED_VECTORS = 300_000


class EncodedFeatures(GridFeatures):
    """Describe a face by histograms of learned codes, one histogram for each cell of a grid.

    `fit` learns a PCA tree over the local vectors of the faces' pixels. The features do not depend
    on the scale of the pixel values.

    Parameters
    ----------
    local : str
        "ring" samples of intensity (IEF), or "gradient" orientation histograms (GEF).
    n_codes : int
        Leaves of the tree, a power of two.
    soft : bool
        Share each pixel among all codes, or give it to one.
    per_patch : bool
        Learn a tree for each cell, or one for the whole face.
    grid : (int, int)
        (rows, columns) of cells.
    radii : sequence of float
        As in `kernels.ring_samples`.
    sigma, block, bins, gradient : float, int, str
        As in `kernels.orientation_histograms`.
    dog : (float, float) or None
        (narrow, wide) sigmas of a difference of Gaussians to apply first, or None.
    cell_components : int or None
        Reduce each cell's histogram to this many values; None keeps all bins.
    random_state : int, RandomState or None
        Picks the faces and pixels to learn from.
    n_jobs : int or None
        Threads; None and -1 use as many as help.

    Attributes
    ----------
    tree_ : PCATree
        The fitted `kernels.PCATree`.

    Examples
    --------
    >>> import numpy as np
    >>> faces = np.random.default_rng(0).integers(256, size=(4, 64, 48), dtype=np.uint8)
    >>> EncodedFeatures(n_codes=16, grid=(2, 2)).fit_transform(faces).shape
    (4, 64)
    """

    state = ("image_shape_", "cell_projection_", "tree_")

    def __init__(
        self,
        local: str = "ring",
        n_codes: int = 256,
        soft: bool = True,
        per_patch: bool = False,
        grid: tuple[int, int] = (7, 5),
        *,
        radii: Sequence[float] = (1, 2),
        sigma: float = 0.75,
        block: int = 8,
        bins: int = 8,
        gradient: str = "gaussian",
        dog: tuple[float, float] | None = None,
        cell_components: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.local = local
        self.n_codes = n_codes
        self.soft = soft
        self.per_patch = per_patch
        self.grid = grid
        self.radii = radii
        self.sigma = sigma
        self.block = block
        self.bins = bins
        self.gradient = gradient
        self.dog = dog
        self.cell_components = cell_components
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _local(self) -> kernels.Rings | kernels.Gradients:
        if self.local == "ring":
            return kernels.Rings(self.radii)
        if self.local == "gradient":
            return kernels.Gradients(self.sigma, self.block, self.bins, self.gradient)
        raise ValueError(f"local must be 'ring' or 'gradient', not {self.local!r}")

    def _prepare(self, images: NDArray[Any]) -> NDArray[Any]:
        if self.dog is None and self.local == "ring":
            return images
        faces = grey_images(images).astype(np.float32)
        for face in faces:
            mean, deviation = cv2.meanStdDev(face)
            face -= mean.item()
            if self.dog is not None:
                face[:] = _difference_of_gaussians(face, self.dog)
            face /= deviation.item() or 1
        return faces

    def _learn_codes(self, images: NDArray[Any], random: np.random.RandomState) -> None:
        local = self._local()
        rows, columns = self.grid if self.per_patch else (1, 1)
        wanted = _VECTORS_PER_CODE * whole_number(
            "n_codes", self.n_codes, 2, kernels.PCATree.MOST_CODES
        )
        wanted = wanted if self.per_patch else max(wanted, _SHARED_VECTORS)
        _, height, width = images.shape
        each = min(math.ceil(wanted / len(images)), (height // rows) * (width // columns))
        spans = product(
            pairwise(np.arange(rows + 1) * height // rows),
            pairwise(np.arange(columns + 1) * width // columns),
        )
        cells = [np.add.outer(np.arange(*y) * width, np.arange(*x)).ravel() for y, x in spans]
        samples = np.empty((len(cells), len(images), each, local.dims), np.float32)
        generator = np.random.default_rng(random.randint(2**31 - 1))
        for index, image in enumerate(images):
            vectors = kernels.local_vectors(self._prepare(image[None]), local, workers=1)
            vectors = vectors.reshape(-1, local.dims)
            samples[:, index] = vectors[[generator.choice(cell, each, False) for cell in cells]]
        trees = (rows, columns) if self.per_patch else ()
        self.tree_ = kernels.fit_tree(
            samples.reshape(*trees, -1, local.dims), self.n_codes, workers=self._workers
        )

    def _count(self, images: NDArray[Any], workers: int | None) -> NDArray[Any]:
        faces, local = self._prepare(images), self._local()
        return kernels.tree_histograms(
            faces, self.tree_, self.grid, local, self.soft, workers=workers
        )


def _difference_of_gaussians(face: NDArray[Any], sigmas: Any) -> NDArray[Any]:
    if np.shape(sigmas) != (2,) or not sigmas[0] < sigmas[1]:
        raise ValueError(f"dog must be None or two sigmas (narrow, wide), not {sigmas!r}")
    narrow, wide = (
        cv2.GaussianBlur(face, (0, 0), real_number("a sigma of dog", sigma, 0.01, 128))
        for sigma in sigmas
    )
    return cv2.subtract(narrow, wide)
