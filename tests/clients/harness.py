"""Runs the real Codex, Gemini CLI, OpenCode and AI SDK against a provider on loopback.

Copy package.json to a folder, run `npm install --ignore-scripts` there, and name it in
SCHEMALINT_TEST_CLIENTS. A client gets an empty home, none of our environment, no shell or file
tools, and a network namespace that holds only itself and the test's servers.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from tests.clients import confinement
from tests.clients.provider import Model, provider

HERE = Path(__file__).parent


class Setup(NamedTuple):
    packages: Path  # node_modules
    home: Path
    url: str
    server: list  # the command of the MCP server, which each client knows as "s"
    api: str | None
    model: str | None

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


def _codex(setup):
    unwanted = "plugins apps shell_tool unified_exec view_image goals shell_snapshot"
    setup.write(
        ".codex/config.toml",
        f"""
        model = "{setup.model or "mock"}"
        model_provider = "mock"
        check_for_update_on_startup = false
        sandbox_mode = "read-only"
        web_search = "disabled"
        agents.enabled = false
        analytics.enabled = false
        feedback.enabled = false
        otel = {{ exporter = "none", metrics_exporter = "none" }}
        features = {{ {", ".join(f"{name} = false" for name in unwanted.split())} }}

        [model_providers.mock]
        name = "mock"
        base_url = "{setup.url}/v1"
        env_key = "MOCK_KEY"
        wire_api = "responses"

        [mcp_servers.s]
        command = {json.dumps(setup.server[0])}
        args = {json.dumps(setup.server[1:])}
        required = true
        startup_timeout_sec = 60
        default_tools_approval_mode = "approve"
        """,
    )
    command = [setup.packages / ".bin/codex", "exec", "--skip-git-repo-check", "Hi"]
    return command, {"MOCK_KEY": "x"}


def _gemini_cli(setup):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "telemetry": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "tools": {"core": ["mcp_s_*"]},
        "mcpServers": {"s": {"command": setup.server[0], "args": setup.server[1:], "trust": True}},
    }
    setup.write(".gemini/settings.json", json.dumps(settings))
    command = [setup.packages / ".bin/gemini", "-p", "Hi", "-m", setup.model or "gemini-2.5-flash"]
    return command, {
        "GEMINI_API_KEY": "x",
        "GOOGLE_GEMINI_BASE_URL": setup.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


def _opencode(setup):
    # It converts schemas by the provider's name and the model's.
    name, package, model = {
        "openai-chat": ("mock", "openai-compatible", "mock"),
        "openai-responses": ("openai", "openai", "gpt-5"),
        "anthropic-messages": ("anthropic", "anthropic", "claude-sonnet-4-5"),
        "gemini-generate-content": ("google", "google", "gemini-2.5-flash"),
    }[setup.api or "openai-chat"]
    model, options = setup.model or model, {"baseURL": f"{setup.url}/v1", "apiKey": "x"}
    settings = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": [name],
        "model": f"{name}/{model}",
        "provider": {
            name: {"npm": f"@ai-sdk/{package}", "options": options, "models": {model: {}}}
        },
        "permission": {"*": "deny", "s_*": "allow"},
        "mcp": {"s": {"type": "local", "command": setup.server, "timeout": 60_000}},
    }
    setup.write(".config/opencode/opencode.json", json.dumps(settings))
    unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
    program = next(setup.packages.glob("opencode-linux-*/bin/opencode"))
    command = [program, "run", "--pure", "--title", "Test", "Hi"]
    return command, variables | {"npm_config_offline": "true"}


def _ai_sdk(setup):
    (setup.home / "node_modules").symlink_to(setup.packages)
    script = shutil.copy(HERE / "ai_sdk.mjs", setup.home)
    api = setup.api or "openai-responses"
    return ["node", script, api, setup.model or "mock", setup.url, *setup.server], {}


CLIENTS = {"codex": _codex, "gemini-cli": _gemini_cli, "opencode": _opencode, "ai-sdk": _ai_sdk}


class Run(NamedTuple):
    status: int
    output: str  # the client's, on both streams
    requests: list  # of `Seen`, as the provider got them
    calls: list  # of (name, arguments), as the MCP server got them

    @property
    def tools(self):
        """Those of the first request that has any."""
        return next((seen.tools for seen in self.requests if seen.tools), [])


def run(client, tools, answer=None, *, api=None, model=None, proxy=(), between=nullcontext):
    """One conversation of a client that has an MCP server with these `tools`.

    `answer` gives the provider's reply to each request, as a `Model` does. `api` and `model` are
    for the client to use, where it has a choice. With `proxy`, the server stands behind
    `schemalint proxy` with those options. `between` is a context manager that takes the provider's
    URL and gives the one for the client. `answer` and `between` have to be fit for pickle.
    """
    folder = os.environ.get("SCHEMALINT_TEST_CLIENTS")
    if not folder:
        pytest.skip("needs SCHEMALINT_TEST_CLIENTS; see tests/clients/harness.py")
    if reason := confinement.why_impossible():
        pytest.skip(f"a real client runs only in a network namespace: {reason}")
    with TemporaryDirectory() as home:
        setup = Setup(Path(folder).resolve() / "node_modules", Path(home), "", [], api, model)
        setup.write("tools.json", json.dumps(tools))
        setup.write("calls.jsonl", "")
        server = [
            sys.executable,
            str(HERE / "server.py"),
            f"{home}/tools.json",
            f"{home}/calls.jsonl",
        ]
        if proxy:
            ours = ["env", f"PYTHONPATH={confinement.ROOT}", sys.executable, "-m", "schemalint"]
            server = [*ours, "proxy", *proxy, "--", *server]
        setup = setup._replace(server=server)
        return confinement.confined(_converse, client, setup, answer or Model(), between)


def _converse(client, setup, answer, between):
    assert confinement.is_confined()
    (work := setup.home / "work").mkdir()
    with provider(answer) as server, between(server.url) as url:
        command, variables = CLIENTS[client](setup._replace(url=url))
        path = os.pathsep.join([os.path.dirname(shutil.which("node")), os.defpath])
        variables |= {"HOME": str(setup.home), "TMPDIR": str(work), "PATH": path}
        # Into a file, since a pipe would stay open for as long as any child of the client lives.
        with (log := setup.home / "output").open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            done = subprocess.run(command, cwd=work, env=variables, timeout=150, **streams)
    lines = (setup.home / "calls.jsonl").read_text().splitlines()
    calls = [tuple(json.loads(line)) for line in lines]
    return Run(done.returncode, log.read_text(errors="replace"), server.seen, calls)
