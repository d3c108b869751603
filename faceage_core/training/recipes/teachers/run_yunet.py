"""Model-label boxes with YuNet. Runs in an environment of its own: `run_yunet.py JOBS OUT`.

A job is [path, longest side, border]. A row of the result is the job's number, the score, the box
and five points.
"""

import json
import sys
from pathlib import Path

import numpy as np
import yuface
from PIL import Image, ImageOps

rows = []
for number, (path, side, border) in enumerate(json.loads(Path(sys.argv[1]).read_text())):
    with Image.open(path) as photo:
        small = ImageOps.contain(photo.convert("RGB"), (side, side), Image.Resampling.BILINEAR)
    pixels = np.pad(np.asarray(small)[..., ::-1], [(border, border)] * 2 + [(0, 0)], "constant")
    for score, box, points in zip(*yuface.detect(np.ascontiguousarray(pixels), 0.2), strict=True):
        pairs = np.concatenate([box, points]).astype(np.int16).reshape(-1, 2) + 0.5  # truncated
        pairs[[0, 2, 3, 4, 5, 6]] -= border
        rows.append([number, score / 100, *(pairs * photo.size / small.size).ravel()])
np.save(sys.argv[2], np.array(rows, np.float32))
