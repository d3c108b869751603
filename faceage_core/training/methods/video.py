"""The methods of Demirkus et al. 2012, which train on photos and serve in video."""

from typing import Any

from faceage_core.training.methods.base import (
    LABEL,
    Method,
    Option,
    baseline,
    given,
    numbers,
    pipeline,
)

_CODEBOOK = (
    Option("words", "SIFT codewords.", within=(1, 20_000)),
    Option("poses", "The yaws that get a template or a codebook; -90,-45,0,45,90 by default."),
)
_DENSITY = Option("density", "Of yaw; gaussian by default.", ("gaussian", "cauchy", "kernel"))


def _codebook_settings(words: int | None = None, poses: str | None = None) -> dict[str, Any]:
    yaws = numbers(poses, f"--poses is {poses!r}; give yaws such as -45,0,45") if poses else None
    return given(n_words=words, poses=yaws)


def _pose(seed: int, density: str = "gaussian", **codebook: Any) -> Any:
    from faceage_core.pose.codebook import PoseCodebook

    settings = _codebook_settings(**codebook)
    return pipeline(pose=PoseCodebook(density=density, random_state=seed, **settings))


def _trait(seed: int, label: str = "gender", baseline: str | None = None, **codebook: Any) -> Any:
    from faceage_core.pose.traits import PixelVote, PoseTraits

    if baseline and codebook:
        raise ValueError("the pixel baseline has no words and no poses")
    if baseline:
        return pipeline(trait=PixelVote(label_name=label.lower()))
    settings = _codebook_settings(**codebook)
    return pipeline(trait=PoseTraits(label_name=label.lower(), random_state=seed, **settings))


POSE = Method(
    "pose",
    "yaw from SIFT codewords; needs the column yaw, and no age",
    _pose,
    (*_CODEBOOK, _DENSITY),
)
TRAIT = Method(
    "trait",
    "any label, from a codebook for each pose; needs no age",
    _trait,
    (LABEL, *_CODEBOOK, baseline("pixels")),
)
