"""Model-label meshes with MediaPipe. Runs in an environment of its own, like `run_yunet.py`.

A job is [path, x, y, side] of a square around a face. The result holds 478 points in 3-D for
each job, in the photo's pixels, or NaN where MediaPipe finds no face.
"""

import json
import sys
from pathlib import Path

import cv2
import mediapipe
import numpy as np

SIDE = 256

jobs = json.loads(Path(sys.argv[1]).read_text())
meshes = np.full((len(jobs), 478, 3), np.nan, np.float32)
teacher = mediapipe.solutions.face_mesh.FaceMesh(
    static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.2
)
for mesh, (path, x, y, side) in zip(meshes, jobs, strict=True):
    photo = cv2.imread(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    assert photo is not None, path
    step = side / SIDE
    square = cv2.warpAffine(
        photo,
        np.array([[step, 0, x + step / 2], [0, step, y + step / 2]]),
        (SIDE, SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if found := teacher.process(cv2.cvtColor(square, cv2.COLOR_BGR2RGB)).multi_face_landmarks:
        mesh[:] = np.array([(p.x, p.y, p.z) for p in found[0].landmark]) * side + (x, y, 0)
np.save(sys.argv[2], meshes)
