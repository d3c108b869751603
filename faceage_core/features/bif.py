"""Biologically inspired features."""

from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core import kernels
from faceage_core._base.checks import grey_images, whole_number
from faceage_core.faces.align import resize_face
from faceage_core.features.base import FaceFeatures, faces_to_fit


class BIFFeatures(FaceFeatures):
    """Describe a face by `kernels.bif`, in a way that does not depend on its contrast.

    A feature is the square root of its share of the face's features of the same band.

    Parameters
    ----------
    bands, orientations : int
        As in `kernels.bif`.
    height : int or None
        Faces are resized to this many rows first, since the features grow with the area; None
        keeps their size.
    mirror : bool
        Average the features of the face and its mirror image, which is more accurate.
    n_jobs : int or None
        Threads; None and -1 use as many as help.

    Examples
    --------
    >>> import numpy as np
    >>> faces = np.random.default_rng(0).integers(256, size=(4, 64, 48), dtype=np.uint8)
    >>> len(BIFFeatures().fit_transform(faces))
    4
    """

    state = ("image_shape_",)

    _nanoseconds_a_pixel = 100

    def __init__(
        self,
        bands: int = 8,
        orientations: int = 8,
        height: int | None = 64,
        mirror: bool = True,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.bands = bands
        self.orientations = orientations
        self.height = height
        self.mirror = mirror
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Check the settings and note the faces' size; there is nothing to learn.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.
        y : ignored

        Returns
        -------
        self
        """
        images = faces_to_fit(X)
        self._describe(images[:1], 1)
        self.image_shape_ = images.shape[1:]
        return self

    def _describe(self, images: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        _, rows, columns = images.shape
        height = rows if self.height is None else whole_number("height", self.height, 8, 4096)
        faces = np.empty((len(images), height, max(round(columns * height / rows), 5)), np.float32)
        for face, image in zip(faces, grey_images(images), strict=True):
            face[:] = resize_face(image.astype(np.float32), face.shape)
            face -= cv2.mean(face)[0]
        features = self._root_shares(faces, workers)
        return (
            (features + self._root_shares(faces[..., ::-1], workers)) / 2
            if self.mirror
            else features
        )

    def _root_shares(self, faces: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        features = kernels.bif(faces, self.bands, self.orientations, workers=workers)
        by_turn = features.reshape(
            len(faces), self.orientations, features.shape[1] // self.orientations
        )
        edges = np.cumsum(kernels.bif_cells(faces.shape[1:], self.bands))
        for band in np.split(by_turn, edges[:-1], axis=2):
            band /= band.sum(axis=(1, 2), keepdims=True) + np.float32(1e-30)
        return np.sqrt(features, out=features)
