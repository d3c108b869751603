"""What the age net learns from."""

import math
from collections.abc import Sequence

import numpy as np

from faceage_core.age.net import AGES
from faceage_core.faces.squares import AGE_VIEW, Square, as_complex
from faceage_core.training.age_net import Example, age_targets
from faceage_core.training.recipes.labelling import TaughtPhoto

_SHARES = {"utkface": 0.48, "all-age-faces": 0.18, "fairface": 0.34}  # of each batch

# The exact ages as they are drawn, smoothed. The sets' own peak would make teenagers look 25.
LOG_PRIOR = np.log(
    np.interp(AGES, (0, 18, 26, 35, 45, 55, 100), (0.4, 0.45, 0.95, 0.68, 0.48, 0.45, 0.02))
)


def age_examples(taught: Sequence[TaughtPhoto]) -> list[Example]:
    """List the faces with ages, weighted so that each set's rarer ages are drawn more often."""
    examples = []
    for name, share in _SHARES.items():
        own = [e for e in taught if e.photo.set == name and not math.isnan(e.photo.ages[0])]
        targets = age_targets(np.array([each.photo.ages for each in own], float))
        weights = np.clip(targets @ targets.mean(axis=0), 0.003, None) ** -0.5
        for each, weight in zip(own, share * weights / weights.sum(), strict=True):
            photo, (face,) = each.photo, each.sure_faces
            square = Square.around(as_complex(face.anchors), AGE_VIEW)
            examples.append(Example(photo.path, square, photo.ages, photo.female, name, weight))
    return examples
