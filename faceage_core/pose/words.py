"""SIFT features of a face, and the codewords that stand for them."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning

from faceage_core._base.checks import whole_number
from faceage_core._base.threads import run
from faceage_core.faces.framing import VIEW_FRAMING, Framing
from faceage_core.io.images import Pixels, read_grey
from faceage_core.learners.roles import FirstStep
from faceage_core.storage.saveable import Saveable

_REACH = 0.42  # from the view's centre, in its sides; beyond lies mostly background
_MOST_CLUSTERED = 100_000
_NANOSECONDS_A_FACE = 2_000_000


class ViewEstimator(FirstStep, Saveable, BaseEstimator):
    """An estimator that takes the RGB views of `faces.load_views`."""

    @property
    def framing(self) -> Framing:
        return VIEW_FRAMING

    def trial_sample(self) -> Pixels:
        shape = (1, *VIEW_FRAMING.array_shape)
        return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class Features(NamedTuple):
    places: NDArray[np.float32]  # (n, 2): x and y, from 0 to 1 across the view
    descriptors: NDArray[np.float32]  # (n, 128)


def check_views(X: Any) -> Pixels:
    views, shape = np.asarray(X), (*VIEW_FRAMING.shape, 3)
    if views.shape[1:] != shape or views.dtype != np.uint8 or not len(views):
        raise ValueError(
            f"X must be uint8 views of shape (N, {str(shape)[1:-1]}), as `faces.load_views` cuts"
            f" them, not {views.shape} {views.dtype}"
        )
    return views


def sift_features(views: Pixels) -> list[Features]:
    def describe(start: int, stop: int) -> list[Features]:
        sift = cv2.SIFT.create(contrastThreshold=0.01, edgeThreshold=20)
        return [_features(read_grey(view), sift) for view in views[start:stop]]

    parts = run(describe, (), len(views), len(views) * _NANOSECONDS_A_FACE, None)
    return [features for part in parts for features in part]


def _features(grey: Pixels, sift: cv2.SIFT) -> Features:
    side, points = len(grey), []
    # The view is upright, so each point is described upright, and once.
    for point in {(each.pt, each.size): each for each in sift.detect(grey)}.values():
        if np.hypot(*np.divide(point.pt, side) - 0.5) < _REACH:
            point.angle = 0
            points.append(point)
    if not points:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 128), np.float32))
    kept, descriptors = sift.compute(grey, points)
    roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return Features((np.array([point.pt for point in kept]) / side).astype(np.float32), roots)


def learn_words(
    features: Sequence[Features], count: int, random: np.random.RandomState
) -> NDArray[np.float32]:
    """Return the centres of `count` clusters, or of fewer if the features are few."""
    descriptors = np.vstack([each.descriptors for each in features])
    if not len(descriptors):
        raise ValueError("SIFT finds no features in the faces")
    count = min(whole_number("n_words", count, 1, 2**16), max(len(descriptors) // 5, 1))
    sample = descriptors[random.permutation(len(descriptors))[:_MOST_CLUSTERED]]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # repeated faces
        clusters = MiniBatchKMeans(
            count, init="random", n_init=1, batch_size=4096, random_state=random
        )
        return np.asarray(clusters.fit(sample).cluster_centers_, np.float32)


def nearest_words(features: Features, words: NDArray[np.float32]) -> NDArray[np.intp]:
    closeness = features.descriptors @ words.T - np.einsum("ij,ij->i", words, words) / 2
    return np.asarray(closeness.argmax(axis=1))
