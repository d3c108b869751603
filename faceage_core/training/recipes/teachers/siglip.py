"""SigLIP's image encoder (Zhai et al. 2023; Apache-2.0), frozen, as a source of features."""

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

SIDE = 160  # it was trained at 224, which takes twice as long

_REPOSITORY = "google/siglip-base-patch16-224"
_PREFIX = "vision_model."
_PATCH, _WIDTH, _HEADS, _LAYERS = 16, 768, 12, 12
_TRAINED_GRID = 14
_MIDDLE_LAYER = 7  # skin texture is still plain to see there


class Siglip(nn.Module):
    """From (N, 3, SIDE, SIDE) RGB in 0..255 to (N, 3, 768) features.

    They are the model's own embedding, and its mean token after a middle and the last layer.
    """

    def __init__(self) -> None:
        super().__init__()
        with safe_open(hf_hub_download(_REPOSITORY, "model.safetensors"), "pt") as file:
            names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
            self.weights = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
        positions = self.weights["embeddings.position_embedding.weight"]
        grid = positions.T.reshape(1, _WIDTH, _TRAINED_GRID, _TRAINED_GRID)
        grid = functional.interpolate(grid, SIDE // _PATCH, mode="bicubic")
        self.positions = grid.flatten(2).mT
        self.layers = [_Layer(self.weights, f"encoder.layers.{index}.") for index in range(_LAYERS)]

    @torch.no_grad()
    def forward(self, pixels: Tensor) -> Tensor:
        weight, bias = _pair(self.weights, "embeddings.patch_embedding")
        patches = functional.conv2d(pixels / 127.5 - 1, weight, bias, _PATCH)
        tokens = (patches.flatten(2).mT + self.positions).contiguous()
        for index, layer in enumerate(self.layers):
            tokens = layer(tokens)
            if index == _MIDDLE_LAYER:
                middle = functional.layer_norm(tokens, [_WIDTH]).mean(dim=1)
        tokens = _normalise(tokens, self.weights, "post_layernorm")
        return torch.stack([self._pool(tokens), middle, tokens.mean(dim=1)], dim=1)

    def _pool(self, tokens: Tensor) -> Tensor:
        """Attend to the tokens with the model's one learned query."""
        weights = self.weights
        to_query, to_keys, to_values = weights["head.attention.in_proj_weight"].chunk(3)
        query_bias, _, value_bias = weights["head.attention.in_proj_bias"].chunk(3)
        query = functional.linear(weights["head.probe"], to_query, query_bias).view(_HEADS, -1)
        # With one query, projecting it back is far cheaper than projecting every token.
        directions = torch.einsum("hd,hdw->hw", query, to_keys.view(_HEADS, -1, _WIDTH))
        attention = (directions @ tokens.mT * query.shape[1] ** -0.5).softmax(dim=2)
        values = torch.einsum(
            "nhw,hdw->nhd", attention @ tokens, to_values.view(_HEADS, -1, _WIDTH)
        )
        pooled = _linear(values.flatten(1) + value_bias, weights, "head.attention.out_proj")
        hidden = _linear(_normalise(pooled, weights, "head.layernorm"), weights, "head.mlp.fc1")
        return pooled + _linear(
            functional.gelu(hidden, approximate="tanh"), weights, "head.mlp.fc2"
        )


class _Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        self.norms = [_pair(weights, f"{prefix}layer_norm{number}") for number in (1, 2)]
        parts = [_pair(weights, f"{prefix}self_attn.{name}_proj") for name in "qkv"]
        self.attention_in = _Int8Linear(*map(torch.cat, zip(*parts, strict=True)))
        self.attention_out = _Int8Linear(*_pair(weights, f"{prefix}self_attn.out_proj"))
        self.expand = _Int8Linear(*_pair(weights, f"{prefix}mlp.fc1"))
        self.reduce = _Int8Linear(*_pair(weights, f"{prefix}mlp.fc2"))

    @torch.compile(dynamic=False)
    def forward(self, tokens: Tensor) -> Tensor:
        normal = functional.layer_norm(tokens, [_WIDTH], *self.norms[0], eps=1e-6)
        heads = self.attention_in(normal).bfloat16().unflatten(2, (3, _HEADS, -1))
        attended = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4))
        tokens = tokens + self.attention_out(attended.transpose(1, 2).flatten(2).float())
        normal = functional.layer_norm(tokens, [_WIDTH], *self.norms[1], eps=1e-6)
        hidden = self.expand(normal)
        hidden = hidden * torch.sigmoid(1.5958 * (hidden + 0.044715 * hidden**3))  # GELU
        result: Tensor = tokens + self.reduce(hidden)
        return result


class _Int8Linear(nn.Module):
    """A linear layer in 8 bits, with a scale for each token and for each output."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.scales = _quantise(weight)
        self.bias = bias

    def forward(self, tokens: Tensor) -> Tensor:
        rows, scales = _quantise(tokens.flatten(0, 1))
        products = torch._int_mm(rows, self.weight.T)
        return (products * scales * self.scales.T + self.bias).view(*tokens.shape[:2], -1)


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(dim=1, keepdim=True) / 127
    return (rows * (1 / scales)).round().to(torch.int8), scales


def _pair(weights: dict[str, Tensor], name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _linear(values: Tensor, weights: dict[str, Tensor], name: str) -> Tensor:
    return functional.linear(values, *_pair(weights, name))


def _normalise(values: Tensor, weights: dict[str, Tensor], name: str) -> Tensor:
    return functional.layer_norm(values, [_WIDTH], *_pair(weights, name), eps=1e-6)
