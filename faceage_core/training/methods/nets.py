"""The methods that train nets, and so need PyTorch."""

from importlib import import_module
from typing import Any

from faceage_core._base.extras import needs_extra
from faceage_core.training.methods.base import EPOCHS, Method, Option, given, pipeline

_HEAD = Option("head", "Combines the regions; layer by default.", ("layer", "svm", "forest"))
_DROP = Option("drop", "A region to leave out, row by row.", within=(0, 15), is_repeated=True)


def _regions(
    seed: int, head: str = "layer", drop: tuple[int, ...] = (), epochs: int | None = None
) -> Any:
    from faceage_core.age.heads import AgeForest, CombinationLayer
    from faceage_core.age.two_level import TwoLevelRegressor
    from faceage_core.features.regions import RegionFeatures

    _check_pytorch()
    heads = {
        "layer": CombinationLayer(random_state=seed),
        "svm": TwoLevelRegressor("none", "rbf", C=1, n_components=None, random_state=seed),
        "forest": AgeForest(random_state=seed),
    }
    features = RegionFeatures(drop, random_state=seed, **given(epochs=epochs))
    return pipeline(features=features, age=heads[head])


def _net(seed: int, epochs: int | None = None) -> Any:
    from faceage_core.training.net_regressor import NetRegressor

    _check_pytorch()
    return NetRegressor(crops="heads", random_state=seed, **given(epochs=epochs))


def _check_pytorch() -> None:
    """Fail before the faces are read, not after."""
    with needs_extra("train", "training a net"):
        import_module("faceage_core.training.deep.export")


REGIONS = Method("regions", "a small net for each of 16 regions", _regions, (_HEAD, _DROP, EPOCHS))
NET = Method("net", "our net, fine-tuned", _net, (EPOCHS,))
