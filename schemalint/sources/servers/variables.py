"""`${...}` in a server's settings, in the forms that the clients take."""

import os
import re
from collections.abc import Mapping

from schemalint import secrets
from schemalint.errors import UsageError

_VARIABLE = r"\$\{(?:(env|input|command|config):(?!-))?([\w./-]+)(?::-([^}]*))?\}"


class Variables:
    """Expands the settings of one server, and tells the redactor the values."""

    def __init__(self, workspace: str, inputs: Mapping[str, str] | None = None) -> None:
        self.workspace = os.path.abspath(workspace)
        self.environment = dict(os.environ)
        self._inputs = inputs or {}
        self._places = {
            "workspaceFolder": self.workspace,
            "workspaceRoot": self.workspace,
            "CLAUDE_PROJECT_DIR": self.workspace,
            "workspaceFolderBasename": os.path.basename(self.workspace),
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def expand(self, text: str) -> str:
        return re.sub(_VARIABLE, self._value, text)

    def path(self, text: str) -> str:
        return os.path.join(self.workspace, os.path.expanduser(self.expand(text)))

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default = found.groups()
        if kind in ("command", "config"):
            raise UsageError(f"only the editor knows ${{{kind}:{name}}}")
        if kind is None and name in self._places:
            return self._places[name]
        if kind == "input":
            name, default = "MCP_INPUT_" + re.sub(r"\W", "_", name).upper(), self._inputs.get(name)
        elif not name.isidentifier():  # such as a shell script's ${1}
            return found[0]
        value = self.environment.get(name.upper() if os.name == "nt" else name)
        if not value and default is not None:
            value = default
        if value is None:
            stands_for = f", which stands for {found[0]}," if kind == "input" else ""
            raise UsageError(f"the environment variable {name}{stands_for} is not set")
        # What an editor prompts for is nearly always a key.
        secrets.remember_setting("key" if kind == "input" else name, value)
        return value
