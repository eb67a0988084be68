"""`schemalint diff` and `schemalint snapshot`."""

import json
import os
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.mcp.running import PLAIN_SERVER
from tests.support import INTEGER, ROOT, STRING, obj

FORMATS = ["text", "concise", "json", "markdown", "sarif", "github", "junit"]


def tool(name="find", **properties):
    return {"name": name, "description": f"Does {name}.", "inputSchema": obj(**properties)}


def listed(result):
    assert result.exit_code != 2, result.stderr
    found = json.loads(result.stdout)["differences"]
    return [(each["verdict"], each["tool"], each["message"]) for each in found]


@pytest.fixture
def diff(cli):
    return lambda *arguments: listed(cli("diff", "--format", "json", *arguments))


@pytest.fixture
def pair(write):
    write("old.json", [tool(q=STRING, n=INTEGER), tool("drop")])
    write("new.json", [tool(q=STRING, n=INTEGER | {"minimum": 1}, more=STRING)])
    return "old.json", "new.json"


def test_a_break_is_shown_at_its_line_in_the_new_file(pair, cli):
    result = cli("diff", *pair)
    assert result.exit_code == 1
    assert 'error[breaking-change]: "n" now has minimum 1\n  --> new.json:11:9' in result.stdout
    assert '   = worked before: {"n": 0}\n' in result.stdout
    assert "the tool was removed\n  --> old.json  (drop)" in result.stdout
    assert 'compatible: find: "more" was added' in result.stdout
    assert "Compared 2 tools with 1: 2 breaking, 1 compatible. They now take" in result.stdout


@pytest.mark.parametrize("form", FORMATS)
def test_each_format_has_the_break_and_its_example(pair, cli, form):
    result = cli("diff", *pair, "--format", form)
    assert result.exit_code == 1 and "now has minimum 1" in result.stdout
    assert "the tool was removed" in result.stdout
    if form == "json":
        assert {"n": 0} in [each["example"] for each in json.loads(result.stdout)["differences"]]
    elif form == "sarif":
        schema = json.loads((ROOT / "tests/data/sarif-2.1.0.json").read_text())
        jsonschema.validate(json.loads(result.stdout), schema)
    elif form == "junit":
        assert ElementTree.fromstring(result.stdout)[0].get("failures") == "2"
    assert cli("diff", "new.json", "new.json", "--format", form).exit_code == 0


@pytest.mark.parametrize("form", FORMATS)
def test_a_users_text_stays_text(write, cli, form):
    name, key = "<img src=x>|\n::error ::x\x1b[2J", "sk-proj-" + "a1B2c3D4" * 6
    write("old.json", [tool(name, **{name: {"enum": [key, "b"]}})])
    write("new.json", [tool(name, **{name: {"enum": ["b"]}})])
    result = cli("diff", "old.json", "new.json", "--format", form)
    assert result.exit_code == 1 and "\x1b" not in result.stdout and key[:30] not in result.stdout
    assert "\n::error ::x" not in result.stdout
    assert form not in ("markdown", "junit") or "<img" not in result.stdout


def test_a_break_is_accepted_by_a_flag(pair, cli):
    assert cli("diff", *pair, "--accept", "drop").exit_code == 1
    assert cli("diff", *pair, "--accept", "drop:n", "--accept", "find").exit_code == 1
    result = cli("diff", *pair, "--accept", "drop", "--accept", "f*:n", "--accept", "find:q")
    assert result.exit_code == 0 and "accepted: drop: the tool was removed" in result.stdout
    assert result.stderr == "unused --accept: find:q\n"


def test_a_break_is_accepted_only_by_an_ignore_that_names_it(pair, write, cli):
    write("schemalint.toml", 'ignore = ["*"]\n[per-tool-ignores]\ndrop = ["breaking-change"]')
    assert cli("diff", *pair).exit_code == 1
    ignores = 'drop = ["breaking-change"]\nfind = ["breaking-change:n", "unproven-change"]'
    write("schemalint.toml", f"[per-tool-ignores]\n{ignores}")
    result = cli("diff", *pair)
    assert result.exit_code == 0
    assert result.stderr == 'unused ignore: "unproven-change" for the tool "find"\n'
    assert "unused" not in cli("check").stderr
    assert cli("check", "--select", "breaking-change").exit_code == 2


def test_tools_are_matched_by_name_and_namesakes_by_file(write, diff):
    write("old/a.json", [tool("moved", q=STRING), tool("search", a=STRING)])
    write("old/b.json", [tool("search", b=STRING)])
    write("new/a.json", [tool("search", a=STRING)])
    write("new/b.json", [tool("search", a=STRING)])
    write("new/c.yaml", [tool("moved", q=STRING)])
    assert diff("old", "new") == [
        ("breaking", "search", '"b" was removed; it looks renamed to "a"')
    ]


def test_two_bare_schemas_are_one_tool(write, diff):
    write("v1.json", obj(a=STRING))
    write("v2.json", obj(a=STRING, b=STRING))
    assert diff("v1.json", "v2.json") == [("compatible", "v2", '"b" was added')]


def test_a_change_in_a_referred_file_is_shown_there(write, cli):
    for folder, kind in (("old", STRING), ("new", INTEGER)):
        write(f"{folder}/a.json", tool(place={"$ref": "place.json"}))
        write(f"{folder}/place.json", obj(zip=kind))
    assert "new/place.json:4:5: breaking" in cli("diff", "old", "new", "--format", "concise").stdout


def test_targets_list_what_they_now_refuse_without_failing(write, cli):
    write("old.json", [tool(link=STRING)])
    write("new.json", [tool(link=STRING), tool("a.b")])
    result = cli("diff", "old.json", "new.json", "-t", "openai")
    assert result.exit_code == 0 and "a.b: as it is written, openai refuses" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [[], ["none.json", "new.json"], ["old.json", "none.json"], ["empty", "new.json"], ["old.json", "empty"], [".", "new.json"], ["--base", "main"]],
)  # fmt: skip
def test_nothing_to_compare_is_no_pass(pair, cli, arguments):
    Path("empty").mkdir()
    result = cli("diff", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")


def test_two_versions_of_a_program_keep_their_own_modules(write, diff):
    for folder, kind in (("v1", "str"), ("v2", "int")):
        write(f"{folder}/diffed_kinds.py", f"Kind = {kind}")
        write(f"{folder}/app.py", "from diffed_kinds import Kind\ndef f(a: Kind): ...\nTOOLS = [f]")
    assert diff("v1/app.py:TOOLS", "v2/app.py:TOOLS") == [
        ("breaking", "f", '"a" no longer takes a string')
    ]


def test_a_snapshot_is_stable_and_stands_alone(write, cli, diff):
    gemini = {
        "name": "g",
        "parameters": {"type": "OBJECT", "properties": {"a": {"type": "STRING", "nullable": True}}},
    }
    write(
        "tools/z.json",
        [tool("b", p={"$ref": "part.json"}), tool("a") | {"outputSchema": obj(n=INTEGER)}],
    )
    write("tools/part.json", obj(zip=STRING))
    write("tools/g.json", {"functionDeclarations": [gemini]})
    write("tools/twin.json", [tool("a", other=STRING)])
    text = cli("snapshot", "tools").stdout
    assert [each["name"] for each in json.loads(text)["tools"]] == ["a", "a", "b", "g"]
    write("elsewhere/snapshot.json", text)
    assert cli("snapshot", "elsewhere/snapshot.json").stdout == text
    assert diff("elsewhere/snapshot.json", "tools") == diff("elsewhere/snapshot.json") == []
    write("tools/part.json", obj(zip=INTEGER))
    assert diff("elsewhere/snapshot.json") == [
        ("breaking", "b", '"p.zip" no longer takes a string')
    ]


def test_a_snapshot_invents_no_name(write, cli):
    write("a.json", [tool() | {"name": None}])
    result = cli("snapshot", "a.json")
    assert result.exit_code == 2 and "a.json: a tool has no name" in result.stderr


def test_a_snapshot_holds_no_secret_and_still_compares_equal(write, cli, diff):
    key = "sk-proj-" + "a1B2c3D4" * 6
    write("a.json", [tool(key={"const": key}), {"name": "bare", "inputSchema": obj()}])
    result = cli("snapshot", "a.json")
    assert key not in result.stdout and "masked" in result.stderr
    write("snapshot.json", result.stdout)
    assert diff("snapshot.json", "a.json") == []


@pytest.mark.slow
def test_tools_are_matched_within_their_server(write, cli, diff):
    entry = "[servers.{0}]\ncommand = {1}\nargs = {2}\n"
    servers = [
        entry.format(n, json.dumps(PLAIN_SERVER[0]), json.dumps([*PLAIN_SERVER[1:], n]))
        for n in "ab"
    ]
    write("schemalint.toml", "".join(servers))
    write("a", [tool("search", a=STRING), tool("move")])
    write("b", [tool("search", b=STRING)])
    write("snapshot.json", cli("snapshot", "--server", "a", "--server", "b").stdout)
    write("a", [tool("search", a=STRING)])
    write("b", [tool("search", b=STRING), tool("move")])
    assert diff("snapshot.json") == [
        ("breaking", "move", "the tool was removed; another server has it now"),
        ("compatible", "move", "the tool was added"),
    ]
    write("one.json", cli("snapshot", "--mcp", shlex.join([*PLAIN_SERVER, "a"])).stdout)
    assert diff("one.json", "--server", "a") == []


REMOVED = ("breaking", "find", '"q" was removed')


def test_base_reads_the_revision_and_leaves_the_work_tree(write, git, commit, diff, monkeypatch):
    write("app/tools/é a.json", [tool(q=STRING), tool("ref", p={"$ref": "../part.json"})])
    write("app/part.json", obj(zip=STRING))
    commit()
    write("app/tools/é a.json", [tool(), tool("ref", p={"$ref": "../part.json"})])
    expected = [REMOVED, ("breaking", "ref", '"p.zip" was removed')]
    write("app/part.json", obj(city=INTEGER))
    status = git("status", "--porcelain")
    for arguments in ([], ["app/tools"], [os.path.abspath("app/tools/é a.json")]):
        found = diff("--base", "main", *arguments)
        assert sorted(each for each in found if each[0] == "breaking") == expected
    monkeypatch.chdir("app")
    assert REMOVED in diff("--base", "HEAD", "tools")
    assert git("status", "--porcelain") == status


def test_base_sees_a_path_that_was_deleted_added_or_taken_out_of_the_config(
    write, commit, cli, diff
):
    write("schemalint.toml", 'paths = ["a", "b"]')
    write("a/a.json", tool("a"))
    write("b/b.json", tool("b"))
    commit()
    write("schemalint.toml", 'paths = ["a"]')
    assert diff("--base", "main") == [("breaking", "b", "the tool was removed")]
    shutil.rmtree("b")
    assert diff("--base", "main", "b") == [("breaking", "b", "the tool was removed")]
    write("c.json", tool("c"))
    assert diff("--base", "main", "a", "c.json") == [("compatible", "c", "the tool was added")]
    assert cli("diff", "--base", "main", "c.json").exit_code == 2
    assert cli("diff", "--base", "main", "a", "typo").exit_code == 2


@pytest.mark.parametrize(
    ("source", "target", "folder", "paths"),
    [
        ("app/tools/a.json", "app/tools/b.json", ".", ["app/tools/b.json", "other.json"]),
        ("app/tools", "app/api", "app", ["api"]),
        ("app", "service", "service", []),
        ("app", "service", "service", ["tools/a.json"]),
    ],
)
def test_base_follows_what_was_moved(
    write, git, commit, diff, monkeypatch, source, target, folder, paths
):
    write("app/schemalint.toml", 'paths = ["tools"]')
    write("app/tools/a.json", tool(q=STRING))
    write("other.json", tool("other"))
    commit()
    git("mv", source, target)
    write("app/tools/a.json".replace(source, target), tool())
    monkeypatch.chdir(folder)
    assert diff("--base", "main", *paths) == [REMOVED]


def test_a_new_folder_is_not_the_one_that_gave_it_a_file(write, git, commit, diff):
    for name in ("a/a", "a/b", "c/c"):
        write(f"{name}.json", tool(name[-1]))
    commit()
    os.mkdir("new")
    git("mv", "a/a.json", "new")
    assert diff("--base", "main", "new", "c") == [("compatible", "a", "the tool was added")]


def test_a_python_tools_pattern_keeps_its_meaning_in_a_snapshot(write, cli, diff):
    code = """from pydantic import BaseModel, Field
class Find(BaseModel):
    city: str = Field(pattern=r"^{}+$")
"""
    for name, letter in (("any_script", r"\w"), ("only_ascii", "[a-zA-Z0-9_]")):
        write(f"{name}.py", code.format(letter))
        write(f"{name}.json", cli("snapshot", f"{name}:Find").stdout)
    assert diff("any_script.json", "any_script:Find") == []
    for new in ("only_ascii.json", "only_ascii:Find"):
        assert [verdict for verdict, _, _ in diff("any_script.json", new)] == ["breaking"]


@pytest.mark.slow
def test_a_break_in_the_projects_server_points_at_its_source(write, cli):
    shutil.copy(PLAIN_SERVER[-1], "server.py")
    write("handlers.js", '\nserver.registerTool("find_pin", {});')
    write("old.json", [tool("find_pin", q=STRING)])
    write("listed", [tool("find_pin")])
    command = shlex.join([PLAIN_SERVER[0], "server.py", "listed"])
    result = cli("diff", "old.json", "--mcp", command, "--format", "github")
    assert result.stdout.startswith("::error file=handlers.js,line=2,")


def test_base_takes_todays_config_where_it_had_none(write, commit, diff):
    write("tools/a.json", tool(q=STRING))
    write("fixtures/b.json", tool("fixture"))
    commit()
    write("schemalint.toml", 'paths = ["tools"]')
    write("tools/a.json", tool())
    assert diff("--base", "main") == [REMOVED]


def test_base_follows_a_link_within_the_revision(write, commit, cli, diff, tmp_path_factory):
    write("real/a.json", tool(q=STRING))
    Path("tools").symlink_to("real")
    outside = write(str(tmp_path_factory.mktemp("outside") / "b.json"), tool("b"))
    Path("out.json").symlink_to(outside)
    commit()
    write("real/a.json", tool())
    assert diff("--base", "main", "tools") == diff("--base", "main", "tools/a.json") == [REMOVED]
    assert "leads out" in cli("diff", "--base", "main", "out.json").stderr


@pytest.mark.parametrize(
    "setting", ['paths = ["app.py:TOOLS"]', '[servers.s]\ncommand = "touch"\nargs = ["ran"]']
)
def test_base_runs_nothing(write, commit, cli, setting):
    write("app.py", f"open({os.path.abspath('ran')!r}, 'w')")
    write("a.json", tool())
    write("schemalint.toml", setting)
    commit()
    for config in (setting, ""):
        write("schemalint.toml", config)
        result = cli("diff", "--base", "main")
        assert result.exit_code == 2 and "schemalint snapshot" in result.stderr
    assert not os.path.exists("ran")
    assert cli("diff", "--base", "main", "a.json").exit_code == 0


@pytest.fixture
def served(write, cli, commit):
    """A project with one server, whose snapshot is committed. Returns how to change its tools."""
    write("schemalint.toml", f"[servers.ours]\ncommand = {[*PLAIN_SERVER, 'listed']}")

    def serve(*tools, snapshot=True):
        write("listed", list(tools))
        if snapshot:
            write("tools.snapshot.json", "")  # as the shell leaves it while the command runs
            write("tools.snapshot.json", cli("snapshot").stdout)

    serve(tool(q=STRING))
    commit()
    return serve


def test_a_server_is_compared_with_its_snapshot_at_the_base(served, diff):
    assert diff("--base", "main") == []
    served(tool())
    assert diff("--base", "main") == diff("--base", "main", "--server", "ours") == [REMOVED]


@pytest.mark.parametrize(
    "tools", [[tool()], [tool(q=STRING, n=INTEGER)], [tool(q=STRING), tool("b")]]
)
def test_a_snapshot_that_is_out_of_date_is_no_pass(served, cli, tools):
    served(*tools, snapshot=False)
    result = cli("diff", "--base", "main")
    assert result.exit_code == 2 and "tools.snapshot.json: it is out of date" in result.stderr


def test_a_description_may_differ_from_the_snapshot(served, cli):
    served(tool(q=STRING) | {"description": "Today is Monday."}, snapshot=False)
    assert cli("diff", "--base", "main").exit_code == 0


def test_a_snapshot_is_not_read_beside_its_server_unless_it_is_named(served, cli):
    assert "Checked 1 tool in 1 server" in cli("check").stdout
    assert len(json.loads(cli("snapshot").stdout)["tools"]) == 1
    assert "Checked 2 tools" in cli("check", "tools.snapshot.json", "--server", "ours").stdout


def test_a_named_file_that_is_excluded_is_not_taken_for_removed(write, commit, cli):
    write("a.json", tool())
    commit()
    write("schemalint.toml", 'exclude = ["a.json"]')
    result = cli("diff", "--base", "main", "a.json")
    assert result.exit_code == 2 and '"exclude"' in result.stderr


def test_an_unknown_revision_or_a_shallow_clone_says_what_to_do(
    write, git, commit, cli, monkeypatch
):
    write("a.json", tool())
    first = commit()
    commit()
    for name in ("mian", "--output=x", ""):
        result = cli("diff", f"--base={name}")
        assert result.exit_code == 2 and "knows no revision" in result.stderr
    git("clone", "--depth=1", Path.cwd().as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    result = cli("diff", "--base", first)
    assert result.exit_code == 2 and "fetch-depth: 0" in result.stderr


def test_a_file_in_a_submodule_is_not_taken_for_new(write, git, commit, cli):
    write("a.json", tool())
    git("update-index", "--add", "--cacheinfo", f"160000,{commit()},sub")
    git("commit", "-m", "Add a submodule")
    write("sub/b.json", tool("b"))
    result = cli("diff", "--base", "main")
    assert result.exit_code == 2 and "submodule" in result.stderr
