import numpy as np
import pytest


@pytest.fixture(scope="session")
def looks():
    """Give fixations on one of many synthetic 800 x 600 stimuli, each with five spots."""

    def draw(stimulus, count, seed):
        spots = np.random.default_rng(stimulus).uniform((80, 80), (720, 520), (5, 2))
        rng = np.random.default_rng([stimulus, seed])
        points = rng.choice(spots, count) + rng.normal(0, 15, (count, 2))
        return np.where(
            rng.random((count, 1)) < 0.1, rng.uniform(0, (800, 600), (count, 2)), points
        )

    return draw
