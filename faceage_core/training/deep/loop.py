"""The training loop of every net."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from faceage_core.io.images import Pixels
from faceage_core.training.deep.muon import Muon

# Draws a batch and returns the net's loss on it, given the share of the training that is done.
BatchLoss = Callable[[np.random.Generator, float], Tensor]

_STEPS_A_CHECKPOINT = 250
_WARM_UP = 0.03


def as_batch(pictures: list[Pixels]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()


def fast_precision(wanted: bool = True) -> torch.autocast:
    """Compute in bfloat16 if the processor can, which doubles the speed of dense convolutions."""
    return torch.autocast("cpu", enabled=wanted and _has_bfloat16())


def training_steps(
    net: nn.Module,
    loss: BatchLoss,
    steps: int,
    rate: float,
    *,
    decay: float = 0.05,
    muon: bool = False,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> Iterator[float]:
    """Train the net in place and yield each step's loss, resuming from the checkpoint if it exists.

    The learning rate rises to `rate`, then falls linearly to zero. With `muon`, that optimiser
    takes the inner layers, which it fits in fewer steps than AdamW.
    """
    net.to(memory_format=torch.channels_last).train()
    weights = [weight for weight in net.parameters() if weight.ndim > 1]
    inner = {weight for weight in weights if muon and min(weight.shape[:2]) >= 16}
    groups = [
        {"params": [weight for weight in weights if weight not in inner], "weight_decay": decay},
        {"params": [bias for bias in net.parameters() if bias.ndim <= 1], "weight_decay": 0},
    ]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, fused=True)]
    if muon:
        precision = torch.bfloat16 if _has_bfloat16() else torch.float32
        optimisers.append(Muon([each for each in weights if each in inner], decay, precision))
    parts: list[nn.Module | torch.optim.Optimizer] = [net, *optimisers]
    first = 0
    if checkpoint and checkpoint.exists():
        first, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    for step in range(first, steps):
        done = (step + 0.5) / steps
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(rng.integers(2**31))
        net.zero_grad()
        value = loss(rng, done)
        value.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(net.parameters(), 5, error_if_nonfinite=True, foreach=True)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            optimiser.step()
        if checkpoint and ((step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == steps):
            partial = checkpoint.with_suffix(".partial")
            torch.save([step + 1, *(part.state_dict() for part in parts)], partial)
            partial.replace(checkpoint)
        yield value.item()
    net.eval()


def _has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
