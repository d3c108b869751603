"""Starting a net from timm's ImageNet weights (Wightman 2019; Apache-2.0)."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
# timm's names for the parts of a block, in the order in which they run.
_PARTS = (
    *("conv", "bn1", "dw_start.conv", "dw_start.bn", "pw_exp.conv", "pw_exp.bn"),
    *("dw_mid.conv", "dw_mid.bn", "pw_proj.conv", "pw_proj.bn"),
)


def start_from_imagenet(net: nn.Module) -> None:
    """Fill the net's convolutions and normalisations, in order, from MobileNetV4's."""
    weights = load_file(hf_hub_download(_REPOSITORY, "model.safetensors"))
    blocks = sorted({name[: len("blocks.0.0")] for name in weights if name.startswith("blocks")})
    names = ["conv_stem", "bn1"]
    for block in blocks:
        names += [f"{block}.{part}" for part in _PARTS if f"{block}.{part}.weight" in weights]
    layers = [each for each in net.modules() if isinstance(each, nn.Conv2d | nn.BatchNorm2d)]
    for layer, name in zip(layers, names, strict=False):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
