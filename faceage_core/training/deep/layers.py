"""The layers that our nets share, and the MobileNet that most are built on."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

PIXEL_MEAN, PIXEL_SPREAD = 114, 58


class _Float32Conv(nn.Conv2d):
    """Stays out of mixed precision, in which PyTorch finds some gradients ten times as slowly."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).bfloat16()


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
        is_slow_in_16_bits = groups > 1 and (kernel > 3 or stride > 1)
        kind = _Float32Conv if is_slow_in_16_bits else nn.Conv2d
        conv = kind(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), activation())


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        result: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + result


class _Block(NamedTuple):
    first_kernel: int  # of the depthwise convolution before the expansion; 0 for none
    expanded: int
    middle_kernel: int  # of the one after it
    outputs: int
    stride: int = 1


class MobileNet(nn.Sequential):
    """From RGB in 0..255 to `channels` maps that are 32 times smaller.

    This is MobileNetV4-Conv-Small (Qin et al. 2024), which a CPU runs near its peak speed.
    With `half_depth`, it ends before its last halving, and has a quarter of the weights.
    """

    _BLOCKS = (
        _Block(5, 192, 5, 96, stride=2),
        *[_Block(0, 192, 3, 96)] * 4,
        _Block(3, 384, 0, 96),
        _Block(3, 576, 3, 128, stride=2),
        _Block(5, 512, 5, 128),
        _Block(0, 512, 5, 128),
        _Block(0, 384, 5, 128),
        *[_Block(0, 512, 3, 128)] * 2,
    )

    def __init__(self, half_depth: bool = False) -> None:
        super().__init__(
            Conv(3, 32, 3, 2), Conv(32, 32, 3, 2), Conv(32, 32), Conv(32, 96, 3, 2), Conv(96, 64)
        )
        self.channels = 64
        blocks = self._BLOCKS[: len(self._BLOCKS) // 2] if half_depth else self._BLOCKS
        for first_kernel, expanded, middle_kernel, outputs, stride in blocks:
            inputs = self.channels
            layers: list[nn.Module] = []
            if first_kernel:
                layers.append(Conv(inputs, inputs, first_kernel, 1, inputs, nn.Identity))
            layers.append(Conv(inputs, expanded))
            if middle_kernel:
                layers.append(Conv(expanded, expanded, middle_kernel, stride, expanded))
            layers.append(Conv(expanded, outputs, activation=nn.Identity))
            keeps_shape = stride == 1 and outputs == inputs
            self.append(Residual(*layers) if keeps_shape else nn.Sequential(*layers))
            self.channels = outputs

    def forward(self, input: Tensor) -> Tensor:
        maps: Tensor = super().forward((input - PIXEL_MEAN) / PIXEL_SPREAD)  # type: ignore[no-untyped-call]
        return maps


def folded(net: nn.Module) -> nn.Module:
    """Return a copy in which each batch normalisation is part of its convolution."""
    net = copy.deepcopy(net).eval()
    for layer in net.modules():
        if isinstance(layer, Conv) and isinstance(layer[1], nn.BatchNorm2d):
            assert isinstance(layer[0], nn.Conv2d)
            layer[0], layer[1] = torch.nn.utils.fuse_conv_bn_eval(layer[0], layer[1]), nn.Identity()
    return net


@torch.no_grad()
def unfold(net: nn.Module, typical: Tensor) -> None:
    """Give a folded net its batch normalisations back, so that it can learn at full rate again.

    Its answers stay the same. `typical` is a batch of inputs, which gives the maps' statistics.
    """
    layers = [layer for layer in net.modules() if isinstance(layer, Conv)]
    statistics = {}

    def measure(conv: nn.Module, _: object, maps: Tensor) -> None:
        statistics[conv] = torch.var_mean(maps, dim=(0, 2, 3))

    hooks = [layer[0].register_forward_hook(measure) for layer in layers]
    net.eval()(typical)
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        conv = layer[0]
        assert isinstance(conv, nn.Conv2d)
        assert conv.bias is not None
        variance, mean = statistics[conv]
        # Filters of one length all learn at one pace.
        lengths = conv.weight.flatten(1).norm(dim=1).clip(1e-6)
        norm = nn.BatchNorm2d(conv.out_channels).eval()
        norm.running_mean, norm.running_var = (mean - conv.bias) / lengths, variance / lengths**2
        norm.weight.copy_(lengths * (norm.running_var + norm.eps).sqrt())
        norm.bias.copy_(mean)
        conv.weight /= lengths[:, None, None, None]
        conv.bias, layer[1] = None, norm
