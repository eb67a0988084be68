"""`schemalint compat`."""

from typing import Any

import click

from schemalint.cli.options import (
    config_option,
    format_option,
    model_option,
    paths_argument,
    targets_option,
)
from schemalint.cli.output import progress, remark, write
from schemalint.cli.servers import server_options


@click.command()
@paths_argument
@targets_option("The columns.")
@model_option
@format_option("text", "markdown", "json")
@config_option
@server_options
def compat(form: str, **scope: Any) -> None:
    """Show how each tool, and the request as a whole, fares on each target."""
    from schemalint.commands.compat import compare
    from schemalint.commands.inputs import Scope
    from schemalint.report.compat import RENDERERS

    table = compare(Scope(**scope), progress)
    write(RENDERERS[form](table))
    remark(*table.remarks)
