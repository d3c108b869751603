"""`faceage train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faceage_core.cli.common import Aligned, LabelTable, check_output, labels_with_ages, track


class Method(StrEnum):
    IEF = "ief"
    GEF = "gef"
    LBP = "lbp"


def train(
    table: LabelTable,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file to write.", dir_okay=False)
    ],
    method: Annotated[
        Method,
        typer.Option(help="Learned codes of intensity or gradients, or local binary patterns."),
    ] = Method.IEF,
    aligned: Aligned = False,
    codes: Annotated[
        int | None,
        typer.Option(help="Codes to learn, a power of two.", show_default="256", min=2, max=4096),
    ] = None,
    hard: Annotated[bool, typer.Option("--hard", help="Give each pixel to one code.")] = False,
    per_patch: Annotated[
        bool, typer.Option("--per-patch", help="Learn codes for each cell of the grid.")
    ] = False,
    centres: Annotated[
        int,
        typer.Option(
            help="Kernel centres; fewer give a smaller, less accurate model.", min=1, max=20_000
        ),
    ] = 8000,
    seed: Annotated[int, typer.Option(help="Seeds every random choice.", min=0)] = 0,
) -> None:
    """Train an age model on a table of labelled faces."""
    from faceage_core.age import save_model
    from faceage_core.faces import load_faces
    from faceage_core.training.texture import fit_in_steps, texture_pipeline

    model = texture_pipeline(method, codes, hard, per_patch, centres, seed)
    labels = labels_with_ages(table, aligned)
    check_output(output, [table, *(label.path for label in labels)])
    faces, ages = load_faces(track(labels, "Reading faces"))
    fit_in_steps(model, faces, ages, track)
    save_model(model, output)
    print(
        f"Trained {method} on {len(ages):,} faces: {output} ({output.stat().st_size / 1e6:.1f} MB)"
    )
