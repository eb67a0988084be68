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
@targets_option("What to compare. By default, the config's targets or else all.")
@model_option
@format_option("text", "markdown", "json", "html")
@config_option
@server_options
def compat(form: str, **scope: Any) -> None:
    """Show how each tool, and the request as a whole, fares on each target."""
    from schemalint.commands.compat import compare
    from schemalint.commands.inputs import Scope
    from schemalint.report.compat import RENDERERS

    table = compare(Scope(**scope), progress, with_details=form == "html")
    if form == "html":
        from schemalint.report.page import render

        write(render(table))
    else:
        write(RENDERERS[form](table))
    remark(*table.remarks)
