"""Run the benchmarks and print each kernel's ratio to its fastest peer as a Markdown table.

Arguments go to pytest; for example, `-k lbp` runs the LBP rows alone.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

# Otherwise glibc hands freed arrays back, and page faults can slow a peer threefold by chance.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_table(report):
    from faceage_core.kernels import CPU_LEVEL

    rows = defaultdict(dict)
    for run in report["benchmarks"]:
        info = run["extra_info"]
        rows[info["work"], info["size"], info["target"]][info["contender"]] = run["stats"]["median"]
    print(f"\n{report['machine_info']['cpu']['brand_raw']}, level {CPU_LEVEL}, median times\n")
    print("| Work | Size | Ours | Fastest peer | Its time | Ratio | Target |")
    print("| --- | --- | ---: | --- | ---: | ---: | ---: |")
    for (work, size, target), times in sorted(rows.items(), key=lambda row: row[0][0]):
        ours = times.pop("ours", None)
        if ours and times:
            peer = min(times, key=times.get)
            ratio = times[peer] / ours
            cells = [
                work,
                size,
                duration(ours),
                peer,
                duration(times[peer]),
                f"{ratio:#.3g}".rstrip(".") + "x",
            ]
            print("|", " | ".join([*cells, f"{target}x" + " (missed)" * (ratio < target)]), "|")


def main():
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        suites = Path(__file__).parent
        options = [
            "-q",
            "--benchmark-quiet",
            "--benchmark-max-time=0.5",
            f"--benchmark-json={report}",
        ]
        command = [sys.executable, "-P", "-m", "pytest", suites, *options, *sys.argv[1:]]
        status = subprocess.run(command, env=os.environ | KEEP_FREED_MEMORY).returncode
        if report.exists() and report.stat().st_size:
            print_table(json.loads(report.read_text()))
    return status


if __name__ == "__main__":
    sys.exit(main())
