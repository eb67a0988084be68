"""Turns the options that name MCP servers into servers.

Every run has these options, so the code for servers is imported only once one is named.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar

import msgspec
from msgspec.structs import replace

from schemalint.errors import UsageError
from schemalint.text import unknown

if TYPE_CHECKING:
    from schemalint.files.folders import Origin
    from schemalint.files.reading import Reader, Source
    from schemalint.mcp.client_config import ListedServer
    from schemalint.mcp.server import Server
    from schemalint.mcp.server_entry import ServerEntry


class ServerInput(msgspec.Struct, frozen=True):
    """An MCP server, as an input to a command."""

    server: "Server"
    listed: "ListedServer | None" = None  # if it comes from a client's config
    origin: ClassVar["Origin"] = "server"

    @property
    def name(self) -> str:
        return self.server.name

    def read(self, reader: "Reader") -> "Source":
        from schemalint.mcp.listing import read_server
        from schemalint.mcp.own_servers import is_own

        listed = self.listed
        source = read_server(self.server, listed.shows if listed else None)
        in_project = reader.root if is_own(self.server, reader.root) else None
        return replace(source, client=listed.use if listed else None, source_folder=in_project)


class ServerOptions(msgspec.Struct, frozen=True):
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
        self,
        listed: "Mapping[str, ServerEntry]",
        root: str,
        whole_project: bool,
        remark: Callable[[str], None],
    ) -> list[ServerInput]:
        """The servers to read. `listed` are the project's own, and `root` is its folder."""
        if self.header and not self.mcp_url:
            raise UsageError("--header goes with --mcp-url")
        if not (self or (whole_project and listed)):
            return []
        from schemalint.mcp.resolve import command_server, listed_server, split_command
        from schemalint.mcp.variables import Variables

        servers = [command_server(split_command(line), root) for line in self.mcp]
        servers += _at_urls(self.mcp_url, self.header)
        if not self.mcp_config and (self.server or not self):
            names = _pick(self.server, listed)
            servers += [listed_server(name, listed[name], Variables(root)) for name in names]
        inputs = list(map(ServerInput, servers))
        if self.mcp_config:
            inputs += _in_client_config(self.mcp_config, self.server, remark)
        return [replace(each, server=self._with_timeout(each.server)) for each in inputs]

    def _with_timeout(self, server: "Server") -> "Server":
        return replace(server, timeout=self.mcp_timeout or server.timeout)


def _at_urls(urls: tuple[str, ...], headers: tuple[str, ...]) -> "list[Server]":
    from urllib.parse import urlsplit

    from schemalint.mcp.resolve import url_server

    servers = [url_server(url, headers) for url in urls]
    if headers and len({urlsplit(server.url).hostname for server in servers}) > 1:
        raise UsageError("--header would go to several hosts; list them as [servers.NAME] instead")
    return servers


def _in_client_config(
    path: str, chosen: tuple[str, ...], remark: Callable[[str], None]
) -> list[ServerInput]:
    from schemalint.mcp.client_config import ClientConfig

    config, servers = ClientConfig(path), []
    for name in _pick(chosen, config.entries):
        listed = config.listed(name)
        if chosen or not listed.disabled_by:
            servers.append(ServerInput(listed.server, listed))
            for variable in listed.unset:
                remark(f"the server {name} uses {variable}, which is not set")
        else:
            remark(f"left out the server {name}, which is disabled by {listed.disabled_by}")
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
