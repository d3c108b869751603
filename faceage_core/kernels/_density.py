"""Climbing the likelihood of gaze mappings, for `gaze.likelihood`. See `src/density.pyx`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from faceage_core._base import dispatch
from faceage_core._base.threads import run

Array = NDArray[np.float64]

BACKGROUND, BACKGROUND_WIDTH = 0.1, 1.4
_STRIDE = 1.6
_WIDEST_VECTOR = 16


class Densities:
    """Several viewers' trials, packed for the kernel.

    Parameters
    ----------
    points, templates : for each viewer, (n, 3) of x, y and weight, trial after trial
    sizes : for each viewer, (trials, 2) numbers of points and of templates
    least_widths : (viewers, 2)
    """

    def __init__(
        self,
        points: Sequence[Array],
        templates: Sequence[Array],
        sizes: Sequence[NDArray[np.intp]],
        least_widths: Array,
        affine: bool,
        workers: int | None,
    ) -> None:
        self._affine, self._workers = affine, workers
        room = np.zeros((_WIDEST_VECTOR, 3))
        counts = np.concatenate(sizes)
        firsts = counts.cumsum(axis=0) - counts
        self._arguments = (
            np.concatenate([*points, room]).T.astype(np.float32, order="C"),
            np.concatenate(templates, dtype=np.float32),
            np.stack([firsts, counts], axis=2).reshape(-1, 4).astype(np.intp),
            np.cumsum([0, *map(len, sizes)], dtype=np.intp),
            np.ascontiguousarray(least_widths, float),
        )
        self._nanoseconds = float((counts[:, 0] // 16 + 1) @ (counts[:, 1] + 50)) * 2

    def climb(self, rows: Array, widths: Array, rounds: int) -> tuple[Array, Array, Array]:
        """From (viewers, starts, 2, 3) mappings and widths, to better ones and their scores."""
        viewers, starts = len(self._arguments[-1]), rows.shape[1]
        states = np.empty((viewers, starts, 9))
        states[..., :6], states[..., 6:8] = rows.reshape(-1, starts, 6), widths
        options = (rounds, self._affine, BACKGROUND, BACKGROUND_WIDTH, _STRIDE)
        cost = self._nanoseconds * starts * (rounds + 1)
        run(
            dispatch.density.climb,
            (*self._arguments, options, states),
            viewers * starts,
            cost,
            self._workers,
        )
        return states[..., :6].reshape(viewers, starts, 2, 3), states[..., 6:8], states[..., 8]
