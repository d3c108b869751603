"""What the saved models of formats 3 and 4 answer on."""

import numpy as np

from faceage_core.dynamics import Expression, Phases


def samples_for(name, portrait):
    faces = portrait[:96, :84].reshape(9, 32, 28)
    if name in ("v3-pose", "v3-trait", "v3-pixels", "v4-trait"):
        wide = np.pad(portrait, 30, "reflect")
        return np.array([np.dstack([wide[9 * at :, 8 * at :][:112, :112]] * 3) for at in range(6)])
    if name == "v3-dynamics":
        times, phases = np.arange(30) / 30, Phases(range(10), range(10, 20), range(20, 30))
        curves = (
            1 + np.sin(np.multiply.outer(np.arange(at, at + 14), times)).reshape(7, 2, -1) / 9
            for at in range(4)
        )
        return [
            Expression(times, times, phases, each, each[:3], face)
            for each, face in zip(curves, faces, strict=False)
        ]
    return faces
