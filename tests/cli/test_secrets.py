"""A made-up marker is planted in each place of each kind of input, and sought in all output."""

import base64
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from schemalint import secrets
from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import STRING, obj, tool

MARKER = "zebrafish"  # nothing in its shape tells that it is a secret
KEY = "q7Zebra4Fish9Lx2Wm"
FORMATS = ["text", "concise", "json", "markdown", "sarif", "github", "junit"]
FAULTY = obj(count={"type": "int"})
FUNCTION = {"name": "act", "description": "Acts.", "parameters": FAULTY, "strict": True}
INPUTS = {
    "anthropic": {
        "model": "m",
        "system": "Be brief.",
        "metadata": {"user_id": "u"},
        "tools": [tool(FAULTY) | {"cache_control": {"type": "ephemeral"}, "input_examples": [{}]}],
        "tool_choice": {"type": "auto"},
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
    },
    "chat": {
        "model": "m",
        "tools": [{"type": "function", "function": FUNCTION}],
        "tool_choice": "auto",
        "messages": [{"role": "user", "content": "Hi"}],
    },
    "responses": {
        "model": "m",
        "input": "Hi",
        "tools": [{"type": "function", **FUNCTION}, {"type": "mcp", "headers": {"A": "b"}}],
    },
    "gemini": {
        "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        "tools": [{"functionDeclarations": [{"name": "act", "parametersJsonSchema": FAULTY}]}],
    },
    "mcp": [
        mcp_tool("act", FAULTY, title="T", icons=[], _meta={}, outputSchema=obj())
        | {"annotations": {"readOnlyHint": True}}
    ],
    "settings": {"agent": {"login": "me", "tools": [tool(FAULTY)]}},
}
SCHEMAS = ("input_schema", "parameters", "parametersJsonSchema", "inputSchema", "outputSchema")
NAMES = ("name", "description", "role", "model", "type", "tool_choice")  # public, as strings


def planted(value, key=None):
    """Copies of the value, each with the marker in one place outside the schemas."""
    if key not in NAMES:
        yield MARKER
    yield [MARKER]
    if key in SCHEMAS:
        return
    yield {"inner": MARKER}
    if type(value) is dict:
        yield value | {"extra": MARKER}
        for name, member in value.items():
            yield from (value | {name: copy} for copy in planted(member, name))
    elif type(value) is list:
        for index, member in enumerate(value):
            yield from ([*value[:index], copy, *value[index + 1 :]] for copy in planted(member))


def all_output(cli, *arguments, targets="all"):
    runs = [["--format", form, "--notes", "--show-skipped"] for form in FORMATS]
    runs += [["--diff"], ["--statistics"], ["--update-baseline"]]
    shown = [cli("check", "-t", targets, *arguments, *run).output for run in runs]
    for form in ("json", "html"):
        shown += [cli("compat", "-t", targets, *arguments, "--format", form).output]
    shown += [cli("convert", "-t", "openai-strict", *arguments).stderr]
    return "".join([*shown, *(path.read_text() for path in Path().glob("*baseline.json"))])


def leaks(text, marker=MARKER):
    return [line for line in text.splitlines() if marker.lower() in line.lower()]


@pytest.mark.slow
@pytest.mark.parametrize("kind", INPUTS)
def test_no_value_outside_a_schema_is_shown(write, cli, kind):
    paths = []
    for index, value in enumerate(planted(INPUTS[kind])):
        paths.append(write(f"{index}.json", json.dumps(value)).name)
        paths.append(write(f"{index}.yaml", f"# {MARKER}\n{yaml.safe_dump(value)}").name)
    shown = all_output(cli, *paths, targets="openai-strict,anthropic,gemini,mcp")
    for path in paths[::2]:  # these stop at the first file that cannot be read
        shown += cli("compat", path, "-t", "openai-strict,gemini").output
        shown += cli("convert", path, "-t", "gemini").stderr
        shown += cli("convert", path, "--request").stderr
    assert "invalid-schema" in shown
    assert not leaks(shown), "\n".join(leaks(shown))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", f"tools: []\npassword: !{MARKER} x"),
        ("a.yaml", f"tools: []\npassword: *{MARKER}"),
        ("a.yaml", f"tools: []\npassword: @{MARKER}"),
        ("a.json", f'{{"tools": [], "password": {MARKER}}}'),
        ("a.jsonl", f'{{"tools": []}}\n{MARKER}'),
        (".env", f"A={MARKER}"),
        ("schemalint.toml", f"[servers.a]\nenv = {{ A = {MARKER} }}"),
    ],
)
def test_a_parse_error_quotes_nothing(write, cli, name, text):
    write(name, text)
    shown = all_output(cli, name, targets="openai")
    assert name in shown and leaks(shown) == []


@pytest.mark.parametrize(
    "reference",
    [
        f"https://me:{MARKER}@example.test/a.json",
        f"https://{MARKER}@example.test/a.json",
        f"https://me:{MARKER * 12}@example.test/a.json",
        f"https://example.test/a.json?v=1&access={MARKER}#/a",
        f"https://example.test/{KEY}{MARKER}/a.json",
        f"parts.json?sig={MARKER}",
    ],
)
def test_a_reference_is_shown_without_its_login(write, cli, reference):
    schema = obj(a={"$ref": reference})
    write("a.json", [mcp_tool("act", schema, outputSchema=schema)])
    shown = all_output(cli, "a.json", targets="openai,mcp")
    assert "the reference" in shown and leaks(shown) == []


GIVEN = [
    ("API_KEY", KEY),
    ("ANYTHING", KEY),
    ("DATABASE_URL", f"postgres://me:{KEY}@db/main"),
    ("SETTINGS", json.dumps({"user": "me", "token": KEY})),
    ("CONNECTION", f"Server=db;Password={KEY};Pooling=true"),
    ("AUTHORIZATION", f"Bearer {KEY}"),
]


def server_command(*words):
    return ["--mcp", shlex.join(words)]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), GIVEN)
def test_a_key_that_a_server_puts_in_its_tools(write, cli, name, value):
    properties = {
        KEY: {"type": KEY},
        "a": STRING | {"format": "x" * 50 + KEY, "pattern": f"({KEY}"},
    }
    write("listed", [mcp_tool(f"a.{KEY}", obj([f"{KEY}_"], **properties))])
    server = server_command(f"{name}={value}", *PLAIN_SERVER, "listed")
    shown = all_output(cli, *server, targets="openai-strict")
    assert "a.***" in shown and leaks(shown, KEY[:6]) == []
    assert cli("check", "-t", "openai-strict", *server).exit_code == 0  # the baseline still matches


@pytest.mark.parametrize("inherited", [True, False])
@pytest.mark.parametrize(("name", "value"), GIVEN)
def test_a_part_that_a_server_prints(write, cli, monkeypatch, name, value, inherited):
    word = KEY if name == "ANYTHING" else MARKER
    value = value.replace(KEY, word)
    write("dies.py", f"raise SystemExit('Refused {word}.')")
    if inherited:
        monkeypatch.setenv(name, value)
    given = [] if inherited else [f"{name}={value}"]
    assert "Refused ***." in cli("check", *server_command(*given, sys.executable, "dies.py")).stderr


def test_a_key_among_a_servers_arguments(write, cli):
    write("dies.py", "import sys; sys.exit(' '.join(sys.argv[1:]))")
    arguments = [KEY, f"postgres://me:{MARKER}@db", "--verbose"]
    shown = cli("check", *server_command(sys.executable, "dies.py", *arguments)).stderr
    assert "said: *** postgres://***@db --verbose" in shown


def test_a_short_password_or_an_encoded_one_in_a_servers_log(write, cli):
    write(
        "dies.py",
        "import base64, os, sys; sys.exit(f'{sys.argv[2]} {base64.b64encode(os.environb[b\"TOKEN\"])}')",
    )
    command = server_command("TOKEN=open sesame", sys.executable, "dies.py", "-p", "abc123xyz")
    assert "said: *** b'***='" in cli("check", *command).stderr


def test_a_header_without_quotes_is_not_taken_for_paths(cli):
    url = "http://127.0.0.1:1/mcp"
    shown = cli("check", "--mcp-url", url, "--header", "Authorization:", "Bearer", MARKER).stderr
    assert "in quotes" in shown and MARKER not in shown


def test_a_misplaced_argument(cli):
    shown = cli("validate", "a", "b", f"https://me:{MARKER}@example.test").stderr
    assert "https://***@example.test" in shown


def test_ordinary_values_do_not_garble_findings(write, cli):
    schema = obj(password={"type": "int"}, region={"type": "us-east-1"}, token="string")
    write("listed", [mcp_tool("test.production", schema)])
    ordinary = ["DEBUG=1", "MODE=production", "API_KEY=test", "DB_PASSWORD=password", "R=us-east-1"]
    shown = cli("check", "--format", "concise", *server_command(*ordinary, *PLAIN_SERVER, "listed"))
    assert "***" not in shown.output
    assert all(word in shown.stdout for word in ("test.production", "/password", "us-east-1"))


@pytest.mark.parametrize(
    "text",
    [
        "https://json-schema.org/draft/2020-12/schema#/$defs/Some2020LongDefinitionName",
        r'the pattern "^https?://[^@]+@(?=a)\w+$"',
        r'the pattern "^https://a\.test/watch\?v=[\w-]+&t=(\d+)&list=.*$"',
        "https://a.test/search?q={query}",
        "Basic authentication, Basic Information, Basic arithmetic",
        '"sort_key": "created_at", "max_tokens": 1024',
        "sk-learn-classifier, claude-sonnet-4-5-20250929, node_modules/@scope/a.json",
    ],
)
def test_what_is_no_secret_stays(text):
    assert secrets.redact(text) == text


@pytest.mark.parametrize("login", ["me:zebra", "me:zebras", "me:zebraé", f"{KEY}:"])
def test_a_basic_login_is_masked(login):
    header = f"Basic {base64.b64encode(login.encode()).decode()}"
    assert secrets.redact(f"Refused '{header}'.") == "Refused 'Basic ***'."


@pytest.mark.parametrize(("recorded", "checked"), [("development", KEY), (KEY, "development")])
def test_a_baseline_holds_whichever_secrets_are_set(write, cli, monkeypatch, recorded, checked):
    def check(key, *options, **properties):
        monkeypatch.setenv("API_KEY", key)
        schema = obj(development_mode={"type": "int"}, **properties)
        write("a.json", tool(schema, "start_development"))
        return cli("check", "-t", "openai-strict", *options)

    check(recorded, "--update-baseline")
    done = check(checked)
    assert done.exit_code == 0 and "stale" not in done.stderr
    assert check(checked, other_mode={"type": "int"}).exit_code == 1


def test_the_users_data_stays_whole(write, cli, monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    default = f"https://me:{KEY}@example.test/?a=b"
    path = write("a.json", json.dumps(tool(obj(a={"type": "str", "default": default}))))
    shown = cli("check", "--diff")
    assert KEY not in shown.output and "does not apply" in shown.stderr
    for target in ("openai", "openai-strict"):
        assert default in cli("convert", "a.json", "-t", target).stdout
    cli("check", "--fix")
    assert json.loads(path.read_text()) == tool(obj(a=STRING | {"default": default}))


def test_a_report_in_json_stays_json(write, cli, monkeypatch):
    monkeypatch.setenv("API_KEY", 'a1"b2\\c3')
    write("a.json", tool(obj(a={"type": 'a1"b2\\c3'})))
    [finding] = json.loads(cli("check", "-t", "openai", "--format", "json").stdout)["findings"]
    assert finding["message"].endswith('"type": "***"')


@pytest.mark.parametrize("form", ["text", "json"])
def test_validate_masks_what_it_quotes(write, cli, monkeypatch, form):
    monkeypatch.setenv("API_KEY", KEY)
    write("a.json", tool(obj(a={"type": "integer"})))
    arguments = json.dumps({"a": KEY, "password": "hunter2"})
    shown = cli("validate", "a.json", "-", "--tool", "act", "--format", form, input=arguments)
    assert "***" in shown.stdout and KEY not in shown.output and "hunter2" not in shown.output


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@pytest.mark.parametrize("dump", [yaml.safe_dump, lambda value: json.dumps(value, indent=1)])
def test_a_patch_beside_a_secret_still_applies(write, cli, dump):
    extras = {"input_examples": [{"count": MARKER}], "login": MARKER}
    tools = [tool(FAULTY | {"type": "dict"}, f"act{n}") | extras for n in range(3)]
    text = dump(json.loads(json.dumps({"api_key": MARKER, "tools": tools})))
    path = write("a", text)
    patch = cli("check", "a", "--diff").stdout
    cli("check", "a", "--fix")
    fixed = path.read_text()
    path.write_text(text)
    subprocess.run(["patch", "--fuzz=0", "-p0"], input=patch, text=True, check=True)
    assert MARKER not in patch and path.read_text() == fixed != text
