import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer

from faceage_core.age import QualityRouter
from faceage_core.faces.degrade import DEGRADATIONS, degrade


@pytest.mark.parametrize("name", DEGRADATIONS)
def test_each_level_is_worse_than_the_last(portrait, name):
    errors = [
        abs(degrade(portrait[None], name, level) - portrait.astype(int)).mean()
        for level in DEGRADATIONS[name].levels
    ]
    assert errors[0] == 0
    assert (np.diff(errors) > 0).all()


def test_quantisation_leaves_that_many_greys():
    assert (
        len(
            np.unique(
                degrade(np.arange(256, dtype=np.uint8).reshape(1, 16, 16), "quantisation", 12)
            )
        )
        == 12
    )


def test_faces_go_to_the_features_that_survive_their_quality():
    """Age shows plainly in the finest stripes, and roughly in brightness, which survives."""
    rng = np.random.default_rng(0)
    ages, stripes = rng.integers(1, 80, 240), (-1) ** np.arange(48)[:, None]
    faces = rng.normal(80 + rng.normal(ages, 8)[:, None, None], 4, (240, 48, 48))
    faces = (faces + ages[:, None, None] / 16 * stripes).astype(np.uint8)
    choices = [
        FunctionTransformer(lambda X: (X * stripes).mean(axis=(1, 2))[:, None]),
        FunctionTransformer(lambda X: X.mean(axis=(1, 2))[:, None]),
    ]
    router = QualityRouter(choices, degradation="scaling", levels=(1, 4), random_state=0)
    router.fit(faces[:180], ages[:180])
    assert [model[0].func for model in router.models_] == [each.func for each in choices]
    mixed, truth = (
        np.vstack([faces[180:], degrade(faces[180:], "scaling", 4)]),
        np.tile(ages[180:], 2),
    )
    assert router.predict_quality(mixed).tolist() == [1] * 60 + [4] * 60
    error = abs(router.predict(mixed) - truth).mean()
    assert all(error < abs(model.predict(mixed) - truth).mean() for model in router.models_)
    with pytest.raises(ValueError, match="uint8"):
        router.predict(mixed / 255)
