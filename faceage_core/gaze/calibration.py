"""The result of calibrating a whole gaze table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from faceage_core.gaze.mapping import GazeMapping, Status
from faceage_core.gaze.sessions import Session
from faceage_core.io.gaze_tables import Gaze, write_gaze
from faceage_core.io.outputs import AnyPath

_NAMES_SHOWN = 8


class Calibration(Mapping[str, GazeMapping]):
    """A `GazeMapping` under each subject's name, and what they make of the table's rows.

    A subject with several mappings has names like "ann, session 2" or "ann, part 2".

    Parameters
    ----------
    viewers : Gaze
    fits : sequence of (Session, GazeMapping)
        The sessions cover all the rows.
    stimuli_pooled : bool
        Whether all stimuli counted as one.

    Attributes
    ----------
    points : ndarray, shape (rows, 2)
        Calibrated, or NaN.
    uncertainty : ndarray, shape (rows,)
        See `GazeMapping.uncertainty`.
    statuses : list of Status
        Of each row.
    names : list of str
        Of each row's mapping.
    """

    def __init__(
        self,
        viewers: Gaze,
        fits: Sequence[tuple[Session, GazeMapping]],
        stimuli_pooled: bool = False,
    ) -> None:
        self.viewers, self.stimuli_pooled = viewers, stimuli_pooled
        self._mappings = {session.name: _marked(mapping, session) for session, mapping in fits}
        self.points = np.empty(viewers.points.shape)
        self.uncertainty = np.empty(len(viewers.points))
        owners = np.empty(len(viewers.points), np.intp)
        for number, (session, mapping) in enumerate(fits):
            signal = viewers.points[session.rows]
            self.points[session.rows] = mapping(signal)
            self.uncertainty[session.rows] = mapping.uncertainty(signal)
            owners[session.rows] = number
        names = [session.name for session, _ in fits]
        self.names = [names[number] for number in owners.tolist()]
        self.statuses = [self._mappings[name].status for name in self.names]

    def __getitem__(self, name: str) -> GazeMapping:
        return self._mappings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._mappings)

    def __len__(self) -> int:
        return len(self._mappings)

    def write(self, path: AnyPath) -> None:
        """Write the viewers' rows as CSV, with `x`, `y`, `uncertainty` and `calibration` added.

        Parameters
        ----------
        path : path-like
            If a subject has several mappings, the file also gets each row's `mapping`.
        """
        results: dict[str, Sequence[object]] = {
            "x": self.points[:, 0].tolist(),
            "y": self.points[:, 1].tolist(),
            "uncertainty": self.uncertainty.tolist(),
            "calibration": self.statuses,
        }
        if len(self) > len(set(self.viewers.subjects)):
            results["mapping"] = self.names
        write_gaze(path, self.viewers, results)

    def notes(self) -> list[str]:
        """Explain all that is not plainly `ok`.

        Returns
        -------
        list of str
            Sentences on how the table was read, and on each status with whom it concerns.
        """
        notes = []
        if self.stimuli_pooled:
            notes.append("No column names the stimuli, so all count as one; see --stimulus-column.")
        if codes := [f"({x:g}, {y:g})".replace("nan", "any") for x, y in self.viewers.lost_codes]:
            notes.append(f"Samples at {_first_of(sorted(codes))} count as lost, and stay blank.")
        by_status = defaultdict(list)
        for name, mapping in self.items():
            if mapping.status is not Status.OK:
                by_status[mapping.status].append(name)
        for status, names in by_status.items():
            notes.append(f"{status}: {len(names):,} ({_first_of(names)}). {status.advice}")
        return notes


def _marked(mapping: GazeMapping, session: Session) -> GazeMapping:
    """Where one part ends is an estimate, so even a good fit to it is not plainly `ok`."""
    return mapping.doubted(Status.SPLIT) if session.is_part else mapping


def _first_of(names: list[str]) -> str:
    shown = names[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
    return "; ".join(shown)
