"""Run the benchmarks and print their Markdown tables. Other arguments go to pytest."""

import argparse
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


def times(ratio):
    return f"{ratio:#.3g}".rstrip(".") + "x"


def read_rows(report):
    """Return our runs by work and size, each with its time and its fastest peer."""
    races = defaultdict(dict)
    for run in json.loads(report.read_text())["benchmarks"]:
        info = run["extra_info"] | {"time": run["stats"]["median"]}
        races[info["work"], info["size"]][info["contender"]] = info
    return {
        key: runs.pop("ours")
        | {"peer": min(runs.values(), key=lambda run: run["time"], default=None)}
        for key, runs in sorted(races.items(), key=lambda race: race[0][0])
        if "ours" in runs
    }


def cells_of(row):
    cells = {"Work": row["work"], "Size": row["size"], "Ours": duration(row["time"])}
    if "limit" in row:
        share = f"{row['limit'] / row['time']:.0%}"
        return cells | {"Bound by": row["bound"], "Limit": duration(row["limit"]), "Reached": share}
    cells["Memory, MB"] = f"{row['memory'] / 1e6:,.{int(row['memory'] < 1e7)}f}"
    if not (peer := row["peer"]):
        return cells
    ratio, target = peer["time"] / row["time"], row["target"]
    return cells | {
        "Fastest peer": peer["contender"],
        "Its time": duration(peer["time"]),
        "Ratio": times(ratio),
        "Target": f"{target}x" + " (missed)" * (ratio < target) if target else "",
    }


def print_tables(rows, earlier):
    tables = defaultdict(list)
    for key, row in rows.items():
        cells = cells_of(row)
        if earlier is not None:
            cells["Faster than before"] = (
                times(earlier[key]["time"] / row["time"]) if key in earlier else ""
            )
        tables[tuple(cells)].append(cells.values())
    for names, lines in tables.items():
        for cells in [[], names, ["---"] * len(names), *lines]:
            print("|", " | ".join(cells), "|") if cells else print()


def draw_chart(rows, path):
    """Show each kind of work's ratios, with a dot for each size."""
    from matplotlib.figure import Figure

    ratios = defaultdict(list)
    for row in rows.values():
        if row["peer"] and row["target"]:
            ratios[row["work"], row["target"]].append(row["peer"]["time"] / row["time"])
    figure = Figure(figsize=(8, 1 + 0.28 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    for (work, target), own in sorted(ratios.items(), key=lambda item: max(item[1])):
        (mark,) = axes.plot(target, work, "k|", markersize=12)
        dots = axes.scatter(
            own, [work] * len(own), 24, ["C0" if each >= target else "C3" for each in own]
        )
    axes.set(xscale="log", xlim=(1, None), xlabel="Times as fast as the fastest peer")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="y", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend([dots, mark], ["One size; red if it misses", "Target"], loc="lower right")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--save", type=Path, help="keep the run in this JSON file")
    parser.add_argument("--compare", type=Path, help="add a column against a saved run")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this picture")
    options, rest = parser.parse_known_args()
    earlier = options.compare and read_rows(options.compare)
    with tempfile.TemporaryDirectory() as folder:
        report = options.save or Path(folder, "report.json")
        quick = ["-q", "--benchmark-quiet", "--benchmark-max-time=0.4", "--benchmark-min-rounds=3"]
        command = [sys.executable, "-P", "-m", "pytest", Path(__file__).parent, *quick, *rest]
        status = subprocess.call(
            [*command, f"--benchmark-json={report}"], env=os.environ | KEEP_FREED_MEMORY
        )
        if report.exists() and report.stat().st_size:
            from faceage_core.kernels import CPU_LEVEL

            processor = json.loads(report.read_text())["machine_info"]["cpu"]["brand_raw"]
            print(f"\n{processor}, level {CPU_LEVEL}, median times")
            print_tables(rows := read_rows(report), earlier)
            if options.chart:
                draw_chart(rows, options.chart)
    return status


if __name__ == "__main__":
    sys.exit(main())
