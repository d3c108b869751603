"""The `faceage` command. Commands import the library when they run, so that help is instant."""

import sys

import typer

from faceage_core.cli import analyze, demo, evaluate, train
from faceage_core.cli.common import note

app = typer.Typer(
    help="Estimate apparent age from faces.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo.demo, analyze.analyze, train.train, evaluate.evaluate):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="faceage")
    except (ValueError, OSError, MemoryError) as error:
        note(f"Error: {error}")
        sys.exit(1)
