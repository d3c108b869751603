"""Running the two models that label our training photos, each in an environment of its own."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceage_core._base.threads import default_workers

_PACKAGES = {"yunet": ["yuface", "numpy", "pillow"], "mediapipe": ["mediapipe==0.10.21"]}
_PYTHON = "python3.11"  # the last for which both teachers have builds
JOBS_A_PART = 2000


def ask(teacher: str, jobs: Sequence[Any], work: Path) -> list[NDArray[np.float32]]:
    """Return the answer to each part of the jobs. Parts saved in `work` are not redone."""
    folder = work / teacher
    python = folder / "environment" / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (installed := folder / "installed").exists():
        subprocess.run([_PYTHON, "-m", "venv", folder / "environment"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PACKAGES[teacher]], check=True)
        installed.touch()

    def answer(start: int) -> NDArray[np.float32]:
        text = json.dumps(jobs[start : start + JOBS_A_PART])
        name = hashlib.sha256(text.encode()).hexdigest()[:16]  # so other jobs never reuse it
        questions, answers = folder / f"{name}.json", folder / f"{name}.npy"
        if not answers.exists():
            questions.write_text(text)
            script = Path(__file__).with_name(f"run_{teacher}.py")
            one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
            subprocess.run([python, script, questions, answers], check=True, env=one_thread)
        return np.asarray(np.load(answers))

    with ThreadPoolExecutor(default_workers()) as pool:
        return list(pool.map(answer, range(0, len(jobs), JOBS_A_PART)))
