"""A trait of the person in a video, from all its frames: section 3.2 of Demirkus et al. 2012."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from faceage_core.age.grouped_svm import fit_grouped_svm
from faceage_core.age.second_label import check_labels
from faceage_core.faces.align import resize_face
from faceage_core.faces.locate import view_landmarks
from faceage_core.io.images import Pixels, read_grey
from faceage_core.pose.smoothing import POSES, angle_evidence, nearest_pose, pose_chances
from faceage_core.pose.words import check_views, learn_words, nearest_words, sift_features


class TraitModel(ClassifierMixin, BaseEstimator, ABC):
    """Takes the views of `faces.load_views`. The frames' evidence adds up to the person's."""

    classes_: NDArray[Any]
    label_name: str

    @abstractmethod
    def evidence(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return (N, classes). `densities` are of yaw, (N, 181); by default the landmark net's."""

    def predict(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[Any]:
        """Return the class of each view alone."""
        best = self.evidence(X, densities).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_person(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> Any:
        """Return the class of the one person whom all the views show."""
        best = self.evidence(X, densities).sum(axis=0).argmax()
        return self.classes_[best]


class PoseTraits(TraitModel):
    """Naive Bayes on SIFT codewords, with a codebook for each pose.

    Parameters
    ----------
    n_words : of each codebook
    poses : yaws in degrees; `(0,)` is the paper's baseline with one codebook for all poses
    confidence : a frame counts if its likeliest pose is this many times as likely as by chance.
        The paper's 0.28 of five poses is 1.4. Other frames only break ties.
    label_name : what the classes are; `analyze` reports them under this name
    random_state : starts the clustering

    Attributes
    ----------
    poses_ : those at which every class has a training face; the others' faces go to the nearest
    """

    def __init__(
        self,
        n_words: int = 1000,
        poses: Sequence[float] = POSES,
        confidence: float = 1.4,
        label_name: str = "gender",
        random_state: Any = None,
    ) -> None:
        self.n_words = n_words
        self.poses = poses
        self.confidence = confidence
        self.label_name = label_name
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, yaws: ArrayLike | None = None) -> Self:
        """Learn from views and their classes. The landmark net gives the yaws that are NaN."""
        views = check_views(X)
        self.classes_, classes = check_labels(y, len(views), self.label_name)
        angles = (
            np.full(len(views), np.nan) if yaws is None else column_or_1d(yaws, dtype=float).copy()
        )
        check_consistent_length(views, angles)
        angles[np.isnan(angles)] = _net_yaws(views[np.isnan(angles)])
        poses = nearest_pose(angles, self.poses)
        has_all = [
            len(set(classes[poses == at])) == len(self.classes_) for at in range(len(self.poses))
        ]
        self.poses_ = np.compress(has_all, self.poses) if any(has_all) else np.zeros(1)
        poses, features = nearest_pose(angles, self.poses_.tolist()), sift_features(views)
        random = check_random_state(self.random_state)
        self.words_, self.log_frequencies_ = [], []
        for index in range(len(self.poses_)):
            rows = np.flatnonzero(poses == index)
            words = learn_words([features[row] for row in rows], self.n_words, random)
            counts = np.zeros((len(words), len(self.classes_)))
            for row in rows:
                np.add.at(counts, (nearest_words(features[row], words), classes[row]), 1)
            counts += counts.mean(axis=0) / counts.mean()  # one each, in the classes' proportions
            self.words_.append(words)
            self.log_frequencies_.append(np.log(counts / counts.sum(axis=0)))
        return self

    def check_state(self) -> None:
        for _, words, logs in zip(self.poses_, self.words_, self.log_frequencies_, strict=True):
            if (words.shape[1:], logs.shape) != ((128,), (len(words), len(self.classes_))):
                raise ValueError("its frequencies do not match its words")

    def evidence(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return (N, classes): each view's log-likelihood, from its likeliest pose's codebook."""
        check_is_fitted(self, "words_")
        views = check_views(X)
        chances = pose_chances(
            angle_evidence(_net_yaws(views)) if densities is None else densities,
            self.poses_.tolist(),
        )
        scores = np.array(
            [
                self.log_frequencies_[pose][nearest_words(features, self.words_[pose])].sum(axis=0)
                for features, pose in zip(sift_features(views), chances.argmax(axis=1), strict=True)
            ]
        )
        is_sure = chances.max(axis=1, keepdims=True) >= min(self.confidence / len(self.poses_), 1)
        return np.asarray((scores - scores.max(axis=1, keepdims=True)) * np.where(is_sure, 1, 1e-9))


class PixelVote(TraitModel):
    """The paper's baseline: an RBF SVM on 24 x 24 grey pixels, and a majority vote of the frames.

    Parameters
    ----------
    C : the cost of an error
    label_name : what the classes are; `analyze` reports them under this name
    """

    def __init__(self, C: float = 32.0, label_name: str = "gender") -> None:
        self.C = C
        self.label_name = label_name

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from views and their classes."""
        pixels = _pixels(check_views(X))
        self.classes_, classes = check_labels(y, len(pixels), self.label_name)
        self.scale_ = float(2 * pixels.var(axis=0).sum() or 1) ** -0.5
        numbers = np.arange(len(self.classes_))
        self.svm_ = fit_grouped_svm(
            pixels * self.scale_, classes.astype(float), numbers, "rbf", self.C, 0, None
        )
        return self

    def evidence(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return (N, classes): each view's vote."""
        check_is_fitted(self, "svm_")
        classes = self.svm_.predict(_pixels(check_views(X)) * self.scale_).astype(np.intp)
        return np.asarray(np.eye(len(self.classes_))[classes])


def _net_yaws(views: Pixels) -> list[float]:
    return [view_landmarks(view).angles[0] for view in views]


def _pixels(views: Pixels) -> NDArray[np.float32]:
    margin = views.shape[1] // 8
    faces = views[:, margin:-margin, margin:-margin]
    return np.array([resize_face(read_grey(face), (24, 24)).ravel() for face in faces], np.float32)
