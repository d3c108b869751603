"""What each method of `faceage train` reads from a table, and how it is fitted."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches
from sklearn.utils.validation import has_fit_parameter

from faceage_core._base.extras import needs_extra
from faceage_core._base.progress import Progress
from faceage_core.age.second_label import check_labels
from faceage_core.faces.align import FACE_SHAPE
from faceage_core.faces.crops import VIEW_FRAMING, Framing
from faceage_core.io.labels import Label
from faceage_core.training.pipelines import pipeline
from faceage_core.training.settings import Settings


class Trainer(NamedTuple):
    fit: Callable[[Any, Sequence[Label], Progress], Any]
    framing: Framing | None  # None for clips
    needs: list[str]  # the fields of `Label` that every row must give, the target first
    columns: Mapping[str, Any]  # for `read_labels`
    needs_volume: bool = False


def trainer(settings: Settings) -> Trainer:
    """Check what can be checked before any face is read."""
    if settings.method == "net":
        with needs_extra("train", "training a net"):
            from faceage_core.training.fine_tuning import FRAMING, fine_tune
        tune = partial(fine_tune, epochs=settings.epochs or 4, seed=settings.seed)
        return Trainer(tune, FRAMING, ["age"], {"gender": True})
    if settings.method == "regions":
        with needs_extra("train", "training region nets"):
            import faceage_core.training.deep.regions  # noqa: F401
    model = pipeline(settings)
    trait = getattr(model[-1], "label_name", None)
    if settings.method == "pose":
        return Trainer(partial(fit_in_steps, model, "yaw"), VIEW_FRAMING, ["yaw"], {"yaw": True})
    if settings.method == "trait":
        columns = {"trait": trait, "yaw": None}
        return Trainer(partial(fit_in_steps, model, "trait"), VIEW_FRAMING, ["trait"], columns)
    return Trainer(
        partial(fit_in_steps, model, "age"),
        None if settings.method == "dynamics" else Framing(FACE_SHAPE),
        ["age", "trait"] if trait else ["age"],
        {"trait": trait, "gender": settings.method == "regions"},
        getattr(model[0], "needs_volume", False),
    )


def fit_in_steps(
    model: Pipeline, target: str, samples: Any, labels: Sequence[Label], progress: Progress
) -> Pipeline:
    """Do what `model.fit` does, with what each step wants of the table, and show the progress."""
    female = np.array([{"female": 1, "male": 0}.get(row.gender or "", np.nan) for row in labels])
    offers: dict[str, Any] = {
        "labels": [label.trait for label in labels],
        "subjects": [label.person for label in labels],
        "yaws": [label.yaw for label in labels],
        "female": female if {0, 1} <= set(female) else None,
        "progress": progress,
    }
    if name := getattr(model[-1], "label_name", None):
        check_labels(offers["labels"], len(labels), name)
    for index, (name, step) in enumerate(model.steps, start=1):
        wanted = {key: offer for key, offer in offers.items() if has_fit_parameter(step, key)}
        for _ in [step] if "progress" in wanted else progress([step], f"Fitting {name}"):
            step.fit(samples, np.array([getattr(label, target) for label in labels]), **wanted)
        if index < len(model):
            batches = progress(list(gen_batches(len(samples), 1024)), "Describing faces")
            samples = np.concatenate([step.transform(samples[rows]) for rows in batches])
    return model
