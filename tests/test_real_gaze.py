import csv
from collections import defaultdict

import numpy as np

from faceage_core import kernels

PIXELS_A_DEGREE = 24


def test_k_closest_recovers_distorted_fixations(data):
    stimuli = defaultdict(lambda: defaultdict(list))
    with open(data / "osie" / "fixations.csv", newline="") as file:
        for row in csv.DictReader(file):
            stimuli[row["stimulus"]][row["subject"]].append((float(row["x"]), float(row["y"])))
    truths, templates = [], []
    for name in sorted(stimuli)[100:]:  # the learning rate was chosen on the first hundred
        for viewer, own in stimuli[name].items():
            if len(own) >= 10:
                truths.append(np.array(own))
                templates.append(np.vstack([v for k, v in stimuli[name].items() if k != viewer]))
    rng = np.random.default_rng(0)
    distorted = [own * rng.uniform(0.5, 2, 2) + rng.normal(0, 200, 2) for own in truths]

    def degrees(epochs):
        fit = kernels.k_closest_fit(distorted, templates, epochs=epochs)
        trials = zip(distorted, fit.scale, fit.shift, truths, strict=True)
        errors = [np.hypot(*(own * scale + shift - truth).T) for own, scale, shift, truth in trials]
        return np.mean([trial.mean() for trial in errors]) / PIXELS_A_DEGREE

    print(f"{len(truths)} trials: {degrees(0):.2f} degrees at the start, {degrees(50):.2f} fitted")
    assert degrees(50) < 1.9 < degrees(0)
