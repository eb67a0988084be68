import json
import os
import shlex
import socket
import sys

import pytest

from schemalint.mcp.names import former_name, without_version
from schemalint.mcp.resolve import command_server, split_command, url_server
from tests.mcp.running import KEY, PLAIN_SERVER, SDK_SERVER, mcp_tool, web_server

PLAIN = shlex.join(PLAIN_SERVER)


@pytest.fixture(scope="module")
def address():
    with web_server() as (address, _):
        yield address


def python(code):
    return shlex.join([sys.executable, "-c", code])


def report(cli, *arguments):
    done = cli("check", "--format", "json", *arguments)
    return json.loads(done.stdout)


def test_every_page_is_listed_and_a_malformed_tool_is_a_finding(write, cli):
    write("a.json", [mcp_tool("first"), mcp_tool("second"), mcp_tool("broken", {})])
    checked = report(cli, "--mcp", f"{PLAIN} a.json")
    [finding] = [f for f in checked["findings"] if f["severity"] == "error"]
    assert (checked["summary"]["tools"], finding["tool"]) == (3, "broken")
    assert finding["rule"] == "root-not-object" and "mcp" in finding["targets"]
    assert len(json.loads(cli("convert", "--mcp", f"{PLAIN} a.json", "-t", "openai").stdout)) == 3


@pytest.mark.parametrize(
    "entry", [{"name": "a"}, {"description": "B."}, {"name": "a", "type": "b"}]
)
def test_an_entry_with_no_schema_is_a_finding(write, cli, entry):
    write("a.json", [entry])
    checked = report(cli, "--mcp", f"{PLAIN} a.json")
    assert checked["summary"]["tools"] == 1 and checked["summary"]["errors"]


def test_output_schemas_and_annotations_are_checked(write, cli):
    write(
        "a.json", [mcp_tool("a", outputSchema={"type": "x"}, annotations={"readOnlyHint": "yes"})]
    )
    rules = {finding["rule"] for finding in report(cli, "--mcp", f"{PLAIN} a.json")["findings"]}
    assert rules == {"invalid-output-schema", "invalid-annotation"}


@pytest.mark.parametrize("path", [None, "/mcp?key=secret", "/mcp/", "/sse"])
def test_each_transport_of_the_official_sdk(cli, address, path, monkeypatch):
    monkeypatch.setenv("WORD", "open-sesame")
    at_url = ["--mcp-url", f"{address}{path}", "--header", "Authorization: Bearer ${WORD}"]
    checked = report(cli, *(at_url if path else ["--mcp", shlex.join(SDK_SERVER)]))
    assert checked["summary"]["tools"] == 4
    assert "secret" not in str(checked) and "sesame" not in str(checked)


@pytest.mark.parametrize(
    ("path", "header", "message"),
    [
        ("/mcp", "X-Other: hunter2", "HTTP 401 Unauthorized"),
        ("/sse", "Authorization: Bearer hunter2", "HTTP 403 Forbidden"),
        ("/hunter2", KEY, "HTTP 404 Not Found"),
        ("/status/405/hunter2", KEY, "HTTP 405"),
        ("/status/503?key=hunter2", KEY, "HTTP 503"),
        ("/status/200", KEY, "text/plain"),
        ("/mcp", "Bearer hunter2", '"NAME: VALUE"'),
        ("/mcp", "Key: hunter2\nMore: 1", "HTTP does not allow"),
        ("/mcp", "Key: hunter2 $NOT_SET_HERE", "NOT_SET_HERE is not set"),
    ],
)
def test_a_failure_gives_its_status_and_no_secret(cli, address, path, header, message):
    done = cli("check", "--mcp-url", address + path, "--header", header)
    assert done.exit_code == 2 and message in done.stderr
    assert "hunter2" not in done.output and "sesame" not in done.output


def test_a_closed_port_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = cli("check", "--mcp-url", f"http://me:hunter2@127.0.0.1:{unused.getsockname()[1]}")
    assert done.exit_code == 2 and "cannot connect" in done.stderr and "hunter2" not in done.output


def test_one_header_never_goes_to_two_hosts(cli, address):
    urls = ["--mcp-url", address, "--mcp-url", address.replace("127.0.0.1", "localhost")]
    assert "several hosts" in cli("check", *urls, "--header", KEY).stderr


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import time; time.sleep(60)", "no answer within 2 seconds"),
        ("exit(3)", "exited with status 3"),
        ("import os; exit('Bad key ' + os.environ['A'])", "it last said: Bad key ***"),
        ("import os; exit('No ' + os.environ['DATABASE'])", "it last said: No ***"),
        ("import sys; raise KeyError(sys.argv[2])", "KeyError: '***'"),
    ],
)
def test_a_server_that_hangs_or_dies_is_a_clear_error(cli, code, message, monkeypatch):
    monkeypatch.setenv("DATABASE", "me:hunter4@db")
    timeout = "2" if "sleep" in code else "60"  # a busy machine may take long to start the others
    command = f"A=hunter2 {python(code)} --token hunter3"
    done = cli("compat", "--mcp", command, "--mcp-timeout", timeout)
    assert done.exit_code == 2 and message in done.stderr and "hunter" not in done.output


@pytest.mark.parametrize("reaction", ["crash", "silence"])
def test_a_server_from_before_discovery_is_read(write, cli, reaction):
    write("a.json", [mcp_tool("a")])
    assert report(cli, "--mcp", f"ON_DISCOVERY={reaction} {PLAIN} a.json")["summary"]["tools"] == 1


def test_a_command_may_set_variables_and_its_log_is_not_shown(write, cli, capfd):
    write("a.json", [mcp_tool("a")])
    done = cli("check", "--mcp", f"SEEN=seen A='hunter2 b' {PLAIN} a.json B=c")
    with open("seen") as file:
        seen = json.load(file)
    assert (done.exit_code, seen["A"], seen["args"]) == (0, "hunter2 b", ["a.json", "B=c"])
    assert "hunter2" not in done.output + capfd.readouterr().err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\Python\python.exe D:\srv\main.py", [r"C:\Python\python.exe", r"D:\srv\main.py"]),
        (
            r'"C:\Program Files\node.exe" "C:\a b\" x',
            [r"C:\Program Files\node.exe", "C:\\a b\\", "x"],
        ),
        (r".venv\Scripts\python.exe -m a", [r".venv\Scripts\python.exe", "-m", "a"]),
        (r"srv --root=\\host\share", ["srv", r"--root=\\host\share"]),
        (r"srv 'a b' #1", ["srv", "a b", "#1"]),
        pytest.param(
            r"my\ server \"",
            ["my server", '"'],
            marks=pytest.mark.skipif(os.name == "nt", reason="a backslash escapes nothing there"),
        ),
    ],
)
def test_commands_are_split_into_words(line, words):
    assert split_command(line) == words


def name(text, root="."):
    is_url = text.startswith("http")
    return (url_server(text) if is_url else command_server(split_command(text), root)).name


def test_different_servers_have_different_names():
    servers = [
        *("npx -y one", "npx -y two", "npx -y one --all", "ALL=1 npx -y one"),
        *("node a/index.js", "node b/index.js", "a/server", "b/server"),
        *(
            "docker run -e TOKEN a/b",
            "docker run -e TOKEN a/c",
            "srv --no-auth a",
            "srv --no-auth b",
        ),
        *("https://a.example/x", "https://a.example/y", "https://a.example/x?tools=all"),
    ]
    assert len(set(map(name, servers))) == len(servers)
    assert name("npx -y one@1.2").startswith("<mcp npx (one ")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("npx -y @a/b@1.2.0", "npx -y @a/b@latest"),
        ("srv postgres://me:a@db/x", "srv postgres://me:b@db/x"),
        ("uvx one==1.0", "uvx one"),
        ("TOKEN=a srv --api-key b --secret=c", "TOKEN=d srv --api-key e --secret=f"),
        ("/usr/bin/python s.py", "/opt/venv/bin/python s.py"),
        ("https://a.example/x?api_key=1", "https://me:pw@a.example/x/?api_key=2"),
    ],
)
def test_a_name_outlasts_keys_and_versions(one, other):
    assert name(one) == name(other)


def test_a_name_outlasts_a_move_of_the_project():
    assert name("node /a/s.js", "/a") == name("node /b/c/s.js", "/b/c")


@pytest.mark.parametrize(
    ("server", "former"),
    [
        ("npx -y one --key k", "<mcp npx>"),
        ("npx -y @a/b@1.2 x", "<mcp npx b@1.2>"),
        ("/bin/python3 a/s.py", "<mcp python3 s.py>"),
        ("https://me@a.example:8/x?y=z", "<mcp a.example:8>"),
    ],
)
def test_the_former_name_is_known(server, former):
    assert former_name(name(server)) == without_version(former)


def test_one_servers_baseline_does_not_hide_anothers_errors(write, cli):
    for file in ("a.json", "b.json"):
        write(file, [mcp_tool("a.b")])
    cli("check", "--mcp", f"{PLAIN} a.json", "--update-baseline")
    assert [cli("check", "--mcp", f"{PLAIN} {f}").exit_code for f in ("a.json", "b.json")] == [0, 1]


def test_a_baseline_from_before_names_had_a_checksum_works_and_is_moved(write, cli):
    write("a.json", [mcp_tool("a.b"), mcp_tool("broken", {})])
    old = f"<mcp {os.path.basename(sys.executable)} plain_server.py>"
    shared = {"file": old, "severity": "error", "targets": ["anthropic", "openai"]}
    entries = [
        shared | {"tool": "a.b", "rule": "invalid-name", "keyword": "name"},
        shared | {"tool": "broken", "rule": "root-not-object", "keyword": "type"},
    ]
    baseline = write("schemalint-baseline.json", {"version": 1, "findings": entries})
    check = ["check", "--mcp", f"{PLAIN} a.json"]
    done = cli(*check)
    assert done.exit_code == 0 and "stale" not in done.stderr
    cli(*check, "--update-baseline")
    assert old not in baseline.read_text() and cli(*check).exit_code == 0
