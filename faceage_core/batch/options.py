"""The options of a batch, in a form from which any process can load its models."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import faceage_core
from faceage_core.analysis.analyzer import Analyzer
from faceage_core.analysis.models import Models, ModelSource
from faceage_core.faces.detect import Detector
from faceage_core.faces.locate import DetectorSource, Locator, choose_locator
from faceage_core.io.fingerprints import fingerprint
from faceage_core.models import (
    AGE_MODELS,
    EYES,
    FAST_DETECTOR,
    LANDMARKS,
    MIN_SCORE,
    MIN_SIZE,
    VERIFIER,
)
from faceage_core.storage.files import model_path


@dataclass(frozen=True, eq=False)
class Options:
    """As in `analyze` and `analyze_files`."""

    model: ModelSource = None
    pose: ModelSource = None
    trait: ModelSource = None
    gaze: bool = True
    detector: DetectorSource = None
    min_size: float = MIN_SIZE
    min_score: float = MIN_SCORE
    aligned: bool = False
    eyes: Any = None
    landmarks: bool = False
    draw: Path | None = None
    crops: Path | None = None
    folder: Path = field(default_factory=Path.cwd)  # that relative paths start from
    run: bytes = field(default_factory=lambda: os.urandom(8))  # tells runs apart in a worker

    def model_files(self) -> dict[str, Path]:
        """Return the file of each model that has one, by its option."""
        given = {
            "model": self.model or "net",
            "pose": self.pose,
            "trait": self.trait,
            "detector": self.detector or FAST_DETECTOR,
        }
        return {
            name: self.folder / model_path(source)
            for name, source in given.items()
            if isinstance(source, str | os.PathLike)
        }

    def settings(self) -> dict[str, Any]:
        """Return all that the rows depend on, as JSON, under the names that a user knows."""
        return {
            "the version of faceage": [
                faceage_core.__version__,
                *map(fingerprint, (VERIFIER, LANDMARKS, EYES)),
            ],
            **{f"--{name}": fingerprint(path) for name, path in self.model_files().items()},
            "--no-gaze": not self.gaze,
            "--min-size": self.min_size,
            "--min-score": self.min_score,
            "--aligned": self.aligned,
            "--eyes": self.eyes and [list(eye) for eye in self.eyes],
            "--landmarks": self.landmarks,
            "--draw": self.draw and os.path.realpath(self.draw),
            "--crops": self.crops and str(self.crops),
        }


class Tools:
    """What a batch's options stand for, loaded."""

    def __init__(self, options: Options) -> None:
        self.options = options
        age, pose, trait = map(self._found, (options.model, options.pose, options.trait))
        self.models = Models(age, pose, trait, options.gaze)

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer.for_models(self.models)

    @cached_property
    def detector(self) -> Detector | None:
        source = self._found(self.options.detector)
        return Detector(source) if isinstance(source, Path) else source

    @cached_property
    def locator(self) -> Locator:
        return choose_locator(
            aligned=self.options.aligned,
            eyes=self.options.eyes,
            detector=self.detector,
            min_size=self.options.min_size,
            min_score=self.options.min_score,
        )

    def _found(self, source: Any) -> Any:
        is_file = isinstance(source, str | os.PathLike) and source not in AGE_MODELS
        return self.options.folder / source if is_file else source
