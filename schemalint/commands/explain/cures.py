"""What to change in a client's config, for an error that a server's tools cause."""

import glob
import os
from functools import partial
from typing import NamedTuple

from schemalint.commands.explain.config_entry import ConfigEntry, proxied_entry
from schemalint.commands.explain.inputs import Inputs
from schemalint.commands.servers import ServerInput
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError
from schemalint.files.reading import Source
from schemalint.linting.findings import Finding
from schemalint.linting.rules.tools import NAME_TOO_LONG
from schemalint.targets import Target, get_target
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.options import Options

_MOST_SERVERS = 3


class Cure(NamedTuple):
    entry: ConfigEntry
    left_out: list[str]  # the tools that the proxy cannot mend
    kept_disabled: list[str]  # the tools that a new name would have enabled
    renamed: dict[str, str]


class OwnTarget(NamedTuple):
    """A target that is not built in. Its file may be yet to be saved."""

    path: str
    target: Target


def cures_for(
    findings: list[Finding], inputs: Inputs, files: dict[str, OwnTarget], model: str | None
) -> list[Cure]:
    """One for each server at fault."""
    servers, sources = inputs.servers, {source.name: source for source in inputs.sources}
    by_server: dict[str, list[Finding]] = {}
    for finding in findings:
        server = servers.get(finding.server or finding.file)
        # A server's author should mend its source, so only a client's user is offered the proxy.
        is_user = server and (server.listed or not finding.server)
        is_sure = finding.severity == "error"  # enough to leave a tool out
        if server and is_user and finding.tool is not None and (is_sure or _can_mend(finding)):
            by_server.setdefault(server.name, []).append(finding)
    return [
        _cure(own, servers[name], sources[name], files, model)
        for name, own in list(by_server.items())[:_MOST_SERVERS]
    ]


def _can_mend(finding: Finding) -> bool:
    """Whether the proxy clears a finding.

    It does more than `convert`: it also mends an output schema, and a name that a prefix makes too
    long.
    """
    return "`schemalint proxy`" in finding.help or finding.rule == NAME_TOO_LONG.name


def _cure(
    findings: list[Finding],
    server: ServerInput,
    source: Source,
    files: dict[str, OwnTarget],
    model: str | None,
) -> Cure:
    names, use = _target_names(findings, server), source.client
    model, prefix = (model or use.model, use.prefix) if use else (model, "")
    targets = tuple(files[name].target if name in files else get_target(name) for name in names)
    left_out = list(dict.fromkeys(f.tool or "" for f in findings if not _can_mend(f)))
    disabled, sent_names = _names_behind_proxy(source, Options(targets, "mcp", model), prefix)
    options = _options(names, files, model, prefix)
    for name in (*left_out, *disabled):
        options += ["--exclude", glob.escape(name)]
    renamed = {old: new for old, new in sent_names.items() if old != new and old not in left_out}
    return Cure(proxied_entry(server, options, sent_names), left_out, disabled, renamed)


def _names_behind_proxy(
    source: Source, options: Options, prefix: str
) -> tuple[list[str], dict[str, str]]:
    """The disabled tools that the proxy would rename, and what it calls each of the others.

    A client knows a disabled tool by its name, so under another it would be shown again.
    """
    keeps = partial(compiler_for(options).ordinary.allows_name, prefix=prefix)
    names = [tool.name for tool in source.tools if type(tool.name) is str]
    names += filter(keeps, source.disabled_tools)
    disabled = [name for name in source.disabled_tools if not keeps(name)]
    try:
        renamed = rename(names, keeps, "tool")
    except ConversionError:  # the prefix leaves no room, as the proxy will say
        renamed = {}
    return disabled, {name: name for name in (*names, *disabled)} | renamed


def _target_names(findings: list[Finding], server: ServerInput) -> list[str]:
    at_fault = (name for finding in findings for name in finding.targets)
    return list(dict.fromkeys([*_clients_targets(server), *at_fault]))


def _options(
    names: list[str], files: dict[str, OwnTarget], model: str | None, prefix: str
) -> list[str]:
    """The built-in targets go in one `-t`, and each file in its own."""
    pairs = [
        ("-t", ",".join(name for name in names if name not in files)),
        *(("-t", os.path.abspath(files[name].path)) for name in names if name in files),
        ("--model", model),
        ("--name-prefix", prefix),
    ]
    return [word for option, value in pairs if value for word in (option, value)]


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
