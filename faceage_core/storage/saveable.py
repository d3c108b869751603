"""What an estimator declares, so that a model file can hold it."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np


class Saveable:
    """An estimator whose settings and fitted state go into a model file.

    Its class's name is its kind there, and has a line in `storage.kinds`. That name and the names
    in `state` are the file format: a change needs a migration.

    Attributes
    ----------
    state : tuple of str
        The fitted attributes to save.
    state_defaults : mapping
        The values of those among them that files of earlier formats lack.
    """

    state: ClassVar[tuple[str, ...]]
    state_defaults: ClassVar[Mapping[str, Any]] = {}
    n_features_in_: int

    def check_state(self) -> None:
        """Raise a ValueError if a loaded state would fail on samples other than the trial one."""

    def trial_sample(self) -> Any:
        """Return a batch of one made-up sample to try a loaded estimator on, or None."""
        return np.zeros((1, self.n_features_in_), np.float32)
