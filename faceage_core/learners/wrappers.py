"""Looking inside scikit-learn's searches, pipelines and ensembles."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection._search import BaseSearchCV  # the searches share no public base
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted


def chosen_estimator(model: Any) -> Any:
    """Return a fitted search's best estimator, and any other model as it is."""
    if not isinstance(model, BaseSearchCV):
        return model
    check_is_fitted(model, "best_estimator_", msg="the %(name)s is not fitted, or has refit=False")
    return chosen_estimator(model.best_estimator_)


def first_step(model: Any) -> Any:
    """Return the estimator that a model's input reaches first."""
    model = chosen_estimator(model)
    if isinstance(model, Pipeline):
        return first_step(model[0])
    if isinstance(model, FeatureUnion):
        return first_step(model.transformer_list[0][1])
    if isinstance(model, TransformedTargetRegressor):
        check_is_fitted(model)
        return first_step(model.regressor_)
    if type(model).__module__.startswith("sklearn.ensemble"):  # which is slow to import
        from sklearn.ensemble import StackingRegressor, VotingRegressor

        if isinstance(model, StackingRegressor | VotingRegressor):
            check_is_fitted(model)
            return first_step(model.estimators_[0])
    return model


def last_step(model: Any) -> Any:
    """Return the estimator that gives a model's answers."""
    model = chosen_estimator(model)
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def inputs_of_last_step(model: Any, samples: Any) -> Any:
    """Return the samples as they reach a fitted model's `last_step`."""
    model = chosen_estimator(model)
    if not isinstance(model, Pipeline):
        return samples
    return inputs_of_last_step(
        model[-1], model[:-1].transform(samples) if len(model) > 1 else samples
    )
