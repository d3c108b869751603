"""How each kind of feature stands up to each loss of quality: section 6.3 of Alnajar 2016."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from faceage_core._base.progress import Progress, no_progress
from faceage_core.age import AgeRegressor
from faceage_core.age.folds import fold_errors, subject_folds
from faceage_core.faces.degrade import DEGRADATIONS, degradation, degrade
from faceage_core.io.images import Pixels

_PARTS = 10  # one of which learns the codes


class Finding(NamedTuple):
    degradation: str
    level: int
    features: str
    mae: float
    deviation: float  # over the folds


class Experiment:
    """Cross-validation of texture features. A tenth of the people only teach them their codes."""

    def __init__(self, ages: NDArray[Any], subjects: Sequence[str], folds: int, seed: int) -> None:
        random = np.random.RandomState(seed)
        subject_folds(ages, subjects, folds, random)  # names the cause if the samples are too few
        parts = min(_PARTS, len(set(subjects)), len(ages) // 2)
        self.scored, self.teaching = subject_folds(ages, subjects, parts, random)[0]
        self.ages = ages[self.scored]
        self.folds = subject_folds(self.ages, np.take(subjects, self.scored), folds, random)
        self.regressor = AgeRegressor(random_state=seed)

    def vectors(self, features: Any, faces: Pixels) -> NDArray[np.float32]:
        return np.asarray(clone(features).fit(faces[self.teaching]).transform(faces[self.scored]))

    def errors(self, features: Any, faces: Pixels) -> NDArray[np.float64]:
        """Return each fold's mean absolute error."""
        return fold_errors(self.regressor, self.vectors(features, faces), self.ages, self.folds)


def quality_study(
    faces: Pixels,
    experiment: Experiment,
    features: Mapping[str, Any],
    degradations: Sequence[str] = tuple(DEGRADATIONS),
    progress: Progress = no_progress,
) -> Iterator[Finding]:
    """Train and test each of the named transformers on faces of each quality."""
    steps = [(name, level) for name in degradations for level in degradation(name).levels]
    untouched: dict[str, NDArray[np.float64]] = {}
    for name, level in progress(steps, "Studying"):
        if level == degradation(name).levels[0]:
            errors = untouched = untouched or {
                key: experiment.errors(each, faces) for key, each in features.items()
            }
        else:
            degraded = degrade(faces, name, level)
            errors = {key: experiment.errors(each, degraded) for key, each in features.items()}
        for key, own in errors.items():
            yield Finding(name, level, key, float(own.mean()), float(own.std(ddof=1)))
