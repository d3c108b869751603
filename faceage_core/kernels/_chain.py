"""Marginals of a chain of discrete states."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core.kernels import _dispatch
from faceage_core.kernels._checks import finite_array, indices
from faceage_core.kernels._threads import run


def chain_marginals(
    evidence: ArrayLike,
    transitions: ArrayLike,
    links: ArrayLike | None = None,
    *,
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
    workers : threads for a batch; by default as many as help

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
    out = np.empty_like(seen)
    if not out.size:
        return out
    *_, frames, states = seen.shape
    steps = steps.reshape(-1, states, states)
    if links is None:
        links = np.zeros(frames - 1, int) if len(steps) == 1 else np.arange(len(steps))
    kinds = indices("links", links, 0, len(steps) - 1)
    if kinds.shape != (frames - 1,):
        raise ValueError(
            f"{frames} frames need {frames - 1} links or transitions, not {kinds.size}"
        )
    leasts = steps.min(axis=(1, 2))
    if seen.min() < 0 or leasts.min(initial=0) < 0:
        raise ValueError("evidence and transitions must not be negative; they are not logarithms")

    chains = seen.reshape(-1, frames, states)
    arguments = (chains, steps, leasts, kinds if frames > 1 else np.zeros(1, np.int32))
    cost = seen.size * (states / 16 + 2)
    failures = run(
        _dispatch.chain.marginals,
        (*arguments, out.reshape(chains.shape)),
        len(chains),
        cost,
        workers,
    )
    if max(failures) >= 0:
        raise ValueError(f"every path through frame {max(failures)} has a weight of zero")
    return out
