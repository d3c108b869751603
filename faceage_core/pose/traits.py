"""A trait of the person in a video, from all its frames: section 3.2 of Demirkus et al. 2012."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from faceage_core._base.checks import real_number
from faceage_core.faces.align import resize_face
from faceage_core.faces.locate import view_landmarks
from faceage_core.io.images import Pixels, read_grey
from faceage_core.learners.classes import check_labels
from faceage_core.learners.grouped_svm import fit_grouped_svm
from faceage_core.learners.roles import GivesLabel
from faceage_core.pose.smoothing import POSES, angle_evidence, nearest_pose, pose_chances
from faceage_core.pose.words import (
    ViewEstimator,
    check_views,
    learn_words,
    nearest_words,
    sift_features,
)


class TraitModel(GivesLabel, ClassifierMixin, ViewEstimator, ABC):
    """Takes the views of `faces.load_views`. The frames' evidence adds up to the person's."""

    job = "trait"
    classes_: NDArray[Any]

    @abstractmethod
    def evidence(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return (N, classes). `densities` are of yaw, (N, 181); by default the landmark net's."""

    def probabilities(self, evidence: NDArray[Any]) -> NDArray[np.float64] | None:
        """Return each class's probability for one view's evidence, or for the mean of several.

        A model that only votes returns None.
        """
        return None

    def predict(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> NDArray[Any]:
        """Return the class of each view alone.

        Parameters
        ----------
        X : array-like of uint8, shape (N, 112, 112, 3)
            Views from `faces.load_views`.
        densities : ndarray of shape (N, 181), optional
            Of yaw; by default from the landmark net.

        Returns
        -------
        ndarray of shape (N,)
        """
        best = self.evidence(X, densities).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_person(self, X: ArrayLike, densities: NDArray[Any] | None = None) -> Any:
        """Return the class of the one person whom all the views show.

        Parameters
        ----------
        X : array-like of uint8, shape (N, 112, 112, 3)
            Views from `faces.load_views`.
        densities : ndarray of shape (N, 181), optional
            Of yaw; by default from the landmark net.

        Returns
        -------
        object
            One of `classes_`.
        """
        best = self.evidence(X, densities).sum(axis=0).argmax()
        return self.classes_[best]


class PoseTraits(TraitModel):
    """Naive Bayes on SIFT codewords, with a codebook for each pose.

    Parameters
    ----------
    n_words : int
        Of each codebook.
    poses : sequence of float
        Yaws in degrees; `(0,)` is the paper's baseline with one codebook for all poses.
    confidence : float
        A frame counts if its likeliest pose is this many times as likely as by chance. The
        paper's 0.28 of five poses is 1.4. Other frames only break ties.
    label_name : str
        What the classes are; `analyze` reports them under this name.
    random_state : int, RandomState or None
        Starts the clustering.

    Attributes
    ----------
    poses_ : ndarray
        Those at which every class has a training face; the others' faces go to the nearest.
    sharpness_ : float
        The factor on the evidence that makes its probabilities right for unseen people.
    """

    state = ("classes_", "poses_", "words_", "log_frequencies_", "sharpness_")
    state_defaults: ClassVar = {"sharpness_": 0.1}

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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        yaws: ArrayLike | None = None,
        subjects: ArrayLike | None = None,
    ) -> Self:
        """Learn from views and their classes.

        Parameters
        ----------
        X : array-like of uint8, shape (N, 112, 112, 3)
            Views from `faces.load_views`.
        y : array-like of shape (N,)
            Classes.
        yaws : array-like of shape (N,), optional
            The landmark net gives those that are NaN.
        subjects : array-like of shape (N,), optional
            Who each sample shows.

        Returns
        -------
        self
        """
        views = check_views(X)
        self.classes_, classes = check_labels(y, len(views), self.label_name)
        angles = np.full(len(views), np.nan) if yaws is None else np.array(yaws, float)
        people = np.arange(len(views)) if subjects is None else column_or_1d(subjects)
        check_consistent_length(views, angles, people)
        angles[np.isnan(angles)] = _net_yaws(views[np.isnan(angles)])
        self.poses_ = self._poses_with_every_class(angles, classes)

        poses = nearest_pose(angles, self.poses_.tolist())
        features, random = sift_features(views), check_random_state(self.random_state)
        self.words_, self.log_frequencies_ = [], []
        unseen_evidence = np.empty((len(views), len(self.classes_)))
        for pose in range(len(self.poses_)):
            rows = np.flatnonzero(poses == pose)
            words = learn_words([features[row] for row in rows], self.n_words, random)
            found = [nearest_words(features[row], words) for row in rows]
            histograms = np.array([np.bincount(own, minlength=len(words)) for own in found])
            memberships = np.eye(len(self.classes_))[classes[rows]]
            counts = histograms.T @ memberships
            self.words_.append(words)
            self.log_frequencies_.append(_log_frequencies(counts))
            for person in np.unique(people[rows]):
                own = people[rows] == person
                others = counts - histograms[own].T @ memberships[own]
                unseen_evidence[rows[own]] = histograms[own] @ _log_frequencies(others)
        self.sharpness_ = _best_sharpness(unseen_evidence, classes)
        return self

    def _poses_with_every_class(self, angles: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
        poses = nearest_pose(angles, self.poses)
        counts = [len(set(classes[poses == pose])) for pose in range(len(self.poses))]
        is_complete = np.equal(counts, len(self.classes_))
        return np.compress(is_complete, self.poses) if is_complete.any() else np.zeros(1)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's probability in each view alone.

        Parameters
        ----------
        X : array-like of uint8, shape (N, 112, 112, 3)
            Views from `faces.load_views`.

        Returns
        -------
        ndarray of shape (N, classes)
        """
        return self.probabilities(self.evidence(X))

    def probabilities(self, evidence: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(softmax(self.sharpness_ * evidence, axis=-1))

    def check_state(self) -> None:
        real_number("its sharpness", self.sharpness_, 0, 1)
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
    C : float
        The cost of an error.
    label_name : str
        What the classes are; `analyze` reports them under this name.
    """

    state = ("classes_", "scale_", "svm_")

    def __init__(self, C: float = 32.0, label_name: str = "gender") -> None:
        self.C = C
        self.label_name = label_name

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from views and their classes.

        Parameters
        ----------
        X : array-like of uint8, shape (N, 112, 112, 3)
            Views from `faces.load_views`.
        y : array-like of shape (N,)
            Classes.

        Returns
        -------
        self
        """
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


def _log_frequencies(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Smooth (words, classes) counts by one for each word, in the classes' proportions."""
    totals = counts.sum(axis=0).clip(1)
    smoothed = counts + totals / totals.mean()
    return np.asarray(np.log(smoothed / smoothed.sum(axis=0)))


def _best_sharpness(evidence: NDArray[Any], classes: NDArray[np.intp]) -> float:
    """Naive Bayes is far too sure of itself, so scale its evidence (Guo et al. 2017)."""
    doubt = 1 / (len(classes) + 2)  # keeps a small, flawless sample from giving certainty
    targets = np.eye(evidence.shape[1])[classes] * (1 - doubt) + doubt / evidence.shape[1]

    def cross_entropy(sharpness: float) -> float:
        return float(-np.sum(targets * log_softmax(sharpness * evidence, axis=1)))

    return float(minimize_scalar(cross_entropy, bounds=(1e-4, 1)).x)


def _net_yaws(views: Pixels) -> list[float]:
    return [view_landmarks(view).angles[0] for view in views]


def _pixels(views: Pixels) -> NDArray[np.float32]:
    margin = views.shape[1] // 8
    faces = views[:, margin:-margin, margin:-margin]
    return np.array([resize_face(read_grey(face), (24, 24)).ravel() for face in faces], np.float32)
