"""The servers and code that a config in a subfolder names.

They run only if the root config says so, since a checked folder may be anyone's.
"""

import os

from msgspec.structs import replace

from schemalint.commands.servers import ServerInput
from schemalint.errors import InputError
from schemalint.files.reading import Input
from schemalint.files.roots import is_inside
from schemalint.project.config import DEFAULT_BASELINE, Config, Configs
from schemalint.text import series


def configs_under(folders: list[str], configs: Configs) -> list[Config]:
    """The configs found under the folders, except those that a config above excludes."""
    for folder in folders:
        configs.for_folder(folder)
    return [
        config
        for config in list(configs.loaded.values())
        if config is not configs.current
        and any(is_inside(config.root, folder) for folder in folders)
        and not _is_excluded(config, configs)
    ]


def _is_excluded(config: Config, configs: Configs) -> bool:
    above = configs.for_folder(os.path.join(config.root, os.pardir))
    return above.excludes(config.file) or configs.current.excludes(config.file)


def may_run(config: Config, current: Config) -> bool:
    return current.run_subprojects and is_inside(config.root, current.root)


def servers_of(config: Config, current: Config, timeout: float | None) -> list[Input]:
    from schemalint.mcp.resolve import listed_server
    from schemalint.mcp.variables import Variables

    # Two packages may each have a server of one name, and share the root's baseline.
    has_baseline = config.baseline or os.path.exists(config.located(DEFAULT_BASELINE))
    folder = "" if has_baseline else f"{current.relative(config.root)}/"
    servers = [
        listed_server(folder + name, entry, Variables(config.root))
        for name, entry in config.servers.items()
    ]
    return [ServerInput(replace(server, timeout=timeout or server.timeout)) for server in servers]


def unchecked(config: Config, code: list[str], current: Config) -> InputError:
    names = series([*code, *(f"the server {name}" for name in config.servers)])
    include = f"use --config {config.file}"
    if is_inside(config.root, current.root):
        include += ", or set run-subprojects = true in the root config"
    exclude = f'add "{current.relative(config.file)}" to "exclude" in the root config'
    reason = f"did not check {names}. To include that, {include}. To leave it out, {exclude}"
    return InputError(reason, file=config.file)
