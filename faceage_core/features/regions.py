"""Region-specific nets: chapter 5 of Alnajar 2016."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state, column_or_1d, gen_batches
from sklearn.utils.validation import check_consistent_length

from faceage_core._base.checks import finite_array, grey_images, whole_number
from faceage_core._base.extras import needs_extra
from faceage_core._base.progress import Progress, no_progress
from faceage_core.faces.align import resize_face
from faceage_core.features.base import FaceFeatures, faces_to_fit
from faceage_core.features.piecewise import age_thresholds, decode_ages, encode_ages

FACE, PATCH, GRID = (64, 48), 18, 4
# Each region's top left corner in the resized face, row by row.
CORNERS = tuple(
    product(*(np.linspace(0, side - PATCH, GRID).round().astype(int).tolist() for side in FACE))
)
_AT_ONCE = 16  # faces; more fall out of the cache


class RegionFeatures(FaceFeatures):
    """Describe a face by what a small net for each of 16 overlapping regions says of its age.

    Each net gives a weight for each threshold; see `features.piecewise`. The features are those
    of the regions, row by row, then the global net's and the gender net's. `fit` needs PyTorch.

    Parameters
    ----------
    drop : sequence of int
        Regions to leave out, from 0 to 15; `range(4)` is the top row.
    global_net : bool
        Add a net that sees the whole face.
    thresholds : int or sequence of float
        The ages of the piecewise code, or how many to spread over the training ages.
    epochs : int
        Passes over the faces.
    random_state : int, RandomState or None
        Starts the nets, and orders and shifts the faces.
    n_jobs : int or None
        Threads of `transform`; None and -1 use as many as help.

    Attributes
    ----------
    thresholds_ : ndarray
        The ages of the code.
    net_ : Net
        All the nets, as one ONNX graph.
    """

    state = ("image_shape_", "thresholds_", "gender_net_", "net_")

    _nanoseconds_a_pixel = 40

    def __init__(
        self,
        drop: Sequence[int] = (),
        global_net: bool = True,
        thresholds: int | Sequence[float] = 11,
        epochs: int = 30,
        *,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.drop = drop
        self.global_net = global_net
        self.thresholds = thresholds
        self.epochs = epochs
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        female: ArrayLike | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Train the nets.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.
        y : array-like of shape (N,)
            Ages.
        female : array-like of shape (N,), optional
            1, 0, or NaN for unknown. It adds a gender net that sees the whole face.
        progress : callable
            Shows the progress of the steps.

        Returns
        -------
        self
        """
        images, ages = grey_images(faces_to_fit(X)), finite_array("ages", y, np.float64)
        genders = None if female is None else column_or_1d(female, dtype=np.float32)
        check_consistent_length(images, column_or_1d(ages), genders)
        if genders is not None and {*genders[~np.isnan(genders)].tolist()} != {0, 1}:
            raise ValueError("the gender net needs both female (1) and male (0) faces, and no more")
        epochs = whole_number("epochs", self.epochs, 1, 100_000)
        self.thresholds_ = age_thresholds(self.thresholds, ages)
        self.gender_net_ = genders is not None
        with needs_extra("train", "training region nets"):
            from faceage_core.training.deep.regions import train_region_nets
        seed = check_random_state(self.random_state).randint(2**31)
        codes = encode_ages(ages, self.thresholds_)
        self.net_ = train_region_nets(images, self._patches, codes, genders, epochs, seed, progress)
        self.image_shape_ = images.shape[1:]
        return self

    def region_ages(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the age that each region's net gives, or NaN if it was dropped.

        Parameters
        ----------
        X : array-like of shape (N, H, W)
            Grey faces.

        Returns
        -------
        ndarray of shape (N, 4, 4)
        """
        features, kept = np.asarray(self.transform(X)), self._kept()
        codes = features.reshape(len(features), -1, len(self.thresholds_))[:, : len(kept)]
        ages = np.full((len(features), len(CORNERS)), np.nan)
        ages[:, kept] = decode_ages(codes, self.thresholds_)
        return ages.reshape(-1, GRID, GRID)

    def _kept(self) -> list[int]:
        dropped = {whole_number("a region", each, 0, len(CORNERS) - 1) for each in self.drop}
        if len(dropped) == len(CORNERS):
            raise ValueError("at least one region must be kept")
        return [region for region in range(len(CORNERS)) if region not in dropped]

    def _patches(self, images: Sequence[NDArray[Any]] | NDArray[Any]) -> NDArray[np.float32]:
        """Return (N, nets, 18, 18), each patch with mean 0 and about deviation 1."""
        corners, wholes = (
            [CORNERS[each] for each in self._kept()],
            self.global_net + self.gender_net_,
        )
        faces = np.empty((len(images), *FACE), np.float32)
        patches = np.empty((len(images), len(corners) + wholes, PATCH, PATCH), np.float32)
        for face, own, image in zip(faces, patches, images, strict=True):
            face[:] = resize_face(image.astype(np.float32), FACE)
            face /= cv2.meanStdDev(face)[1].item() or 1
            own[len(corners) :] = resize_face(face, (PATCH, PATCH))
        for index, (top, left) in enumerate(corners):
            patches[:, index] = faces[:, top : top + PATCH, left : left + PATCH]
        patches -= patches.mean(axis=(2, 3), keepdims=True)
        variances = np.einsum("ngyx,ngyx->ng", patches, patches) / PATCH**2
        patches /= np.sqrt(variances + 0.01)[..., None, None]  # keeps an even patch's noise small
        return patches

    def _describe(self, images: NDArray[Any], workers: int | None) -> NDArray[np.float32]:
        patches = self._patches(grey_images(images))
        features = np.empty((len(images), patches.shape[1] * len(self.thresholds_)), np.float32)
        for rows in gen_batches(len(images), _AT_ONCE) if len(images) else ():
            (features[rows],) = self.net_.on_planes(patches[rows]).values()
        return features
