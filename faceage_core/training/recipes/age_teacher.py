"""The teacher of the age net: small heads on SigLIP's features, joined with each set's labels.

Every face gets every label. A head never labels a face that it learned from.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.decomposition import PCA
from torch import Tensor, nn

from faceage_core.age.net import AGES, EXPRESSIONS, age_quantiles
from faceage_core.faces.mesh import LEFT_EYE, RIGHT_EYE
from faceage_core.training.age_net import Heads, Outputs, Targets, age_distributions, label_loss
from faceage_core.training.deep.loop import fast_precision, training_steps
from faceage_core.training.recipes.labelling import TaughtPhoto
from faceage_core.training.recipes.sets import TRUE_AGE_SETS, Photo

# How often a face of each set is drawn, beside one with a true age.
_WEIGHTS = {"utkface": 0.5, "fairface": 0.35, "london": 0.2}
_FOLDS, _STEPS, _BATCH = 4, 1200, 256
_EMBEDDING = 128  # principal components
_SHUT, _SHUT_DOUBT = 0.12, 0.016  # an eye's height over its width


class TeacherLabels(NamedTuple):
    """Probabilities, with a row for each face. NaN is unknown.

    Attributes
    ----------
    age : ndarray of shape (N, AGES)
        Where `age_is_vague`, the likelihood of the set's own label, which no model has refined.
    embedding : ndarray of shape (N, 128)
        The teacher's main features.
    """

    age: NDArray[np.float64]
    age_is_vague: NDArray[np.bool_]
    female: NDArray[np.float64]
    smile: NDArray[np.float64]
    expression: NDArray[np.float64]
    eyes_open: NDArray[np.float64]
    embedding: NDArray[np.float64]


class Guesses(NamedTuple):
    """A model's probabilities, with a row for each face."""

    age: NDArray[np.float64]
    female: NDArray[np.float64]
    smile: NDArray[np.float64]
    expression: NDArray[np.float64]

    @classmethod
    def of(cls, outputs: Outputs, log_prior: Tensor) -> Guesses:
        probabilities = (
            (outputs.evidence + log_prior).softmax(dim=1),
            outputs.female[:, 0].sigmoid(),
            outputs.smile[:, 0].sigmoid(),
            outputs.expression.softmax(dim=1),
        )
        return cls(*(each.double().numpy() for each in probabilities))


def teacher_labels(
    portraits: Sequence[TaughtPhoto], features: NDArray[np.float16]
) -> TeacherLabels:
    """Label portraits, of which the first have SigLIP's (n, 3, 768) `features`."""
    guesses = cross_fitted_guesses([each.photo for each in portraits[: len(features)]], features)
    return joined_labels(portraits, guesses, features[:, 0], gender_trust=0.75)


def joined_labels(
    portraits: Sequence[TaughtPhoto],
    guesses: Guesses,
    features: NDArray[np.float16],
    gender_trust: float,
) -> TeacherLabels:
    """Join each set's own labels with a model's guesses and features for the first portraits."""
    photos, seen = [each.photo for each in portraits], slice(len(features))
    own = _own_labels(photos)

    likelihoods = own.age.numpy().astype(float)
    posteriors = guesses.age * np.nan_to_num(likelihoods[seen], nan=1) + 1e-30
    (medians,) = age_quantiles(np.log(posteriors), [0.5])
    likelihoods[seen] = age_distributions(medians)

    embedding = np.full((len(photos), _EMBEDDING), np.nan)
    components = PCA(_EMBEDDING, random_state=0).fit_transform(features.astype(np.float32))
    embedding[seen] = components / components.std(axis=0) ** 0.5
    return TeacherLabels(
        age=likelihoods,
        age_is_vague=np.arange(len(photos)) >= len(features),
        female=_joined(own.female, guesses.female, trust=gender_trust),
        smile=_joined(own.smile, guesses.smile, trust=0.85),
        expression=_joined(own.expression, guesses.expression, trust=0.8),
        eyes_open=np.array([eyes_open_label(each) for each in portraits]),
        embedding=embedding,
    )


def cross_fitted_guesses(photos: Sequence[Photo], features: NDArray[np.float16]) -> Guesses:
    """Fit heads on all folds but one, and ask them about that one."""
    inputs = torch.tensor(features[:, [0, 2]]).flatten(1).float()
    inputs = (inputs - inputs.mean(dim=0)) / inputs.std(dim=0)
    people = [photo.subject or str(photo.path) for photo in photos]
    _, person = np.unique(people, return_inverse=True)
    folds = np.random.default_rng(0).integers(_FOLDS, size=len(photos))[person]
    guesses = Guesses(*(np.empty(each.shape) for each in _own_labels(photos)[:4]))
    for fold in range(_FOLDS):
        learned, asked = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        head = _Head([photos[row] for row in learned.tolist()], inputs[learned])
        for _ in training_steps(head, head.loss, _STEPS, 1e-3, decay=0.5, seed=fold):
            pass
        for whole, part in zip(guesses, head.guess(inputs[asked]), strict=True):
            whole[asked] = part
    return guesses


class _Head(nn.Module):
    """Each set has a prior of its own, which takes up its spread of ages and its labels' bias."""

    def __init__(self, photos: Sequence[Photo], inputs: Tensor) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(inputs.shape[1], 512), nn.GELU(), nn.Dropout(0.3)
        )
        self.heads = Heads(512)
        self.inputs, self.targets = inputs, _own_labels(photos)
        names = ["true" if photo.set in TRUE_AGE_SETS else photo.set for photo in photos]
        self.names, self.sets = np.unique(names, return_inverse=True)
        weights = np.array([_WEIGHTS.get(photo.set, 1) for photo in photos])
        self.thresholds = weights.cumsum()[:-1] / weights.sum()
        ages = self.targets.age.nan_to_num()
        totals = torch.stack([ages[self.sets == own].sum(dim=0) for own in range(len(self.names))])
        self.log_priors = (totals / totals.sum(dim=1, keepdim=True).clip(1) + 1e-4).log()
        self.offsets = nn.Parameter(torch.zeros(len(self.names), len(self.heads.bumps)))

    def forward(self, inputs: Tensor) -> Outputs:
        with fast_precision(self.training):
            hidden = self.hidden(inputs)
        outputs: Outputs = self.heads(hidden.float())
        return outputs

    def loss(self, rng: np.random.Generator, done: float) -> Tensor:
        rows = np.searchsorted(self.thresholds, rng.random(_BATCH))
        outputs, targets = self(self.inputs[rows]), self.targets.take(rows)
        log_priors = self._log_priors()[self.sets[rows]]
        ages = sharpened(targets.age, outputs.evidence + log_priors)
        return label_loss(outputs, targets._replace(age=ages), log_priors)

    @torch.no_grad()
    def guess(self, inputs: Tensor) -> Guesses:
        return Guesses.of(self(inputs), self._log_priors()[list(self.names).index("true")])

    def _log_priors(self) -> Tensor:
        return self.log_priors + self.offsets @ self.heads.bumps


def sharpened(likelihoods: Tensor, log_posterior: Tensor) -> Tensor:
    """Return the ages that both a vague label and a net allow, as in expectation-maximisation."""
    weights = likelihoods * (log_posterior.detach().softmax(dim=1) + 1e-6) ** 0.5
    return weights / weights.sum(dim=1, keepdim=True)


def _own_labels(photos: Sequence[Photo]) -> Targets:
    expressions = np.full((len(photos), len(EXPRESSIONS)), np.nan)
    for row, photo in enumerate(photos):
        if photo.expression:
            expressions[row] = [name == photo.expression for name in EXPRESSIONS]
    fields = (
        np.array([_age_likelihood(photo) for photo in photos]),
        np.array([photo.female for photo in photos]),
        np.array([photo.smile for photo in photos]),
        expressions,
        np.full(len(photos), np.nan),
    )
    return Targets(*(torch.tensor(field).float() for field in fields))


def _age_likelihood(photo: Photo) -> NDArray[np.float64]:
    """A true age counts as nearly sure. The others are guesses from the photo, some in bins."""
    youngest, oldest = np.minimum(photo.ages, AGES[-1])
    nearest = np.clip(AGES, youngest, oldest)
    doubt = 0.4 + (0.06 if photo.set in TRUE_AGE_SETS else 0.1) * np.minimum(nearest, 50)
    likelihood = np.exp(-0.5 * ((AGES - nearest) / doubt) ** 2)
    return np.asarray(likelihood / likelihood.sum())


def _joined(labels: Tensor, guesses: NDArray[np.float64], trust: float) -> NDArray[np.float64]:
    """Mix each set's own label, where there is one, with the heads' guess, where there is one."""
    joined = labels.numpy().astype(float)
    seen = joined[: len(guesses)]
    seen[:] = np.where(np.isnan(seen), guesses, trust * seen + (1 - trust) * guesses)
    return np.asarray(joined)


def eyes_open_label(portrait: TaughtPhoto) -> float:
    """Judge by MediaPipe's eyelids."""
    if (mesh := portrait.sure_faces[0].mesh) is None:
        return math.nan
    ratios = []
    for eye in (LEFT_EYE, RIGHT_EYE):
        outer, lower, inner, upper = mesh[list(eye[::4])]
        ratios.append(np.linalg.norm(upper - lower) / np.linalg.norm(outer - inner))
    return float(expit((np.mean(ratios) - _SHUT) / _SHUT_DOUBT))
