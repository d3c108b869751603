"""Marginals of a chain of discrete states."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, indices
from faceage_core.kernels._calls import Refused, execute


def chain_marginals(
    evidence: ArrayLike,
    transitions: ArrayLike,
    links: ArrayLike | None = None,
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Return each frame's chance of each state, given all frames (Demirkus et al. 2012, eq. 1-3).

    A path's weight is the product of its states' evidence and its steps' transitions. Neither
    needs to add up to one. For a frame that shows nothing, give every state the same evidence.

    Parameters
    ----------
    evidence : (frames, states), or (..., frames, states) for a batch of chains
    transitions : (states, states), from the row's state to the column's; or (kinds, states, states)
    links : (frames - 1,), each step's kind of transition; by default the only one, or each in turn
    out, workers : an array for the result, and threads for a batch; by default as many as help

    Returns
    -------
    The shape of `evidence`.
    """
    seen = finite_array("evidence", evidence, np.float64)
    steps = finite_array("transitions", transitions, np.float64)
    if seen.ndim < 2 or steps.ndim not in (2, 3) or steps.shape[-2:] != 2 * seen.shape[-1:]:
        raise ValueError(
            "evidence must be (..., frames, states) and transitions (..., states, states), not"
            f" {seen.shape} and {steps.shape}"
        )
    *batch, frames, states = seen.shape
    count, kinds = max(frames - 1, 0), math.prod(steps.shape[:-2])
    if links is None:
        order = np.zeros(count, np.int32) if kinds == 1 else np.arange(kinds, dtype=np.int32)
    else:
        order = indices("links", links, 0, kinds - 1)
    if order.shape != (count,):
        raise ValueError(f"{frames} frames need {count} links or transitions, not {order.size}")
    work = (seen.shape, np.float64, math.prod(batch), seen.size * (states / 16 + 2), 1, False)
    try:
        return execute(dispatch.chain.marginals, seen, (steps, order), work, out, workers)
    except Refused as refusal:
        (status,) = refusal.args
        raise ValueError(
            f"every path through frame {status - 2} has a weight of zero"
            if status > 1
            else "evidence and transitions must not be negative; they are not logarithms"
        ) from None
