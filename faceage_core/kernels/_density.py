"""Climbing the likelihood of gaze mappings. See `src/density.pyx`."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faceage_core._base import dispatch
from faceage_core._base.checks import finite_array, indices, real_array, whole_number
from faceage_core._base.threads import run
from faceage_core.kernels._vectors import WIDEST_VECTOR

BACKGROUND = 0.1  # its share of a density
BACKGROUND_WIDTH = 1.4
_STRIDE = 1.6  # of each round's change, in EM steps

# As `State` in src/density.pyx.
_STATE = np.dtype([("rows", float, (2, 3)), ("widths", float, 2), ("score", float)])


class Climb(NamedTuple):
    """Where `Densities.climb` ends.

    Attributes
    ----------
    rows : ndarray of shape (viewers, starts, 2, 3)
        The mappings: a row for each axis, applied to (x, y, 1).
    widths : ndarray of shape (viewers, starts, 2)
        Of the templates' bumps, along each axis.
    scores : ndarray of shape (viewers, starts)
        The log-likelihoods.
    """

    rows: NDArray[np.float64]
    widths: NDArray[np.float64]
    scores: NDArray[np.float64]


class _Trials(NamedTuple):
    """Columns in the order of `Trial` in src/density.pyx."""

    first_point: NDArray[Any]
    points: NDArray[Any]
    first_template: NDArray[Any]
    templates: NDArray[Any]


class _Settings(NamedTuple):
    rounds: int
    affine: bool
    background: float = BACKGROUND
    background_width: float = BACKGROUND_WIDTH
    stride: float = _STRIDE


class Densities:
    """Several viewers' gaze points, and for each trial a density of where other people looked.

    A density is a broad background plus a bump on each template: a Student t with four degrees of
    freedom. Points and templates come as standard scores.

    Parameters
    ----------
    points, templates : sequence of array_like of shape (n, 3)
        For each viewer, rows of x, y and weight, trial after trial. The weights of a trial's
        templates add up to one.
    sizes : sequence of array_like of int, shape (trials, 2)
        For each viewer, each trial's numbers of points and of templates.
    least_widths : array_like of shape (viewers, 2)
        How narrow the bumps may become along each axis.
    affine : bool
        Whether a mapping may also turn and shear, or only scale and shift each axis.
    workers : int, optional
        Threads; by default as many as help.

    Examples
    --------
    >>> import numpy as np
    >>> from faceage_core import kernels
    >>> templates = np.array([[-1, -1, 0.25], [-1, 1, 0.25], [1, -1, 0.25], [1, 1, 0.25]])
    >>> points = templates * [0.8, 0.8, 4]  # they fall short of the templates
    >>> densities = kernels.Densities([points], [templates], [[[4, 4]]], [[0.1, 0.1]])
    >>> end = densities.climb(np.eye(2, 3)[None, None], widths=[0.3, 0.3], rounds=30)
    >>> end.rows[0, 0].diagonal().round(2).tolist()
    [1.25, 1.25]
    """

    def __init__(
        self,
        points: Sequence[ArrayLike],
        templates: Sequence[ArrayLike],
        sizes: Sequence[ArrayLike],
        least_widths: ArrayLike,
        affine: bool = False,
        workers: int | None = None,
    ) -> None:
        self._affine, self._workers = bool(affine), workers
        self._least_widths = finite_array("least_widths", least_widths, np.float64)
        viewers = len(self._least_widths)
        if self._least_widths.shape != (viewers, 2) or not viewers:
            raise ValueError(f"least_widths must be (viewers, 2), not {self._least_widths.shape}")
        if not len(points) == len(templates) == len(sizes) == viewers:
            raise ValueError(f"points, templates and sizes must each have {viewers} viewers")

        all_points, point_edges = _joined("points", points, columns=3)
        all_templates, template_edges = _joined("templates", templates, columns=3)
        all_sizes, self._first_trials = _joined("sizes", sizes, columns=2)
        point_counts, template_counts = indices("sizes", all_sizes, 0, 2**31 - 1).T
        first_points, first_templates = _edges(point_counts), _edges(template_counts)
        if (first_points[self._first_trials] != point_edges).any() or (
            first_templates[self._first_trials] != template_edges
        ).any():
            raise ValueError("each viewer's sizes must add up to their points and templates")

        trials = _Trials(
            first_point=first_points[:-1],
            points=point_counts,
            first_template=first_templates[:-1],
            templates=template_counts,
        )
        self._trials = np.stack(trials, axis=1, dtype=np.intp)
        self._templates = finite_array("templates", all_templates, np.float32)
        # Planes of x, y and weight. The kernel reads whole vectors, also after the last point.
        self._points = np.zeros((3, len(all_points) + WIDEST_VECTOR), np.float32)
        self._points[:, : len(all_points)] = finite_array("points", all_points, np.float32).T
        self._round_cost = 2 * float((point_counts // WIDEST_VECTOR + 1) @ (template_counts + 50.0))

    def climb(self, rows: ArrayLike, widths: ArrayLike, rounds: int) -> Climb:
        """Make the points likelier by EM, from several starts for each viewer.

        The likelihood has the mapping's Jacobian, so the points gain nothing by collapsing.

        Parameters
        ----------
        rows : array_like of shape (viewers, starts, 2, 3)
            The first mappings. An axis of 1 in place of the viewers serves them all.
        widths : array_like
            The first widths of the bumps; it broadcasts to (viewers, starts, 2).
        rounds : int
            With 0, the mappings are only scored.

        Returns
        -------
        Climb
        """
        rows, viewers = real_array("rows", rows), len(self._least_widths)
        if rows.shape[2:] != (2, 3) or len(rows) not in (1, viewers):
            raise ValueError(f"rows must have shape ({viewers}, starts, 2, 3), not {rows.shape}")
        rounds, starts = whole_number("rounds", rounds, 0, 100_000), rows.shape[1]
        states = np.empty((viewers, starts), _STATE)
        states["rows"], states["widths"] = rows, widths
        climb = partial(
            dispatch.density.climb,
            points=self._points,
            templates=self._templates,
            trials=self._trials,
            first_trials=self._first_trials,
            least_widths=self._least_widths,
            settings=_Settings(rounds, self._affine),
            states=states[..., None].view(np.float64),
        )
        run(climb, (), states.size, self._round_cost * starts * (rounds + 1), self._workers)
        return Climb(states["rows"], states["widths"], states["score"])


def _edges(counts: ArrayLike) -> NDArray[np.intp]:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.intp)])


def _joined(
    name: str, tables: Sequence[ArrayLike], columns: int
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return all viewers' rows in one array, and the edges between viewers."""
    arrays = [real_array(name, table) for table in tables]
    for viewer, array in enumerate(arrays):
        if array.shape[1:] != (columns,) or not len(array):
            raise ValueError(
                f"{name}[{viewer}] must have shape (n, {columns}) and some rows, not {array.shape}"
            )
    return np.concatenate(arrays), _edges([len(array) for array in arrays])
