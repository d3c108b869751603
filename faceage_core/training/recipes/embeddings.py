"""SigLIP's features of the training faces."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faceage_core.faces.squares import Pyramid
from faceage_core.io.images import read_rgb
from faceage_core.io.outputs import written_whole
from faceage_core.training.deep.loop import as_batch
from faceage_core.training.recipes.labelling import TaughtPhoto
from faceage_core.training.recipes.teachers import siglip

# A face takes 35 ms, so only a part of the largest sets is shown to SigLIP.
_MOST_FACES = {
    **{"appa-real": 5_000, "all-age-faces": 7_000, "genki": 3_000, "fairface-heads": 540},
    **{"london": 1_020, "utkface": 8_000, "fer": 3_500, "fairface": 11_000},
}
_VIEW = 3.2  # eye distances
_BATCH, _FACES_A_FILE = 16, 512


def chosen_portraits(taught: Sequence[TaughtPhoto]) -> list[TaughtPhoto]:
    """Choose the portraits to embed, favouring each set's rarer ages and expressions."""
    rng, chosen = np.random.default_rng(0), []
    for name, most in _MOST_FACES.items():
        own = [each for each in taught if each.photo.set == name]
        kinds = [f"{each.photo.ages[0] // 5} {each.photo.expression}" for each in own]
        _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        order = np.argsort(rng.exponential(counts[kind] ** 0.7))
        chosen += [own[row] for row in order[:most]]
    return chosen


def embeddings(portraits: Sequence[TaughtPhoto], work: Path) -> NDArray[np.float16]:
    """Return (N, 3, 768) features. The parts that are saved in `work` are not redone."""
    (folder := work / "siglip").mkdir(exist_ok=True)
    parts = []
    for start in range(0, len(portraits), _FACES_A_FILE):
        own = portraits[start : start + _FACES_A_FILE]
        key = hashlib.sha256("".join(each.photo.path.name for each in own).encode())
        path = folder / f"{key.hexdigest()[:16]}.npy"
        if not path.exists():
            with written_whole(path) as partial:
                np.save(partial, _embed(own))
        parts.append(np.load(path))
    return np.concatenate(parts)


def _embed(portraits: Sequence[TaughtPhoto]) -> NDArray[np.float16]:
    views = [
        Pyramid(read_rgb(each.photo.path)).cut(each.sure_faces[0].square(_VIEW), siglip.SIDE)
        for each in portraits
    ]
    views += views[-1:] * (-len(views) % _BATCH)  # another size of batch would be compiled anew
    batches = (as_batch(views[start : start + _BATCH]) for start in range(0, len(views), _BATCH))
    features = np.concatenate([_model()(batch).numpy() for batch in batches])
    return features[: len(portraits)].astype(np.float16)


@cache
def _model() -> siglip.Siglip:
    return siglip.Siglip()
