"""The options that name MCP servers."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from schemalint.cli.output import remark
from schemalint.errors import UsageError
from schemalint.text import unknown

if TYPE_CHECKING:
    from schemalint.sources.servers.entry import ServerEntry
    from schemalint.sources.servers.server import Server

Command = Callable[..., None]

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
        help="Start and read the servers in this config of Claude, Cursor or VS Code.",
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


class ServerOptions(NamedTuple):
    """What the command line says of servers."""

    mcp: tuple[str, ...] = ()
    mcp_url: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    mcp_config: str | None = None
    server: tuple[str, ...] = ()
    mcp_timeout: float | None = None

    def __bool__(self) -> bool:
        """Whether it names any."""
        return bool(self.mcp or self.mcp_url or self.mcp_config or self.server)

    def resolve(
        self, listed: "Mapping[str, ServerEntry]", root: str, whole_project: bool
    ) -> "list[Server]":
        """The servers to read. `listed` are the project's own, and `root` is its folder."""
        if self.header and not self.mcp_url:
            raise UsageError("--header goes with --mcp-url")
        if not (self or (whole_project and listed)):
            return []
        from msgspec.structs import replace

        from schemalint.sources.servers.resolve import command_server, listed_server, split_command
        from schemalint.sources.servers.variables import Variables

        servers = [command_server(split_command(line), root) for line in self.mcp]
        servers += _at_urls(self.mcp_url, self.header)
        if self.mcp_config:
            servers += _in_client_config(self.mcp_config, self.server)
        elif self.server or not self:
            names = _pick(self.server, listed)
            servers += [listed_server(name, listed[name], Variables(root)) for name in names]
        return [replace(each, timeout=self.mcp_timeout or each.timeout) for each in servers]


def server_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as the one keyword `servers`."""

    @wraps(command)
    def with_servers(**flags: Any) -> None:
        servers = ServerOptions(*map(flags.pop, ServerOptions._fields))
        command(servers=servers, **flags)

    decorated: Command = with_servers
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _at_urls(urls: tuple[str, ...], headers: tuple[str, ...]) -> "list[Server]":
    from urllib.parse import urlsplit

    from schemalint.sources.servers.resolve import url_server

    servers = [url_server(url, headers) for url in urls]
    if headers and len({urlsplit(server.url).hostname for server in servers}) > 1:
        raise UsageError("--header would go to several hosts; list them as [servers.NAME] instead")
    return servers


def _in_client_config(path: str, chosen: tuple[str, ...]) -> "list[Server]":
    from schemalint.sources.servers.client_config import ClientConfig

    config, servers = ClientConfig(path), []
    for name in _pick(chosen, config.entries):
        if chosen or not config.is_disabled(name):
            servers.append(config.server(name))
        else:
            remark(f"left out the server {name}, which is disabled")
    if not servers:
        raise UsageError(f"{path}: every server is disabled; name one with --server")
    return servers


def _pick(chosen: tuple[str, ...], listed: Mapping[str, object]) -> list[str]:
    if not listed:
        raise UsageError("--server needs --mcp-config, or [servers.NAME] in the project's config")
    for name in chosen:
        if name not in listed:
            raise UsageError(unknown("server", name, listed))
    return list(dict.fromkeys(chosen or listed))
