"""The `faceage` command. Commands import the library when they run, so that help is instant."""

import gc
import sys
import warnings
from importlib import import_module

import click

import faceage_core
from faceage_core.cli.common import note

# Each is a module of this package, which has a command of the same name.
_COMMANDS = (
    *("demo", "analyze", "summarize", "dynamics", "gaze"),
    *("train", "evaluate", "compare", "study"),
)


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = vars(import_module(f"{__name__}.{cmd_name}"))[cmd_name]
        return command


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(faceage_core.__version__, message="%(prog)s %(version)s")
def app() -> None:
    """Estimate age, gender, pose and expression in photos and video, and calibrate gaze."""


def main() -> None:
    gc.set_threshold(100_000)  # collecting during imports and at exit is a seventh of a short run
    warnings.filterwarnings("ignore", module="PIL")  # of sizes and metadata that we check or skip
    try:
        app(prog_name="faceage")
    except (ValueError, OSError, MemoryError) as error:
        note(f"Error: {str(error) or 'there is not enough memory'}")
        sys.exit(1)
    finally:
        if "torch" not in sys.modules:  # its Triton would report all that is frozen as leaks
            gc.freeze()
