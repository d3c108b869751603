"""From what users give as a model to one that is ready to use, and what it is for."""

import os
from functools import cached_property
from typing import Any, NamedTuple

from faceage_core.age.net import NetModel
from faceage_core.io.outputs import AnyPath
from faceage_core.learners.roles import AgeAndLabel, FirstStep, GivesLabel, Job
from faceage_core.models import AGE_MODELS
from faceage_core.storage.files import read_model, shipped
from faceage_core.storage.kinds import kind_named

# A shipped model's name, a model file, or a loaded or fitted model.
type ModelSource = Any

_USES: dict[Job, str] = {
    "age": "--model",
    "pose": "--pose",
    "trait": "--trait",
    "dynamics": "`faceage dynamics`",
}


class Model(NamedTuple):
    """A model, with its first and last step, which declare what it takes and gives."""

    estimator: Any
    first: FirstStep
    last: Any
    path: AnyPath | None = None  # of its file

    @property
    def label_name(self) -> str | None:
        """The name of the label that it gives, if any."""
        return self.last.label_name if isinstance(self.last, GivesLabel) else None

    def ages_and_labels(self, faces: Any) -> tuple[Any, Any]:
        """Return a pipeline's ages, and in the same pass its second labels or None."""
        from faceage_core.learners.wrappers import inputs_of_last_step

        if isinstance(self.last, AgeAndLabel):
            return self.last.predict_both(inputs_of_last_step(self.estimator, faces))
        return self.estimator.predict(faces), None


def describe_model(estimator: Any) -> Model:
    """Look into a model, which need not be fitted."""
    if isinstance(estimator, NetModel):
        return Model(estimator, estimator, estimator)
    from faceage_core.learners.wrappers import chosen_estimator, first_step, last_step

    if not isinstance(first := first_step(estimator), FirstStep):
        raise ValueError(
            "a model must start with one of this library's steps that take faces, such as"
            f" LBPFeatures, not with {type(first).__name__}"
        )
    return Model(chosen_estimator(estimator), first, last_step(estimator))


def open_model(source: ModelSource, job: Job | None = None) -> Model:
    """Return the fitted model that `source` stands for. Refuse one that is not for the job."""
    if isinstance(source, str) and source in AGE_MODELS:
        model = describe_model(shipped(source))._replace(path=source)
    elif isinstance(source, str | os.PathLike):
        model = describe_model(read_model(source))._replace(path=source)
    else:
        model = source if isinstance(source, Model) else describe_model(source)
    if not isinstance(model.estimator, NetModel):
        model = _checked(model)
    if job and (own := model.first.job) != job:
        wanted = "an age model" if job == "age" else f"one from `faceage train --method {job}`"
        raise ValueError(f"this model is for {_USES[own]}; {_USES[job]} needs {wanted}")
    return model


class Models:
    """The models of one analysis, each opened when it is first needed.

    Parameters
    ----------
    age, pose, trait : str, path-like, model or None
        As `model`, `pose` and `trait` in `analyze`.
    gaze : bool
        Whether to run the eye net beside an age net.
    """

    def __init__(
        self,
        age: ModelSource = None,
        pose: ModelSource = None,
        trait: ModelSource = None,
        gaze: bool = True,
    ) -> None:
        self.gaze = gaze
        self._age, self._pose, self._trait = age, pose, trait

    @cached_property
    def age(self) -> Model:
        return open_model("net" if self._age is None else self._age, "age")

    @property
    def net(self) -> NetModel | None:
        """The age model if it is a net, which reads more than age in the same pass."""
        return self.age.estimator if isinstance(self.age.estimator, NetModel) else None

    @cached_property
    def pose(self) -> Model | None:
        return None if self._pose is None else open_model(self._pose, "pose")

    @cached_property
    def trait(self) -> Model | None:
        return None if self._trait is None else open_model(self._trait, "trait")


def _checked(model: Model) -> Model:
    from sklearn.base import is_regressor
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model.estimator, kind_named("NetRegressor")):
        return describe_model(model.estimator.fitted_net())
    check_is_fitted(model.estimator)
    if model.first.job in ("age", "dynamics") and not is_regressor(model.estimator):
        raise ValueError(f"the model must end in a regressor, not in {type(model.last).__name__}")
    return model
