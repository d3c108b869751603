"""Running a program, and learning its peak memory."""

import os
import subprocess
import sys
from pathlib import Path

FACEAGE = Path(sys.executable).with_name("faceage")


class Output(str):
    peak_memory = 0


def run(*words, folder=None):
    """GNU time measures the memory, since a child's own count starts from its parent's."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    done = subprocess.run(
        ["time", "-f", "%M", *words],
        cwd=folder,
        env=plain,
        check=True,
        capture_output=True,
        text=True,
    )
    output = Output(done.stdout)
    output.peak_memory = 1024 * int(done.stderr.split()[-1])
    return output
