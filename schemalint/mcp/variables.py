"""`${...}` in a server's settings, in the forms that the clients take."""

import os
import re
from collections.abc import Mapping

from schemalint import secrets
from schemalint.errors import UsageError
from schemalint.mcp.clients import Client, matches

_VARIABLE = r"\$\{(?:(env|input|command|config):(?!-))?([\w./-]+)(?::-([^}]*))?\}"


class Variables:
    """Expands the settings of one server, and tells the redactor the values."""

    def __init__(
        self,
        workspace: str,
        inputs: Mapping[str, str] | None = None,
        client: Client | None = None,  # whose config it is, if not ours
        remote: bool = False,
    ) -> None:
        self._client, self._remote = client, remote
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
        forms = self._client.variables if self._client else "braces"
        if forms == "bare":
            text = re.sub(r"\$([A-Za-z_]\w*)", self._in_braces, text)
        return text if forms == "none" else re.sub(_VARIABLE, self._value, text)

    def _in_braces(self, found: re.Match[str]) -> str:
        """One that is not set stays as it is, since it may be meant for a shell."""
        return f"${{{found[1]}}}" if found[1] in self.environment else found[0]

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
        value = self._from_environment(name)
        if not value and default is not None:
            value = default
        if value is None:
            stands_for = f", which stands for {found[0]}," if kind == "input" else ""
            raise UsageError(f"the environment variable {name}{stands_for} is not set")
        # What an editor prompts for is nearly always a key.
        secrets.remember_setting("key" if kind == "input" else name, value)
        return value

    def _from_environment(self, name: str) -> str | None:
        value = self.environment.get(name.upper() if os.name == "nt" else name)
        if self._remote and self._client and matches(self._client.never_sent, name, value or ""):
            raise UsageError(
                f"not run, since {self._client.name} never sends {name} to a server's URL; "
                "to send it, copy it to a variable of another name"
            )
        return value
