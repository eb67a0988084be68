"""`${...}` in a server's settings, in the forms that the clients take."""

import os
import re
from collections.abc import Mapping

from schemalint import secrets
from schemalint.errors import UsageError
from schemalint.files.disk import read_text
from schemalint.mcp.clients import Client, matches

_VARIABLE = (
    r"\$\{(?:(?P<kind>env|input|command|config):(?!-))?"
    r"(?P<name>[\w./-]+)(?::-(?P<default>[^}]*))?\}"
)
_FILE = r"\{file:(?P<file>[^}]+)\}"
_FORMS = {
    "braces": _VARIABLE,
    "bare": _VARIABLE,
    "braces-and-files": rf"{_VARIABLE}|\${_FILE}",
    "no-dollar": rf"\{{(?P<kind>env):(?P<name>[^}}]+)\}}|{_FILE}",
}
ANY_VARIABLE = r"\$?\{(?:env|file|input):[^}]+\}|\$\{[\w/]+\}|\$[A-Z_][A-Z\d_]*"  # with no default


class Variables:
    """Expands the settings of one server, and tells the redactor the values."""

    def __init__(
        self,
        workspace: str,
        inputs: Mapping[str, str] | None = None,
        client: Client | None = None,  # whose config it is, if not ours
        folder: str = ".",  # of the config, where the path of a file to read starts
    ) -> None:
        self._client, self._folder = client, folder
        self.remote = False  # the values go to a URL
        self.unset: list[str] = []  # the names of those that the client does without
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
        return text if forms == "none" else re.sub(_FORMS[forms], self._value, text)

    def _in_braces(self, found: re.Match[str]) -> str:
        """One that is not set stays as it is, since it may be meant for a shell."""
        return f"${{{found[1]}}}" if found[1] in self.environment else found[0]

    def path(self, text: str) -> str:
        return os.path.join(self.workspace, os.path.expanduser(self.expand(text)))

    def _value(self, found: re.Match[str]) -> str:
        if file := found.groupdict().get("file"):
            return self._from_file(file)
        kind, name, default = map(found.groupdict().get, ("kind", "name", "default"))
        assert name
        if kind in ("command", "config"):
            raise UsageError(f"only the editor knows ${{{kind}:{name}}}")
        if kind is None and name in self._places:
            return self._places[name]
        if kind == "input":
            name, default = "MCP_INPUT_" + re.sub(r"\W", "_", name).upper(), self._inputs.get(name)
        elif not name.isidentifier():  # such as a shell script's ${1}
            return found[0]
        value = self.from_environment(name)
        if not value and default is not None:
            value = default
        if value is None:
            return self._when_unset(name, found[0], is_input=kind == "input")
        # What an editor prompts for is nearly always a key.
        secrets.remember_setting("key" if kind == "input" else name, value)
        return value

    def _when_unset(self, name: str, written: str, is_input: bool) -> str:
        if is_input or self._client is None or self._client.unset == "fails":
            stands_for = f", which stands for {written}," if is_input else ""
            raise UsageError(f"the environment variable {name}{stands_for} is not set")
        self.unset.append(name)
        return written if self._client.unset == "kept" else ""

    def _from_file(self, path: str) -> str:
        path = os.path.join(self._folder, os.path.expanduser(path))
        secrets.remember(value := read_text(path, regular_only=True).strip())
        return value

    def from_environment(self, name: str) -> str | None:
        value = self.environment.get(name.upper() if os.name == "nt" else name)
        if self.remote and self._client and matches(self._client.never_sent, name, value or ""):
            raise UsageError(
                f"not run, since {self._client.name} never sends {name} to a server's URL; "
                "to send it, copy it to a variable of another name"
            )
        return value
