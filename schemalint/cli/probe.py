"""`schemalint probe`."""

import sys
from functools import partial
from importlib.util import find_spec
from typing import Any

import click

from schemalint.cli.options import (
    PATH,
    api_option,
    config_option,
    format_option,
    paths_argument,
    targets_option,
)
from schemalint.cli.output import complain, remark, wants_colour, write
from schemalint.cli.servers import server_options
from schemalint.errors import UsageError


@click.command()
@paths_argument
@click.option("--url", metavar="BASE", required=True, help="The base URL, as its SDK takes it.")
@click.option("--model", metavar="MODEL", required=True, help="The model to ask for.")
@targets_option("What to convert for, or what --learn builds on.")
@api_option
@click.option(
    "--platform",
    type=click.Choice(["azure", "vertex"]),
    help="The cloud that serves the API, if the URL does not show it.",
)
@click.option("--key-env", metavar="NAME", help="The environment variable that holds the key.")
@click.option("--learn", metavar="FILE", type=PATH, help="Send samples, and write a target file.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before sending.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86400, min_open=True),
    default=120,
    help="How long to wait for each answer.  [default: 120]",
)
@click.option("--max-requests", metavar="N", type=click.IntRange(1), help="Stop after so many.")
@format_option("text", "json")
@config_option
@server_options
def probe(
    paths: tuple[str, ...],
    learn: str | None,
    yes: bool,
    form: str,
    config: str | None,
    servers: Any,
    **task: Any,
) -> None:
    """Ask your own endpoint which tools it refuses, and for which keyword.

    This is the only command that talks to a provider. It exits with 0 if the server accepted
    everything or FILE was written, 1 if it refused a tool, and 2 if it could not tell.
    """
    if bool(paths or servers) == bool(learn):
        raise UsageError("give either the tools to send or --learn FILE")
    if find_spec("httpx2") is None:
        raise UsageError("probe needs an HTTP client: pip install httpx2")
    from schemalint.commands.inputs import Scope
    from schemalint.commands.probe import run
    from schemalint.report import Style, json, text

    terminal = run.Terminal(partial(_agree, yes), _show_status)
    try:
        if learn:
            result = run.learn(learn, run.ProbeTask(**task), terminal)
        else:
            scope = Scope(paths, servers, config)
            result = run.probe_tools(scope, run.ProbeTask(**task), terminal)
            remark(*scope.remarks)
    finally:
        _show_status("")
    outcome, paint = result.outcome, text.painter(wants_colour())
    if form == "json":
        write(json.render(outcome, Style(form)))
        remark(*result.summary)
    else:
        for found in outcome.findings:
            excerpt = outcome.excerpts.get((found.file, found.line, found.column))
            write([text.block([found], excerpt, paint)])
        write(f"{line}\n" for line in result.summary)
    complain(*(f"could not tell: {doubt}" for doubt in result.doubts))
    raise SystemExit(result.exit_status())


def _agree(yes: bool, plan: list[str]) -> None:
    remark(*plan)
    try:
        if yes or click.confirm("Go on?", err=True):
            return
    except click.Abort:
        remark("")
    raise UsageError("nothing was sent; --yes sends without asking")


def _show_status(status: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\x1b[K{status}\r", err=True, nl=False)
