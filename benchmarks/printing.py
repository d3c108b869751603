"""Markdown tables of measured figures."""

import numpy as np


def heading(title, *columns):
    print(f"\n| {title} |", " | ".join(columns), "|\n| --- |" + " ---: |" * len(columns))


def row(name, *columns):
    """A column with several values shows their mean and deviation."""
    cells = (
        f"{np.mean(each):.2f} ± {np.std(each, ddof=1):.2f}" if np.ndim(each) else f"{each:.3g}"
        for each in columns
    )
    print(f"| {name} |", " | ".join(cells), "|", flush=True)
