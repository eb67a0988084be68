"""What to change in a client's config, for an error that a server's tools cause."""

import os
from typing import NamedTuple

from schemalint.commands.explain.config_entry import ConfigEntry, proxied_entry
from schemalint.commands.servers import ServerInput
from schemalint.linting.findings import Finding
from schemalint.linting.rules.tools import NAME_TOO_LONG

_MOST_SERVERS = 3


class Cure(NamedTuple):
    entry: ConfigEntry
    left_out: list[str]  # the tools that the proxy cannot mend


def cures_for(
    findings: list[Finding],
    servers: dict[str | None, ServerInput],
    target_files: dict[str, str],
    model: str | None,
) -> list[Cure]:
    """One for each server at fault. `target_files` has the path of each target that is a file."""
    by_server: dict[str | None, list[Finding]] = {}
    for finding in findings:
        server = servers.get(finding.server or finding.file)
        # The author of a server mends its source, unless they came as the user of a client.
        is_user = server and (server.listed or not finding.server)
        is_sure = finding.severity == "error"  # enough to leave a tool out
        if server and is_user and finding.tool is not None and (is_sure or _can_mend(finding)):
            by_server.setdefault(server.name, []).append(finding)
    return [
        _cure(own, servers[name], target_files, model)
        for name, own in list(by_server.items())[:_MOST_SERVERS]
    ]


def _can_mend(finding: Finding) -> bool:
    """It mends more than `convert`: an output schema, and a name too long with its prefix."""
    return "`schemalint proxy`" in finding.help or finding.rule == NAME_TOO_LONG.name


def _cure(
    findings: list[Finding], server: ServerInput, target_files: dict[str, str], model: str | None
) -> Cure:
    use, options = server.listed.use if server.listed else None, []
    for target in _targets(findings, server, target_files):
        options += ["-t", target]
    if model := model or (use.model if use else None):
        options += ["--model", model]
    if use and use.prefix:
        options += ["--name-prefix", use.prefix]
    left_out = list(dict.fromkeys(f.tool or "" for f in findings if not _can_mend(f)))
    for name in left_out:
        options += ["--exclude", name]
    return Cure(proxied_entry(server, options), left_out)


def _targets(findings: list[Finding], server: ServerInput, files: dict[str, str]) -> list[str]:
    """The values for `-t`: the built-in targets as one, and then each file."""
    names = dict.fromkeys([*_clients_targets(server), *(t for f in findings for t in f.targets)])
    built_in = [name for name in names if name not in files]
    paths = [os.path.abspath(files[name]) for name in names if name in files]
    return [",".join(built_in), *paths] if built_in else paths


def _clients_targets(server: ServerInput) -> list[str]:
    """The client's own, and its provider's if it has only one."""
    client = server.listed.entry.client if server.listed else None
    if not (client and client.files and client.target):
        return []
    return [client.target, *client.providers] if len(client.providers) == 1 else [client.target]


def how_to_send_fewer(server: ServerInput) -> str:
    """The ways that its client has to leave tools out."""
    filters = server.listed.entry.client.tool_filters if server.listed else []
    keys = [each.path[1:] if each.path[0] == "ENTRY" else each.path for each in filters]
    ways = [f'"{".".join(key)}" in the client\'s config' for key in keys[-1:]]
    return " or ".join([*ways, "`schemalint proxy --include GLOB`"])
