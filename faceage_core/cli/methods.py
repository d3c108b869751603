"""Commands whose options and help come from the registry of methods."""

from typing import Any

import click

from faceage_core.training.methods import METHODS
from faceage_core.training.methods.base import Option


class MethodChoice(click.Choice[str]):
    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> list[str]:  # type: ignore[override]
        return [method.name for method in METHODS]


class MethodsCommand(click.Command):
    """Takes the options of every method too, and lists the methods in its help."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if __name__ not in ctx.meta:  # Click knows a parameter by its identity
            ctx.meta[__name__] = _parameters()
        return [*super().get_params(ctx), *ctx.meta[__name__]]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Methods"):
            formatter.write_dl([(method.name, method.summary) for method in METHODS])


def given_options(values: dict[str, Any]) -> dict[str, Any]:
    """Take the methods' options out of a command's values, and return those that were given."""
    names = {option.name for method in METHODS for option in method.options}
    taken = {name: values.pop(name) for name in sorted(names)}
    return {
        name: value
        for name, value in taken.items()
        if value is not None and value != () and value is not False
    }


def _parameters() -> list[click.Parameter]:
    by_name: dict[str, dict[str, Option]] = {}
    for method in METHODS:
        for option in method.options:
            by_name.setdefault(option.name, {})[method.name] = option
    return [_parameter(takers) for takers in by_name.values()]


def _parameter(takers: dict[str, Option]) -> click.Option:
    option = next(iter(takers.values()))
    kind: Any = None
    if option.choices:
        kind = click.Choice(list({each: None for own in takers.values() for each in own.choices}))
    elif option.within:
        kind = click.IntRange(*option.within)
    return click.Option(
        [option.flag],
        type=kind,
        is_flag=option.is_flag or None,
        multiple=option.is_repeated,
        help=f"{option.help} For {', '.join(takers)}.",
    )
