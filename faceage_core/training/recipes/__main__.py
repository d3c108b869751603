"""Rebuild a shipped net from the public training sets."""

from pathlib import Path

import click

from faceage_core.training.recipes import runs
from faceage_core.training.recipes.labelling import label_faces
from faceage_core.training.recipes.sets import training_photos

_RECIPES = {
    "detector": runs.make_detector,
    "verifier": runs.make_verifier,
    "landmarks": runs.make_landmarks,
    "net": runs.make_age_net,
}
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("name", type=click.Choice([*_RECIPES, "eyes"]))
@click.option("--sets", type=_FOLDER, required=True, help="The cloned training sets.")
@click.option("--data", type=_FOLDER, required=True, help="The other data sets.")
@click.option("--work", type=Path, required=True, help="For labels, checkpoints and the model.")
def rebuild(name: str, sets: Path, data: Path, work: Path) -> None:
    """Train a shipped net and write it to the work folder. A second run resumes the first."""
    taught = label_faces(training_photos(sets, data), work)
    output = (
        runs.make_eye_net(taught, work, sets) if name == "eyes" else _RECIPES[name](taught, work)
    )
    print(f"Wrote {output}")


if __name__ == "__main__":
    rebuild()
