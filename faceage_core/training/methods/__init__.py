"""The methods of `faceage train` and `compare`. A new method is one module and one line here."""

from typing import Any

from faceage_core.training.methods import nets, texture, two_level, video
from faceage_core.training.methods.base import Method

METHODS: list[Method] = [
    texture.IEF,
    texture.GEF,
    texture.LBP,
    texture.BIF,
    texture.JOINT,
    two_level.TWO_LEVEL,
    nets.REGIONS,
    texture.QUALITY,
    nets.NET,
    two_level.DYNAMICS,
    video.POSE,
    video.TRAIT,
]


def build_models(names: list[str], seed: int, options: dict[str, Any]) -> dict[str, Any]:
    """Return each named method's unfitted model. Each option must suit at least one of them."""
    known = {method.name: method for method in METHODS}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"the method must be one of {', '.join(known)}, not {unknown[0]!r}")
    chosen = [known[name] for name in names]
    for name in options:
        takers = [each.name for each in METHODS if name in (option.name for option in each.options)]
        if not set(takers) & set(names):
            cause = f"applies to {', '.join(takers) or 'no method'}, not to {' or '.join(names)}"
            raise ValueError(f"--{name.replace('_', '-')} {cause}")
    return {method.name: method.build(seed=seed, **_own(method, options)) for method in chosen}


def _own(method: Method, options: dict[str, Any]) -> dict[str, Any]:
    own = [option for option in method.options if option.name in options]
    for option in own:
        if option.choices and options[option.name] not in option.choices:
            raise ValueError(
                f"{option.flag} of {method.name} is one of {', '.join(option.choices)}"
            )
    return {option.name: options[option.name] for option in own}
