"""Other people's gaze on each stimulus, ready for any number of viewers."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from faceage_core.gaze.trials import Array, Indices, Trial, grid_cells, independence, usable
from faceage_core.io.gaze_tables import group_rows

Sights = Mapping[str, Mapping[str, Array]]  # subject -> stimulus -> points

_CROWD = 2000  # points on a stimulus; more are summed up once, not anew for each viewer
_FINE_CELLS, _COARSENESS = 600, 4  # the emptier cells are merged into wider ones

# For two groups of subjects to count as disagreeing.
_LEAST_SHARE = 0.15  # of the subjects, in the smaller
_LEAST_GAP = 0.3  # between them, in the gaze's spread
_STANDARD_ERRORS = 5
_HABITS = 0.1  # how far a subject's gaze differs from others' however long they look


class _Few:
    """The points on one stimulus."""

    def __init__(self, points: Array, owners: Indices) -> None:
        self._points, self._owners = points, owners

    def trial(self, signal: Array, owner: int) -> Trial:
        return Trial(signal, self._points.compress(self._owners != owner, axis=0))


class _Crowd:
    """The points on one stimulus as sums over cells, from which a viewer's own are taken away."""

    def __init__(self, points: Array, owners: Indices) -> None:
        shares = np.full(len(points), 1 / len(points))
        fine, coarse = grid_cells(points, shares), grid_cells(points, shares, _COARSENESS)
        fullest = np.bincount(fine).argsort(kind="stable")[-_FINE_CELLS:]
        cells = np.where(np.isin(fine, fullest), fine, -1 - coarse)
        numbers, self._cells = np.unique(cells, return_inverse=True)
        self._points, self._cell_count = points, len(numbers)
        self._rows = group_rows(owners.tolist())
        self._counts, self._sums = self._totals(np.arange(len(points)))

    def trial(self, signal: Array, owner: int) -> Trial:
        own_counts, own_sums = self._totals(self._rows.get(owner, np.empty(0, np.intp)))
        counts, sums = self._counts - own_counts, self._sums - own_sums
        filled = counts > 0
        return Trial(signal, sums[filled] / counts[filled, None], counts[filled])

    def _totals(self, rows: Indices) -> tuple[Array, Array]:
        cells = self._cells[rows]
        sums = [np.bincount(cells, axis, self._cell_count) for axis in self._points[rows].T]
        return np.bincount(cells, minlength=self._cell_count).astype(float), np.column_stack(sums)


class Templates:
    """Everyone's points on each stimulus.

    Parameters
    ----------
    sights : mapping
        From subject to stimulus to (n, 2) points, as `sights_of` returns.
    """

    def __init__(self, sights: Sights) -> None:
        self._subjects = list(sights)
        self._numbers = {subject: number for number, subject in enumerate(sights)}
        by_stimulus: dict[str, dict[int, Array]] = defaultdict(dict)
        for number, own in enumerate(sights.values()):
            for stimulus, points in own.items():
                by_stimulus[stimulus][number] = points

        self._looks: dict[str, tuple[Array, Indices]] = {}
        self._stimuli: dict[str, _Few | _Crowd] = {}
        for stimulus, by_subject in by_stimulus.items():
            points = np.concatenate(list(by_subject.values()))
            owners = np.repeat(list(by_subject), [len(own) for own in by_subject.values()])
            is_usable = usable(points)
            points, owners = self._looks[stimulus] = points[is_usable], owners[is_usable]
            self._stimuli[stimulus] = (_Crowd if len(points) > _CROWD else _Few)(points, owners)

    def __contains__(self, stimulus: str) -> bool:
        return stimulus in self._stimuli

    def trial(self, signal: Array, stimulus: str, subject: str) -> Trial:
        """Pair a viewer's signal with where everyone else looked.

        Parameters
        ----------
        signal : ndarray, shape (n, 2)
        stimulus, subject : str

        Returns
        -------
        Trial
            It has no templates if nobody else saw the stimulus.
        """
        if stimulus not in self._stimuli:
            return Trial(signal, np.empty((0, 2)))
        return self._stimuli[stimulus].trial(signal, self._numbers.get(subject, -1))

    def check_agreement(self) -> None:
        """Refuse subjects who fall into groups that saw the same stimuli in other coordinates."""
        styles = _styles(list(self._looks.values()))
        for measure in styles.measures.T:
            if groups := _two_groups(measure, styles.fixations):
                first, second = (
                    f"{len(group):,} like {self._subjects[styles.subjects[group.min()]]!r}"
                    for group in groups
                )
                raise ValueError(
                    f"the templates' subjects fall into two groups ({first} and {second}) that"
                    " place the same stimuli differently, as on screens of different sizes; bring"
                    " them into the same pixels, or give only one group"
                )


class _Styles(NamedTuple):
    """How each subject's gaze differs from everyone's on the same stimuli."""

    subjects: Indices
    measures: Array  # (subjects, 3): the offset in x and in y, and the logarithm of the spread
    fixations: Array


def _styles(looks: list[tuple[Array, Indices]]) -> _Styles:
    shared = [(points, owners) for points, owners in looks if len(owners) and np.ptp(owners)]
    if not shared:
        return _Styles(np.empty(0, np.intp), np.empty((0, 3)), np.empty(0))
    # Each subject's look is described by its centre, and by its scatter around that.
    offsets, scatters, owners = [], [], []
    for points, own in shared:
        _, looker, sizes = np.unique(own, return_inverse=True, return_counts=True)
        centres = np.column_stack([np.bincount(looker, axis) / sizes for axis in points.T])
        scatter = points - centres[looker]
        if spread := np.sqrt(np.square(scatter).mean()):
            offsets.append((points - points.mean(axis=0)) / spread)
            scatters.append(scatter / spread)
            owners.append(own)
    if not owners:
        return _styles([])
    all_offsets, all_scatters = np.concatenate(offsets), np.concatenate(scatters)

    subjects, measures, fixations = [], [], []
    for subject, rows in group_rows(np.concatenate(owners).tolist()).items():
        if spread := np.sqrt(np.square(all_scatters[rows]).mean()):
            subjects.append(subject)
            measures.append([*all_offsets[rows].mean(axis=0), np.log(spread)])
            fixations.append(len(rows) * independence(all_scatters[rows] / spread))
    return _Styles(np.array(subjects), np.array(measures), np.array(fixations))


def _two_groups(values: Array, fixations: Array) -> tuple[Indices, Indices] | None:
    """Return the subjects on either side of a gap in their values that chance does not explain."""
    order = values.argsort()
    variances = (_HABITS**2 + 2 / fixations)[order]
    for cut in np.flatnonzero(np.diff(values[order]) > _LEAST_GAP) + 1:
        low, high = order[:cut], order[cut:]
        distance = values[high].mean() - values[low].mean()
        error = np.sqrt(variances[:cut].mean() / len(low) + variances[cut:].mean() / len(high))
        is_large = min(len(low), len(high)) >= _LEAST_SHARE * len(order)
        if is_large and distance > _STANDARD_ERRORS * error:
            return low, high
    return None
