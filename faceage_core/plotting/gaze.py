"""Scan paths and heat maps over a stimulus."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.parse import quote

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter

from faceage_core._base.progress import Progress, no_progress
from faceage_core.gaze.fixations import fixations_in
from faceage_core.gaze.sessions import patterns_of
from faceage_core.gaze.stimuli import read_stimulus, stimulus_files
from faceage_core.gaze.trials import Array, usable
from faceage_core.io.gaze_tables import Gaze, before_and_after
from faceage_core.io.images import Pixels
from faceage_core.io.outputs import check_outputs
from faceage_core.plotting.figures import save_figure

Patterns = Mapping[str, Array]  # subject -> (n, 2) points

_BINS, _BLUR = 120, 3
_MOST_PATHS, _MOST_NUMBERS = 6, 25
_LONGEST_FILE_NAME, _LONGEST_LABEL = 200, 24


def save_gaze_plots(
    gaze: Gaze,
    folder: Path,
    images: Path | None = None,
    *,
    stimuli: Collection[str] = (),
    subjects: Collection[str] = (),
    signal_columns: tuple[str, str] | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[Path]:
    """Draw the gaze over each stimulus, and save it. A calibrated table is drawn before and after.

    Parameters
    ----------
    gaze : Gaze
    folder : Path
        It is made if need be.
    images : Path, optional
        A folder of pictures that are named like the stimuli.
    stimuli, subjects : collection of str
        Those to draw. By default all subjects, on all stimuli or on those that have a picture.
    signal_columns : (str, str), optional
        Of the points before calibration, if they are not usual ones.
    overwrite : bool
        Whether plots may replace files.
    progress : callable, optional

    Returns
    -------
    list of Path
        The files.
    """
    if absent := set(subjects) - set(gaze.subjects):
        raise ValueError(f"there is no subject {min(absent)!r}")
    if absent := set(stimuli) - set(gaze.stimuli or ()):
        raise ValueError(f"there is no stimulus {min(absent)!r}")
    points = {"Gaze": gaze.points}
    if both := before_and_after(gaze, signal_columns):
        points = dict(zip(("Before", "After"), both, strict=True))
    stages = {
        stage: patterns_of(replace(gaze, points=own), set(subjects))
        for stage, own in points.items()
    }

    pictures = stimulus_files(images, gaze.stimulus_names()) if images else {}
    seen = next(iter(stages.values()))
    paths = {
        name: folder / _file_name(name) for name in stimuli or pictures or seen if name in seen
    }
    if folder.exists():
        check_outputs(paths.values(), pictures.values(), overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    for name in progress(list(paths), "Drawing"):
        picture = read_stimulus(pictures[name]) if name in pictures else None
        own_stages = {stage: patterns[name] for stage, patterns in stages.items()}
        save_figure(plot_gaze(name, own_stages, picture), paths[name])
    return list(paths.values())


def plot_gaze(title: str, stages: Mapping[str, Patterns], picture: Pixels | None = None) -> Figure:
    """Draw the first viewers' numbered scan paths, above everyone's heat map.

    Parameters
    ----------
    title : str
    stages : mapping
        A column for each, such as "Before" and "After": from subject to (n, 2) points in order.
    picture : ndarray, optional
        The stimulus. A stage in other units than its pixels is drawn on axes of its own.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = plot_gaze("cat", {"Gaze": {"ann": np.array([(400, 300), (120, 80), (500, 90)])}})
    >>> [text.get_text() for text in figure.legends[0].get_texts()]
    ['ann', 'first fixation']
    """
    figure = Figure((6.2 * len(stages), 9.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    subjects = dict.fromkeys(subject for patterns in stages.values() for subject in patterns)
    colours = {subject: f"C{n}" for n, subject in enumerate(islice(subjects, _MOST_PATHS))}
    columns = figure.subplots(2, len(stages), squeeze=False).T
    for (path_axes, heat_axes), (stage, patterns) in zip(columns, stages.items(), strict=True):
        path_axes.set_title(f"{stage}: {len(colours)} of {len(patterns):,} scan paths")
        heat_axes.set_title(f"{stage}: heat map of all")
        points = np.concatenate(list(patterns.values()))
        points = points[usable(points)]
        if not len(points):
            continue
        backdrop = picture if picture is not None and _is_on(picture, points) else None
        corners = _corners(points) if backdrop is None else np.array([(0, 0), _size(backdrop)])
        for subject, colour in colours.items():
            if subject in patterns:
                _draw_scan_path(path_axes, patterns[subject], colour)
        _draw_heat(heat_axes, points, corners)
        (left, top), (right, bottom) = corners
        for axes in path_axes, heat_axes:
            if backdrop is not None:
                axes.imshow(backdrop, alpha=0.75, zorder=0)
            axes.set(xlim=(left, right), ylim=(bottom, top))
    _add_legend(figure, colours)
    return figure


def _file_name(stimulus: str) -> str:
    name = quote(stimulus, safe=" ")
    if len(name) > _LONGEST_FILE_NAME:
        name = f"{name[:_LONGEST_FILE_NAME]}_{zlib.crc32(name.encode()):08x}"
    return f"{name}_gaze.png"


def _size(picture: Pixels) -> tuple[int, int]:
    height, width = picture.shape[:2]
    return width, height


def _is_on(picture: Pixels, points: Array) -> bool:
    """Tell whether the points seem to be in the picture's pixels."""
    is_inside = ((points >= 0) & (points <= _size(picture))).all(axis=1)
    return bool(is_inside.mean() > 0.3 and points.max() > 0.05 * min(_size(picture)))


def _corners(points: Array) -> Array:
    extent = np.ptp(points, axis=0)
    margin = np.where(extent > 0, 0.05 * extent, 1)
    return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])


def _draw_scan_path(axes: Axes, points: Array, colour: str) -> None:
    fixations = fixations_in(points[usable(points)])
    if not len(fixations):
        return
    axes.plot(*fixations.T, ".-", color=colour, linewidth=1, markersize=4)
    axes.plot(*fixations[0], "*", color=colour, markeredgecolor="black", markersize=17, zorder=4)
    step = (len(fixations) - 1) // _MOST_NUMBERS + 1
    for place in range(step, len(fixations), step):
        x, y = fixations[place]
        circle = {"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white"}
        number = axes.text(x, y, str(place + 1), color="white", size=7, weight="bold", bbox=circle)
        number.set(horizontalalignment="center", verticalalignment="center", clip_on=True)


def _draw_heat(axes: Axes, points: Array, corners: Array) -> None:
    counts, _, _ = np.histogram2d(points[:, 0], points[:, 1], _BINS, corners.T)
    heat = gaussian_filter(counts.T, _BLUR, mode="constant")
    heat /= heat.max() or 1
    (left, top), (right, bottom) = corners
    axes.imshow(
        heat,
        "inferno",
        alpha=0.85 * np.sqrt(heat),
        extent=(left, right, bottom, top),
        aspect="auto",
        zorder=1,
        interpolation="bilinear",
    )


def _add_legend(figure: Figure, colours: Mapping[str, str]) -> None:
    marks = [Line2D([], [], color=colour, marker="o") for colour in colours.values()]
    marks.append(Line2D([], [], color="black", marker="*", markersize=13, linestyle=""))
    names = [
        subject if len(subject) <= _LONGEST_LABEL else f"...{subject[-_LONGEST_LABEL:]}"
        for subject in colours
    ]
    legend = figure.legend(
        marks,
        [*names, "first fixation"],
        loc="outside lower center",
        ncols=min(len(marks), 2 * len(figure.axes)),
        title="Numbers give the order of fixations",
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
