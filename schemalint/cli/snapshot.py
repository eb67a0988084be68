"""`schemalint snapshot`."""

from typing import Any

import click

from schemalint.cli.options import config_option, paths_argument
from schemalint.cli.output import remark, write
from schemalint.cli.servers import server_options


@click.command()
@paths_argument
@config_option
@server_options
def snapshot(**inputs: Any) -> None:
    """Print the tools as a sorted MCP list, to commit and to compare with later.

    PATHS are files, folders, - for standard input, or tools in Python as module:NAME.
    """
    from schemalint.commands.diff.snapshot import snapshot
    from schemalint.commands.inputs import Scope

    scope = Scope(**inputs)
    write([snapshot(scope)])
    remark(*scope.remarks)
