"""The options that several commands share, and their completion in the shell."""

from collections.abc import Callable, Iterable
from typing import Any

import click

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _completing(names: Callable[[], Iterable[str]]) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        head, comma, last = typed.rpartition(",")
        return [head + comma + name for name in names() if name.startswith(last)]

    return complete


@_completing
def complete_target() -> Iterable[str]:
    from schemalint.targets import target_names

    return ["all", *target_names()]


@_completing
def complete_rule() -> Iterable[str]:
    from schemalint.linting.engine import rule_names

    return rule_names()


@_completing
def _complete_api() -> Iterable[str]:
    from schemalint.wire.apis import APIS

    return APIS


def _split(context: click.Context, parameter: click.Parameter, given: list[str]) -> list[str]:
    return [word.strip() for words in given for word in words.split(",")]


def targets_option(help: str, required: bool = False) -> Decorator:
    return click.option(
        "-t",
        "--target",
        "targets",
        metavar="A,B",
        multiple=True,
        required=required,
        shell_complete=complete_target,
        help=f"{help} Names from `schemalint targets`, your own target files, or all.",
    )


def rules_option(name: str, help: str) -> Decorator:
    return click.option(
        name,
        metavar="RULE",
        multiple=True,
        callback=_split,
        shell_complete=complete_rule,
        help=help,
    )


def format_option(*formats: str) -> Decorator:
    return click.option(
        "--format", "form", type=click.Choice(formats), default=formats[0], show_default=True
    )


class _Path(click.Path):
    """A path that the shell can complete. It is not checked, since the reader reports errors."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


PATH = _Path()

paths_argument = click.argument("paths", nargs=-1, type=PATH)
model_option = click.option("--model", metavar="MODEL", help="The model, where its rules differ.")
api_option = click.option(
    "--api",
    metavar="API",
    shell_complete=_complete_api,
    help="The wire format, if not the first target's default.",
)
config_option = click.option(
    "--config", metavar="FILE", type=PATH, help="Use this config, and not the nearest one."
)
