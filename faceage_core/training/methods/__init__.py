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
    unused, models = dict(options), {}
    for name in names:
        own = [option for option in known[name].options if option.name in options]
        for option in own:
            unused.pop(option.name, None)
            if option.choices and options[option.name] not in option.choices:
                raise ValueError(f"{option.flag} of {name} is one of {', '.join(option.choices)}")
        models[name] = known[name].build(
            seed=seed, **{each.name: options[each.name] for each in own}
        )
    for name in unused:
        takers = [each.name for each in METHODS if name in (option.name for option in each.options)]
        cause = f"applies to {', '.join(takers) or 'no method'}, not to {' or '.join(names)}"
        raise ValueError(f"--{name.replace('_', '-')} {cause}")
    return models
