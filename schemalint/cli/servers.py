"""The options that name MCP servers."""

from functools import wraps
from typing import Any

import click

from schemalint.cli.options import Command
from schemalint.commands.servers import ServerOptions

header_option = click.option(
    "--header",
    metavar='"NAME: VALUE"',
    multiple=True,
    help="Send this to --mcp-url. ${VAR} is read from the environment.",
)
_OPTIONS = [
    click.option("--mcp", metavar="COMMAND", multiple=True, help="Start and read this MCP server."),
    click.option("--mcp-url", metavar="URL", multiple=True, help="Read the one at this URL."),
    header_option,
    click.option(
        "--mcp-config",
        metavar="FILE",
        type=click.Path(),
        help="Start and read the servers in this MCP client's config, as it would.",
    ),
    click.option(
        "--server",
        metavar="NAME",
        multiple=True,
        help="Only this server of --mcp-config, or else of the project's config.",
    ),
    click.option(
        "--mcp-timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        help="How long to wait for a server.  [default: 30]",
    ),
]


def server_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as the one keyword `servers`."""

    @wraps(command)
    def with_servers(**flags: Any) -> None:
        servers = ServerOptions(*map(flags.pop, ServerOptions.__struct_fields__))
        command(servers=servers, **flags)

    decorated: Command = with_servers
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
