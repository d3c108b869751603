"""The eye net's layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceage_core.faces.eye_net import HALF_SHAPE
from faceage_core.training.deep.layers import Conv, Residual
from faceage_core.training.deep.loop import fast_precision

_FEATURES, _HIDDEN = 64, 64
_LEAST_VARIANCE = 4.0  # of the grey levels; a flatter picture is not stretched further
# For each column of `faces.eye_net.OUTPUT`: its usual value, its scale, and its sign in a mirror.
_USUAL, _SCALES, _MIRRORED = (0, 0, -3.3, 0), (0.2, 0.2, 1, 1), (-1, 1, 1, 1)


class GazeNet(nn.Module):
    """From `mirrored_halves` to the rows of `faces.eye_net.OUTPUT`.

    One set of layers reads each half. The head sees a pair in both orders, so a mirrored strip
    gives exactly the mirrored direction.
    """

    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            Conv(1, 16, 5, stride=2),
            Conv(16, 32, 3, stride=2),
            Residual(Conv(32, 32, 3)),
            Conv(32, 64, 3, stride=2),
            Residual(Conv(64, 64, 3)),
            Conv(64, 64, 3, stride=2),
            nn.Flatten(),
            nn.Linear(64 * 3 * 5, _FEATURES),
            nn.ReLU(),
        )
        self.hidden = nn.Linear(2 * _FEATURES, _HIDDEN)
        self.last = nn.Linear(_HIDDEN, len(_USUAL))

    def forward(self, halves: Tensor) -> Tensor:
        halves = functional.layer_norm(halves, HALF_SHAPE, eps=_LEAST_VARIANCE)
        with fast_precision(self.training):
            eyes = self.eye(halves.reshape(-1, 1, *HALF_SHAPE))
        pairs = eyes.float().reshape(-1, 2 * _FEATURES)

        # The second order is made of the weights, not the inputs, so it is a constant once trained.
        swapped = self.hidden.weight.roll(_FEATURES, dims=1)
        weights, biases = torch.cat([self.hidden.weight, swapped]), self.hidden.bias.repeat(2)
        both_orders = functional.linear(pairs, weights, biases).relu()

        scales, signs = torch.tensor(_SCALES), torch.tensor(_MIRRORED)
        own = self.last.weight * scales[:, None] / 2
        weights = torch.cat([own, own * signs[:, None]], dim=1)
        biases = self.last.bias * scales * (signs > 0) + torch.tensor(_USUAL)
        return functional.linear(both_orders, weights, biases)
