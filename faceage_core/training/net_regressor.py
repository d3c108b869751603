"""The age net as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from faceage_core._base.checks import finite_array, whole_number
from faceage_core._base.extras import needs_extra
from faceage_core._base.progress import Progress, no_progress
from faceage_core.age.net import NetModel
from faceage_core.datasets.faces import heads_of_aligned
from faceage_core.faces.framing import HEAD_FRAMING, TEXTURE_FRAMING, Framing, narrowed
from faceage_core.io.images import Pixels
from faceage_core.learners.roles import FirstStep
from faceage_core.storage.files import shipped


class NetRegressor(FirstStep, RegressorMixin, BaseEstimator):
    """The age net. `fit` fine-tunes the shipped one, and needs PyTorch.

    `load_model("net")` gives the shipped net as a fitted one of these.

    Parameters
    ----------
    epochs : int
        Passes over the faces.
    crops : {"aligned", "heads"}
        What X holds: aligned faces of any size, grey or RGB, as from `faces.load_faces`; or the
        wider colour crops of `faces.load_heads`, which give better estimates.
    random_state : int, RandomState or None
        Picks the people who calibrate the intervals, and orders and alters the faces.

    Attributes
    ----------
    net_ : NetModel

    Examples
    --------
    >>> from matplotlib.cbook import get_sample_data
    >>> from faceage_core import load_model
    >>> from faceage_core.faces import load_faces
    >>> from faceage_core.io.labels import Label
    >>> path = get_sample_data("grace_hopper.jpg", asfileobj=False)
    >>> faces, _ = load_faces([Label(1, path, 78, None)], detect=True)
    >>> bool(load_model("net").predict(faces)[0] > 60)
    True
    """

    def __init__(self, epochs: int = 4, crops: str = "aligned", random_state: Any = None) -> None:
        self.epochs = epochs
        self.crops = crops
        self.random_state = random_state

    @classmethod
    def around(cls, net: NetModel) -> Self:
        """Return a fitted estimator that runs the net."""
        estimator = cls()
        estimator.net_ = net
        return estimator

    @property
    def framing(self) -> Framing:
        return HEAD_FRAMING if self.crops == "heads" else TEXTURE_FRAMING

    def fitted_net(self) -> NetModel:
        check_is_fitted(self, "net_")
        return self.net_

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        female: ArrayLike | None = None,
        subjects: ArrayLike | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Fine-tune the shipped net.

        Parameters
        ----------
        X : array-like of uint8
            N faces, as `crops` says.
        y : array-like of shape (N,)
            Their ages.
        female : array-like of shape (N,), optional
            1, 0, or NaN where it is unknown.
        subjects : array-like of shape (N,), optional
            Who each is, so that no person both teaches the net and calibrates its intervals.
        progress : callable
            Shows the progress of the steps.

        Returns
        -------
        self
        """
        with needs_extra("train", "training a net"):
            from faceage_core.training.fine_tuning import Examples, fine_tune

        heads, ages = self._heads(X), finite_array("ages", column_or_1d(y), np.float64, 1000)
        examples = Examples(
            heads,
            ages,
            np.full(len(ages), np.nan) if female is None else np.array(female, float),
            np.arange(len(ages)) if subjects is None else column_or_1d(subjects),
        )
        check_consistent_length(*examples)
        epochs = whole_number("epochs", self.epochs, 1, 100_000)
        seed = check_random_state(self.random_state).randint(2**31)
        self.net_ = fine_tune(shipped("net"), examples, epochs, seed, progress)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Estimate ages.

        Parameters
        ----------
        X : array-like of uint8
            N faces, as `crops` says.

        Returns
        -------
        ndarray of shape (N,)
        """
        net = self.fitted_net()
        return net.estimate(narrowed(self._heads(X), net.framing)).ages

    def _heads(self, X: ArrayLike) -> Pixels:
        faces = np.asarray(X)
        if self.crops not in ("aligned", "heads"):
            raise ValueError(f"crops must be aligned or heads, not {self.crops!r}")
        if self.crops == "heads":
            is_right, wanted = faces.shape[1:] == HEAD_FRAMING.array_shape, "those of load_heads"
        else:
            is_right = faces.ndim >= 3 and faces.shape[2] > 4 and faces.shape[3:] in [(), (3,)]
            wanted = "of shape (N, H, W) or (N, H, W, 3)"
        if not is_right or faces.dtype != np.uint8 or not len(faces):
            raise ValueError(f"X must be uint8 faces, {wanted}, not {faces.shape} {faces.dtype}")
        return faces if self.crops == "heads" else heads_of_aligned(faces)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
