"""`schemalint convert`."""

from typing import Any

import click

from schemalint.cli.options import (
    PATH,
    api_option,
    config_option,
    model_option,
    paths_argument,
    targets_option,
)
from schemalint.cli.output import progress, remark, write
from schemalint.cli.servers import server_options


@click.command()
@paths_argument
@targets_option("What the output has to suit. Required, except with --request.")
@api_option
@model_option
@click.option("--request", is_flag=True, help="Print the whole request, not just its tools.")
@click.option("--inline-refs", is_flag=True, help="Inline references wherever possible.")
@click.option("--lossless", is_flag=True, help="Fail if the provider would enforce less.")
@click.option("--null-is-omitted", is_flag=True, help="Treat null as a property left out.")
@click.option(
    "-o", "--output", metavar="FILE", type=PATH, help="Write here instead of to standard output."
)
@config_option
@server_options
def convert(
    paths: tuple[str, ...],
    targets: tuple[str, ...],
    model: str | None,
    config: str | None,
    servers: Any,
    **task: Any,
) -> None:
    """Print the tools as the targets take them, and the changes on standard error."""
    from schemalint.commands.convert import ConvertTask, convert
    from schemalint.commands.inputs import Scope
    from schemalint.report.conversion import render_changes

    scope = Scope(paths, servers, config, targets=targets, model=model)
    conversion = convert(scope, ConvertTask(**task), progress)
    write([conversion.to_print])
    click.echo("".join(render_changes(conversion.changes)), err=True, nl=False)
    remark(*conversion.remarks)
