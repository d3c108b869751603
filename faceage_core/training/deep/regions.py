"""Training the region nets, all at once as grouped convolutions. This needs PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from faceage_core._base.progress import Progress
from faceage_core.nets.graph import Net
from faceage_core.training.deep.export import to_net
from faceage_core.training.deep.loop import fast_precision, training_steps

_FIRST, _SECOND = 24, 72  # filters of each net's two convolutions
_BATCH, _RATE = 64, 2e-3
_SHIFT, _ZOOM, _TURN = 0.015, 0.03, 3  # deviations, in faces, log size and degrees


class RegionNets(nn.Module):
    """From (N, nets, 18, 18) to (N, nets * outputs)."""

    def __init__(self, nets: int, outputs: int) -> None:
        super().__init__()
        self.nets = nets
        self.maps = nn.Sequential(
            nn.Conv2d(nets, nets * _FIRST, 5, groups=nets),
            nn.MaxPool2d(2),
            nn.ReLU(inplace=True),
            nn.Conv2d(nets * _FIRST, nets * _SECOND, 5, padding=1, groups=nets),
            nn.ReLU(inplace=True),
        )
        self.code = nn.Conv2d(nets * _SECOND, nets * outputs, 5, groups=nets)

    def forward(self, patches: Tensor) -> Tensor:
        maps = self.maps(patches)
        if self.training:
            # The nets share nothing, so one dropout mask serves all, at a fraction of the cost.
            mask = 2 * (torch.rand(len(maps), 5, 5, 1, _SECOND) < 0.5).to(maps.dtype)
            by_net = maps.permute(0, 2, 3, 1).unflatten(3, (self.nets, _SECOND))
            maps = (by_net * mask).flatten(3).permute(0, 3, 1, 2)
        codes: Tensor = self.code(maps)
        return codes.flatten(1)


def train_region_nets(
    images: NDArray[Any],
    cut: Callable[[Any], NDArray[np.float32]],
    codes: NDArray[np.float32],
    female: NDArray[np.float32] | None,
    epochs: int,
    seed: int,
    progress: Progress,
) -> Net:
    """Fit each net to the ages' codes on the patches that `cut` gives; the last one to `female`."""
    _, nets, side, _ = cut(images[:1]).shape
    torch.manual_seed(seed)
    net, gender_layer = RegionNets(nets, codes.shape[1]), nn.Linear(codes.shape[1], 1)

    def loss(rng: np.random.Generator, _: float) -> Tensor:
        rows = rng.integers(len(images), size=_BATCH)
        patches = torch.from_numpy(cut([_moved(image, rng) for image in images[rows]]))
        with fast_precision():
            outputs = net(patches.contiguous(memory_format=torch.channels_last))
        outputs = outputs.float().unflatten(1, (nets, -1))
        errors = outputs[:, : nets - (female is not None)] - torch.from_numpy(codes[rows, None])
        total: Tensor = errors.square().sum()
        if female is not None:
            known = torch.from_numpy(~np.isnan(female[rows]))
            total += nn.functional.binary_cross_entropy_with_logits(
                gender_layer(outputs[known, -1])[:, 0],
                torch.from_numpy(female[rows])[known],
                reduction="sum",
            )
        return total / _BATCH

    steps = math.ceil(epochs * len(images) / _BATCH)
    losses = training_steps(nn.ModuleList([net, gender_layer]), loss, steps, _RATE, seed=seed)
    for _ in zip(progress(range(steps), "Fitting the nets"), losses, strict=True):
        pass
    return to_net(net, side, ["codes"], channels=nets)


def _moved(image: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Shift, scale and turn a face a little, and mirror it half of the time."""
    height, width = image.shape
    x, y, zoom, turn = rng.standard_normal(4) * (_SHIFT * width, _SHIFT * height, _ZOOM, _TURN)
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), turn, math.exp(zoom))
    matrix[:, 2] += x, y
    if rng.random() < 0.5:
        matrix[0] = (0, 0, width - 1) - matrix[0]
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
