"""What each method of `faceage train` does."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from faceage_core.age.storage import Model
from faceage_core.faces.align import FACE_SHAPE
from faceage_core.faces.crops import Framing
from faceage_core.io.images import Pixels
from faceage_core.io.labels import Label
from faceage_core.training import Track
from faceage_core.training.texture import fit_in_steps, texture_pipeline


class Trainer(NamedTuple):
    framing: Framing
    fit: Callable[[Pixels, Sequence[Label], Track], Model]


def trainer(
    method: str,
    codes: int | None,
    hard: bool,
    per_patch: bool,
    centres: int | None,
    epochs: int | None,
    seed: int,
) -> Trainer:
    """Check the settings, where None is the default, before any face is read."""
    if method != "net":
        if epochs:
            raise ValueError(f"epochs apply to net, not to {method}")
        model = texture_pipeline(method, codes, hard, per_patch, centres or 8000, seed)
        return Trainer(
            Framing(FACE_SHAPE),
            lambda faces, labels, track: fit_in_steps(
                model, faces, [row.age for row in labels], track
            ),
        )
    if codes or hard or per_patch or centres:
        raise ValueError("net has no codes or centres, so their settings do not apply to it")
    try:
        from faceage_core.training.fine_tuning import FRAMING, fine_tune
    except ModuleNotFoundError as error:
        raise ValueError(
            f'training a net needs {error.name}; in the clone, run: pip install ".[train]"'
        ) from error
    return Trainer(FRAMING, partial(fine_tune, epochs=epochs or 4, seed=seed))
