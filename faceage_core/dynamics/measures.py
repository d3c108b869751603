"""The 35 measures of a signal in each phase: table 4.1 of the thesis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from faceage_core.dynamics.face_model import PATCHES
from faceage_core.dynamics.phases import Phases
from faceage_core.dynamics.signals import DISPLACEMENTS

SIGNALS = {"deformation": PATCHES, "displacement": DISPLACEMENTS}

_FREQUENCIES = 10


def _each_way(name: str) -> tuple[str, str]:
    return f"{name}_rising", f"{name}_falling"


MEASURES = (
    *(f"dct_{index + 1}" for index in range(_FREQUENCIES)),
    *(*_each_way("duration"), "duration", *_each_way("duration_ratio")),
    *("max_amplitude", "mean_amplitude", *_each_way("mean_amplitude"), "std_amplitude"),
    *(*_each_way("total_amplitude"), "net_amplitude", *_each_way("amplitude_ratio")),
    *(*_each_way("max_speed"), *_each_way("mean_speed")),
    *(*_each_way("max_acceleration"), *_each_way("mean_acceleration")),
    *("net_amplitude_duration_ratio", "left_right_difference"),
)


def feature_names(kind: str = "deformation") -> list[str]:
    """Return names such as "onset.cheek.max_speed_rising": 735, or 315 for "displacement"."""
    return [
        f"{phase}.{signal}.{measure}"
        for phase in Phases._fields
        for signal in SIGNALS[kind]
        for measure in MEASURES
    ]


def measure(signals: NDArray[Any], phases: Phases, rate: float) -> NDArray[np.float64]:
    """From (signals, left and right, frames) to (phases, signals, measures).

    What an empty phase or segment cannot give is zero.
    """
    amplitudes = signals.mean(axis=1)
    speeds = np.gradient(amplitudes, axis=1) * rate
    curves = (amplitudes, speeds, np.gradient(speeds, axis=1) * rate, signals[:, 0] - signals[:, 1])
    measures = np.zeros((len(phases), len(signals), len(MEASURES)))
    for own, frames in zip(measures, phases, strict=True):
        if frames:
            own[:] = _measures(*(curve[:, frames] for curve in curves), rate=rate)
    return measures


def _measures(*curves: NDArray[Any], rate: float) -> NDArray[np.float64]:
    amplitudes, speeds, accelerations, differences = curves
    length = amplitudes.shape[1]
    frames, totals, _, means = _by_direction(amplitudes, speeds)
    net, frequencies = totals[0] - totals[1], dct(amplitudes, norm="ortho")[:, :_FREQUENCIES]
    columns = [
        *np.pad(frequencies.T, [(0, _FREQUENCIES - frequencies.shape[1]), (0, 0)]),
        *(*frames / rate, np.full(len(net), length / rate), *frames / length),
        *(amplitudes.max(axis=1), amplitudes.mean(axis=1), *means, amplitudes.std(axis=1)),
        *(*totals, net, *totals / totals.sum(axis=0).clip(1e-300)),
        *np.vstack(_by_direction(speeds, speeds)[2:]),
        *np.vstack(_by_direction(accelerations, accelerations)[2:]),
        *(net * rate / length, abs(differences.sum(axis=1)) / length),
    ]
    return np.column_stack(columns)


def _by_direction(values: NDArray[Any], slopes: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Return the magnitudes' count, sum, maximum and mean, each (rising and falling, signals)."""
    members = np.stack([slopes > 1e-9, slopes < -1e-9])
    counts, sizes = members.sum(axis=2), abs(values) * members
    return counts, sizes.sum(axis=2), sizes.max(axis=2), sizes.sum(axis=2) / counts.clip(1)
