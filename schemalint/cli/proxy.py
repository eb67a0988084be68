"""`schemalint proxy`."""

import click

from schemalint.cli.options import model_option, targets_option
from schemalint.cli.output import remark
from schemalint.cli.servers import header_option
from schemalint.errors import UsageError


@click.command(context_settings={"allow_interspersed_args": False})
@targets_option("What the tools have to suit.", required=True)
@model_option
@click.option(
    "--name-prefix", metavar="TEXT", default="", help="What the client adds to each tool's name."
)
@click.option("--include", metavar="GLOB", multiple=True, help="Serve only these tools.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave these tools out.")
@click.option("--validate", is_flag=True, help="Refuse an invalid call in place of the server.")
@click.option("--mcp-url", metavar="URL", help="Stand in front of this server, not a command.")
@header_option
@click.argument("command", nargs=-1, metavar="[-- COMMAND ...]")
def proxy(
    targets: tuple[str, ...],
    model: str | None,
    name_prefix: str,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    validate: bool,
    mcp_url: str | None,
    header: tuple[str, ...],
    command: tuple[str, ...],
) -> None:
    """Serve another MCP server's tools, converted, on standard input and output.

    Calls are restored on their way back, and the server judges them. All else passes through.
    """
    from schemalint.mcp.proxy.session import serve
    from schemalint.mcp.proxy.tools import ProxiedTools, Selection
    from schemalint.mcp.resolve import command_server, url_server

    if bool(command) == bool(mcp_url):
        raise UsageError("give either -- COMMAND or --mcp-url URL")
    if header and not mcp_url:
        raise UsageError("--header goes with --mcp-url")
    server = url_server(mcp_url, header) if mcp_url else command_server(command)
    tools = ProxiedTools([*targets], model, name_prefix, _warn, Selection(include, exclude))
    serve(server, tools, validate)


def _warn(text: str) -> None:
    remark(f"schemalint: {text}")
