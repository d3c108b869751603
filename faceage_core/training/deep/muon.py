"""The Muon optimiser (Jordan et al. 2024), scaled to share AdamW's rate (Liu et al. 2025).

PyTorch's own always computes in bfloat16, which takes seconds a step on a CPU that lacks it.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ADAMW_RMS = 0.2  # of its steps, in learning rates
_ITERATIONS, _COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], decay: float, precision: torch.dtype) -> None:
        by_shape = defaultdict(list)  # weights of one shape are worked on together
        for weight in weights:
            by_shape[weight.shape].append(weight)
        super().__init__([{"params": own} for own in by_shape.values()], {"lr": 0})
        self._decay, self._precision = decay, precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([each.grad.flatten(1) for each in weights])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            steps = _orthogonalised(gradients.lerp(momentum, _MOMENTUM).to(self._precision))
            steps = steps.float() * (_ADAMW_RMS * max(steps.shape[1:]) ** 0.5)
            for weight, step in zip(weights, steps, strict=True):
                weight.mul_(1 - rate * self._decay).sub_(step.view(weight.shape), alpha=rate)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Bring each matrix's singular values near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT.contiguous()
    linear, cubic, quintic = _COEFFICIENTS
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clip(1e-7)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        higher = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, higher, matrices, beta=linear)
    return matrices
