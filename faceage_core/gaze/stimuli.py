"""Finding each stimulus's picture or saliency map in a folder."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from faceage_core.gaze.saliency import graph_saliency, saliency_templates
from faceage_core.gaze.viewers import WeightedTemplates
from faceage_core.io.images import Pixels, read_grey, read_rgb
from faceage_core.io.media import find_media


def stimulus_files(folder: Path, stimuli: Iterable[str]) -> dict[str, Path]:
    """Return the image named like each stimulus, whatever their suffixes, where there is one."""
    files = defaultdict(list)
    for path in find_media([folder], videos=False):
        for key in {path.name, path.stem}:
            files[key].append(path)
    found, wanted = {}, list(dict.fromkeys(stimuli))
    for stimulus in wanted:
        name = Path(stimulus.replace("\\", "/"))
        paths = files[name.name] or (files[name.stem] if name.suffix[1:].isalpha() else [])
        if len(paths) > 1:
            raise ValueError(f"both {paths[0]} and {paths[1]} could be the stimulus {stimulus!r}")
        if paths:
            found[stimulus] = paths[0]
    if not found:
        raise ValueError(f"{folder} has no image named like a stimulus, such as {max(wanted)!r}")
    return found


def read_stimulus(path: Path) -> Pixels:
    try:
        return read_rgb(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def folder_saliency(
    stimuli: Iterable[str], pictures: Path | None, maps: Path | None
) -> dict[str, WeightedTemplates]:
    """Return templates from the user's maps, or else from the pictures' graph-based saliency.

    They are in the pixels of the picture or, where there is none, of the map.
    """
    names = set(stimuli)
    picture_files, map_files = (
        stimulus_files(each, names) if each else {} for each in (pictures, maps)
    )
    templates = {}
    for name, path in (map_files or picture_files).items():
        height, width, _ = (pixels := read_stimulus(picture_files.get(name, path))).shape
        try:
            saliency = read_grey(path) if maps else graph_saliency(pixels)
            templates[name] = saliency_templates(saliency, (height, width))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    return templates
