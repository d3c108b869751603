"""Calibrating the age net's intervals on faces that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from sklearn.linear_model import QuantileRegressor

from faceage_core.age.net import COVERAGE, WIDENING_AGES, NetModel
from faceage_core.faces.crops import cut_images
from faceage_core.faces.framing import Framing
from faceage_core.faces.locate import Finder
from faceage_core.io.images import Pixels, read_rgb
from faceage_core.training import augment
from faceage_core.training.recipes.sets import Photo


def with_intervals(model: NetModel, photos: Sequence[Photo]) -> NetModel:
    """Fit how far intervals must reach for each estimated age, on photos with exact ages.

    They are never made narrower than the net's own, since other photos are harder than these.
    """
    faces, ages = _faces(
        [photo for photo in photos if photo.ages[0] == photo.ages[1]], model.framing
    )
    estimates = model.estimate(faces)
    regressor = QuantileRegressor(quantile=COVERAGE, alpha=0, fit_intercept=False)
    shares = [np.interp(estimates.ages, WIDENING_AGES, own) for own in np.eye(len(WIDENING_AGES))]
    regressor.fit(np.transpose(shares), np.log(estimates.stretches_to(ages) + 1e-3))
    return replace(model, widening=regressor.coef_.clip(0))


def _faces(photos: Sequence[Photo], framing: Framing) -> tuple[Pixels, list[float]]:
    """Find the face as `analyze` does, in each photo and in a worse copy of it."""

    def pictures() -> Iterator[Pixels]:
        for photo in photos:
            yield (pixels := read_rgb(photo.path))
            yield augment.degrade(augment.recolour(pixels, rng), rng, most_shrink=6)

    rng, finder = np.random.default_rng(0), Finder()
    batches = cut_images(((each, finder) for each in pictures()), [framing], main_face_only=True)
    faces, ages = [], []
    for index, image in enumerate(chain.from_iterable(batches)):
        if image.pages and image.pages[0]:
            faces.append(image.pages[0][0].crops[framing])
            ages.append(photos[index // 2].ages[0])
    return np.array(faces), ages
