"""Marginals of a chain of discrete states."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, indices
from faceage_core.kernels._calls import Refused, check_apart, execute

# The kernel's statuses. Those from the second on count the frame that no path reaches.
_NEGATIVE, _FIRST_FRAME = 1, 2


class _Settings(NamedTuple):
    transitions: NDArray[np.float64]
    kinds: int
    states: int
    links: NDArray[np.int32] | None  # None if every step is of the first kind


def chain_marginals(
    evidence: ArrayLike,
    transitions: ArrayLike,
    links: ArrayLike | None = None,
    *,
    out: NDArray[np.float64] | None = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Return each frame's chance of each state, given all frames.

    A path's weight is the product of its states' evidence and its steps' transitions. Neither
    needs to add up to one. For a frame that shows nothing, give every state the same evidence.

    Parameters
    ----------
    evidence : array_like of shape (..., frames, states)
        Leading axes are a batch of chains.
    transitions : array_like of shape (states, states) or (kinds, states, states)
        From the row's state to the column's.
    links : array_like of int, shape (frames - 1,), optional
        Each step's kind of transition; by default the only one, or each in turn.
    out : ndarray, optional
        An array for the result.
    workers : int, optional
        Threads for a batch; by default as many as help.

    Returns
    -------
    ndarray of float64, shape (..., frames, states)

    References
    ----------
    .. [1] M. Demirkus, D. Precup, J. J. Clark and T. Arbel, "Soft biometric trait classification
       from real-world face videos conditioned on head pose estimation", 2012, equations 1 to 3.

    Examples
    --------
    >>> from faceage_core import kernels
    >>> evidence = [[1, 0], [1, 1]]  # the second frame shows nothing
    >>> kernels.chain_marginals(evidence, transitions=[[3, 1], [1, 3]]).round(2).tolist()
    [[1.0, 0.0], [0.75, 0.25]]
    """
    evidence = finite_array("evidence", evidence, np.float64)
    transitions = finite_array("transitions", transitions, np.float64)
    states = evidence.shape[-1]
    if evidence.ndim < 2 or transitions.ndim > 3 or transitions.shape[-2:] != (states, states):
        raise ValueError(
            "evidence must be (..., frames, states) and transitions (..., states, states), not"
            f" {evidence.shape} and {transitions.shape}"
        )
    if out is not None:
        check_apart(out, transitions)
    kinds = len(transitions) if transitions.ndim == 3 else 1
    frames = evidence.shape[-2]
    try:
        return execute(
            dispatch.chain.marginals,
            evidence,
            _Settings(transitions, kinds, states, _checked_links(links, kinds, frames)),
            dtype=np.float64,
            nanoseconds=evidence.size * (states / 16 + 2),
            out=out,
            workers=workers,
        )
    except Refused as refusal:
        if refusal.status == _NEGATIVE:
            cause = "evidence and transitions must not be negative; they are not logarithms"
        else:
            cause = f"every path through frame {refusal.status - _FIRST_FRAME} has a weight of zero"
        raise ValueError(cause) from None


def _checked_links(links: ArrayLike | None, kinds: int, frames: int) -> NDArray[np.int32] | None:
    if links is not None:
        links = indices("links", links, 0, kinds - 1)
    elif kinds == 1:
        return None
    else:
        links = np.arange(kinds, dtype=np.int32)
    steps = max(frames - 1, 0)
    if links.shape != (steps,):
        raise ValueError(f"{frames} frames need {steps} links or transitions, not {links.size}")
    return links
