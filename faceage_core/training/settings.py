"""The methods of `faceage train`, and which options each one takes."""

from dataclasses import dataclass, fields

_CODES = {"codes", "hard", "per_patch"}
_TWO_LEVEL = {"features", "label", "groups", "kernel", "select", *_CODES}
METHODS = {
    "ief": {"centres", *_CODES},
    "gef": {"centres", *_CODES},
    "lbp": {"centres"},
    "bif": {"centres"},
    "joint": {"features", "label", "baseline", *_CODES},
    "two-level": _TWO_LEVEL,
    "regions": {"head", "drop", "epochs"},
    "quality": {"degradation", "centres", *_CODES},
    "net": {"epochs"},
    "dynamics": {"baseline", "until", "frame_size", *_TWO_LEVEL},
    "pose": {"words", "poses", "density"},
    "trait": {"label", "words", "poses", "baseline"},
}
BASELINES = {
    "joint": ("independent", "pairs"),
    "dynamics": ("displacement", "lbp-top", "vlbp"),
    "trait": ("pixels",),
}


@dataclass(frozen=True)
class Settings:
    """An option that is not given is None, false or empty."""

    method: str
    seed: int = 0
    codes: int | None = None
    hard: bool = False
    per_patch: bool = False
    centres: int | None = None
    epochs: int | None = None
    features: str | None = None
    label: str | None = None
    baseline: str | None = None
    groups: str | None = None
    kernel: str | None = None
    select: int | None = None
    head: str | None = None
    drop: tuple[int, ...] = ()
    degradation: str | None = None
    until: str | None = None
    frame_size: tuple[int, int] | None = None
    words: int | None = None
    poses: str | None = None
    density: str | None = None

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)[2:] if getattr(self, field.name)):
            option = "--" + name.replace("_", "-")
            if name not in METHODS[self.method]:
                takers = ", ".join(method for method, own in METHODS.items() if name in own)
                raise ValueError(f"{option} applies to {takers}, not to {self.method}")
            if name in _CODES and self.features in ("lbp", "bif", "none"):
                raise ValueError(f"{self.features} learns no codes, so {option} does not apply")
        if self.baseline and self.baseline not in BASELINES[self.method]:
            raise ValueError(f"{self.method}'s baselines are {', '.join(BASELINES[self.method])}")
