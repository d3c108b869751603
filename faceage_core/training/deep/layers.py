"""The layers that our nets share, and MobileNetV3 (Howard et al. 2019)."""

import copy
from collections.abc import Callable
from typing import Literal, TypeAlias

import torch
from torch import Tensor, nn

Size: TypeAlias = Literal["small", "large"]

# A block a row: kernel, expanded channels, output channels, squeezed channels, stride.
_BLOCKS = {
    "small": [
        *[(3, 16, 16, 8, 2), (3, 72, 24, 0, 2), (3, 88, 24, 0, 1), (5, 96, 40, 24, 2)],
        *[(5, 240, 40, 64, 1), (5, 240, 40, 64, 1), (5, 120, 48, 32, 1), (5, 144, 48, 40, 1)],
        *[(5, 288, 96, 72, 2), (5, 576, 96, 144, 1), (5, 576, 96, 144, 1)],
    ],
    "large": [
        *[(3, 16, 16, 0, 1), (3, 64, 24, 0, 2), (3, 72, 24, 0, 1), (5, 72, 40, 24, 2)],
        *[(5, 120, 40, 32, 1), (5, 120, 40, 32, 1), (3, 240, 80, 0, 2), (3, 200, 80, 0, 1)],
        *[(3, 184, 80, 0, 1), (3, 184, 80, 0, 1), (3, 480, 112, 120, 1), (3, 672, 112, 168, 1)],
        *[(5, 672, 160, 168, 2), (5, 960, 160, 240, 1), (5, 960, 160, 240, 1)],
    ],
}
_RELU_BLOCKS = {"small": 3, "large": 6}  # later ones use hard swish


class Conv(nn.Sequential):
    """Convolution, batch normalisation and activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        activation: Callable[[], nn.Module] = nn.ReLU,
    ) -> None:
        conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), activation())


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        result: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + result


class _Excite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, squeezed, 1),
            nn.ReLU(),
            nn.Conv2d(squeezed, channels, 1),
            nn.Hardsigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        gate: Tensor = self.gate(maps)
        return maps * gate


class MobileNet(nn.Sequential):
    """From RGB in 0..255 to the last block's maps, 32 times smaller."""

    def __init__(self, size: Size) -> None:
        super().__init__(Conv(3, 16, 3, 2, activation=nn.Hardswish))
        self.channels = 16
        for index, (kernel, wide, outputs, squeezed, stride) in enumerate(_BLOCKS[size]):
            activation = nn.ReLU if index < _RELU_BLOCKS[size] else nn.Hardswish
            layers = [
                *([Conv(self.channels, wide, activation=activation)] if index else []),
                Conv(wide, wide, kernel, stride, wide, activation),
                *([_Excite(wide, squeezed)] if squeezed else []),
                Conv(wide, outputs, activation=nn.Identity),
            ]
            keeps_shape = stride == 1 and outputs == self.channels
            self.append(Residual(*layers) if keeps_shape else nn.Sequential(*layers))
            self.channels = outputs

    def forward(self, input: Tensor) -> Tensor:
        maps: Tensor = super().forward((input - 114) / 58)  # type: ignore[no-untyped-call]
        return maps


def folded(net: nn.Module) -> nn.Module:
    """Return a copy in which each batch normalisation is part of its convolution."""
    net = copy.deepcopy(net).eval()
    for layer in net.modules():
        if isinstance(layer, Conv) and isinstance(layer[1], nn.BatchNorm2d):
            assert isinstance(layer[0], nn.Conv2d)
            layer[0], layer[1] = torch.nn.utils.fuse_conv_bn_eval(layer[0], layer[1]), nn.Identity()
    return net
