"""Hostile input, each in a process of its own under caps on memory and processor time."""

import json
import os
import resource

import pytest

import schemalint
from schemalint.targets import target_names
from tests.support import INTEGER, STRING, obj, schemalint_process, tool

DEEP = 50_000


def capped(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = schemalint_process(*arguments, preexec_fn=cap, **options)
    assert done.returncode >= 0 and "Traceback" not in done.stderr, done.stderr
    return done


def chain(length, link):
    links = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(length)}
    return obj(a={"$ref": "#/$defs/d0"}) | {"$defs": links | {f"d{length}": STRING}}


def can_be_sent(path):
    """To any target. They take several runs, so that the cap on time holds however many exist."""
    names = target_names()
    for start in range(0, len(names), 6):
        done = capped("compat", path, "-t", ",".join(names[start : start + 6]), "--format", "json")
        (row,) = json.loads(done.stdout)["tools"]
        if any(cell["status"] == "cannot" for cell in row["targets"].values()):
            return False
    return True


def refused(*arguments):
    done = capped(*arguments)
    return done.returncode > 0 and "limit" in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_deep_nesting_in_a_schema(write, name):
    write(name, '{"items":' * DEEP + "{}" + "}" * DEEP)
    assert refused("check", name)


@pytest.mark.parametrize(
    "text",
    ["[" * DEEP + "]" * DEEP, "```\n" + "[" * DEEP + "]" * DEEP, json.dumps("x" * 2**24)],
    ids="abc",
)
def test_deep_or_large_arguments(write, text):
    write("a.json", tool(obj()))
    write("call.txt", text)
    assert refused("validate", "a.json", "call.txt", "--tool", "act")


def test_deep_or_circular_python_values():
    deep, circular = {}, {}
    circular["items"] = circular
    for _ in range(DEEP):
        deep = {"items": deep}
    for value in (deep, circular):
        with pytest.raises(schemalint.LimitError):
            schemalint.lint(tool(value))
        assert "limit" in schemalint.validate({}, value).feedback


def test_the_deepest_schema_allowed_works(write):
    schema = STRING
    for _ in range(98):
        schema = obj(a=schema) | {"default": {}}
    write("a.json", schema)
    assert capped("compat", "a.json").returncode == 0
    write("call.json", '{"a":' * 98 + "1" + "}" * 98)
    assert "expected string" in capped("validate", "a.json", "call.json", "--tool", "a").stdout


def test_a_large_file(write):
    with write("a.json", "").open("wb") as file:
        file.truncate(2**32)
    assert refused("check", "a.json")


def test_definitions_that_double_stay_small(write):
    write("a.json", chain(40, lambda ref: obj(left=ref, right=ref)))
    assert can_be_sent("a.json")
    assert len(capped("convert", "a.json", "-t", "gemini-openapi").stdout) < 5_000_000
    assert (
        capped("check", "--fix", "a.json").returncode == 0 and os.path.getsize("a.json") < 100_000
    )


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_definitions_that_double_on_one_value(write, keyword):
    write("a.json", chain(40, lambda ref: {keyword: [ref, ref]}))
    assert refused("convert", "a.json", "-t", "openai-strict")
    assert capped("check", "a.json", "-t", "openai-strict").returncode == 1


@pytest.mark.parametrize(
    "link",
    [lambda ref: ref, lambda ref: obj(next=ref), lambda ref: ref | STRING],
    ids=["bare", "nested", "typed"],
)
def test_long_chains_of_references(write, link):
    write("a.json", chain(20_000, link))
    assert refused("convert", "a.json", "-t", "openai")
    assert capped("check", "a.json", "--format", "json").returncode == 0
    write("a.json", chain(150, link))
    assert can_be_sent("a.json")


def test_yaml_aliases_that_double(write):
    write(
        "a.yaml",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    )
    assert refused("check", "a.yaml")


def test_a_cycle_of_bare_references(write):
    write("a.json", obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": {"$ref": "#/properties/a"}}})
    assert "circular-reference" in capped("check", "a.json").stdout
    assert "lead to one another" in capped("convert", "a.json", "-t", "openai").stderr


@pytest.mark.parametrize("target", ["openai-strict", "anthropic"])
def test_nested_unions_restore_and_explain_in_good_time(write, target):
    node = {
        "anyOf": [
            obj(a={"$ref": "#/$defs/N"}, **{key: INTEGER}) | {"minProperties": 0} for key in "xy"
        ]
    }
    write("a.json", obj(a={"$ref": "#/$defs/N"}) | {"$defs": {"N": node}})
    for leaf, status in (('{"x": 1}', 0), ("[]", 1)):
        write("call.json", '{"a":' * 60 + leaf + "}" * 60)
        assert (
            capped("validate", "a.json", "call.json", "--tool", "a", "-t", target).returncode
            == status
        )


@pytest.mark.parametrize("pattern", ["^(a+)+$", r"^(?=a)(a+)+\1$"])
def test_a_backtracking_pattern(write, pattern):
    write("a.json", obj(a={"type": "array", "items": {"pattern": pattern}}))
    write("call.json", {"a": ["a" * 100 + "b" * n for n in range(1, 2000)]})
    assert capped("validate", "a.json", "call.json", "--tool", "a").returncode == 1


def test_a_reference_never_leaves_the_project(write, monkeypatch):
    outside = write("outside.json", {"type": "SECRET"}).resolve()
    write("project/a.json", "").with_name("link.txt").symlink_to(outside)
    monkeypatch.chdir("project")
    for reference in (
        "../outside.json",
        outside.as_uri(),
        "link.txt",
        "https://example.invalid/a.json",
    ):
        write("a.json", obj(a={"$ref": reference}))
        output = capped("check", "a.json").stdout
        assert "SECRET" not in output and (
            "outside the project root" in output or "never fetched" in output
        )
        assert capped("convert", "a.json", "-t", "openai").returncode == 1


def test_a_symlink_loop_and_a_named_pipe(write):
    folder = write("tools/a.json", tool(obj())).parent
    (folder / "again").symlink_to(".")
    (folder / "self.json").symlink_to("self.json")
    os.mkfifo(folder / "pipe.json")
    done = capped("check", "tools")
    assert done.returncode == 2 and "Checked 1 tool in 1 file" in done.stdout


def test_a_closed_pipe(write):
    write("a.json", tool(obj()))
    reader, writer = os.pipe()
    os.close(reader)
    done = capped("check", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_full_disk(write):
    write("a.json", json.dumps(tool(obj())))
    with open("/dev/full", "wb") as full:
        assert "No space left" in capped("check", stdout=full).stderr


def listing(item, count, last=None):
    return '{"a": [' + f"{item}," * (count - 1) + (last or item) + "]}"


def recursive_union(size):
    union = {"$ref": "#/$defs/union"}
    branches = {
        f"n{n}": obj(kind={"const": f"k{n}"}, child=union, x=INTEGER) | {"required": ["kind"]}
        for n in range(size)
    }
    branches["union"] = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in branches]}
    return obj(a=union) | {"$defs": branches}


INTEGERS = obj(a={"type": "array", "items": INTEGER})
CONSTANTS = {"oneOf": [{"const": f"value {n}"} for n in range(5000)]}
LARGE_BAD_CALLS = {
    "wrong items": lambda: (INTEGERS, listing('"ab"', 2_000_000), "expected integer"),
    "repairable items": lambda: (INTEGERS, listing('"12"', 2_000_000), "expected integer"),
    "last item": lambda: (INTEGERS, listing("1.0", 500_000, "[]"), "499999"),
    "empty objects": lambda: (INTEGERS, listing("{}", 5_000_000), "which is the limit"),
    "recursive union": lambda: (
        recursive_union(400),
        '{"a":' + '{"kind": "k399", "child":' * 50 + '{"kind": "k7", "x": []}' + "}" * 51,
        "expected integer, got an array",
    ),
    "untagged union": lambda: (
        obj(a={"anyOf": [obj(a={"$ref": "#/properties/a"}) for _ in range(400)]}),
        '{"a":' * 150 + "5" + "}" * 150,
        "/a/a/a",
    ),
    "constants": lambda: (obj(a=CONSTANTS), '{"a": "valeu 77"}', 'did you mean "value 77"'),
    "list of constants": lambda: (
        obj(a={"type": "array", "items": CONSTANTS}),
        listing('"x"', 1_000_000),
        "expected one of",
    ),
}


@pytest.mark.parametrize("case", LARGE_BAD_CALLS.values(), ids=LARGE_BAD_CALLS)
def test_a_large_bad_call_is_explained(write, case):
    schema, text, expected = case()
    write("a.json", tool(schema))
    write("call.txt", text)
    done = capped("validate", "a.json", "call.txt", "--tool", "act", "-t", "anthropic")
    assert done.returncode == 1 and expected in done.stdout


def test_brackets_in_a_string_are_no_containers():
    assert schemalint.validate(obj(a=STRING), {"a": '\\"[{' * 1_000_000}).ok
