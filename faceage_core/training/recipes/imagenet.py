"""Starting a net from timm's ImageNet weights (Wightman 2019; Apache-2.0)."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

from faceage_core.training.deep.layers import Size

_REPOSITORIES = {
    "small": "timm/mobilenetv3_small_100.lamb_in1k",
    "large": "timm/mobilenetv3_large_100.ra_in1k",
}
_FIRST_BLOCK = ("conv_dw", "bn1", "se.conv_reduce", "se.conv_expand", "conv_pw", "bn2")
_BLOCK = ("conv", "conv_pw", "bn1", "conv_dw", "bn2", *_FIRST_BLOCK[2:4], "conv_pwl", "bn3")


def start_from_imagenet(net: nn.Module, size: Size) -> None:
    """Fill the net's convolutions and normalisations, in order, from that MobileNetV3."""
    weights = load_file(hf_hub_download(_REPOSITORIES[size], "model.safetensors"))
    blocks = sorted({name[: len("blocks.0.0")] for name in weights if name.startswith("blocks")})
    names = ["conv_stem", "bn1"] + [
        f"{block}.{part}"
        for block in blocks
        for part in (_FIRST_BLOCK if block == blocks[0] else _BLOCK)
        if f"{block}.{part}.weight" in weights
    ]
    layers = [layer for layer in net.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    for layer, name in zip(layers, names, strict=False):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
