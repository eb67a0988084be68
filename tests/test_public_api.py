"""An editor can explain the public names, and type checkers catch their misuse."""

import ast
import doctest
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import typing
from importlib.util import find_spec

import msgspec
import pytest

import schemalint
from schemalint.toolset.options import Options
from schemalint.types import ApiName
from schemalint.wire.apis import APIS
from tests.support import ROOT, obj, tool

PUBLIC = {name: getattr(schemalint, name) for name in schemalint.__all__}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("schemalint")


def members(kind):
    """The public methods and properties of a class, as functions."""
    for base in filter(is_ours, kind.__mro__):
        for name, member in vars(base).items():
            function = getattr(member, "fget", None) or getattr(member, "_compute", member)
            if inspect.isfunction(function) and not name.startswith("_"):
                yield name, function


def test_the_module_of_types_needs_no_import_of_its_own():
    program = "import schemalint; schemalint.types.ApiName"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_dir_shows_the_public_names_before_any_is_used():
    program = "import schemalint; print(*(n for n in dir(schemalint) if n[0] != '_'))"
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert shown.split() == sorted(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_each_name_has_a_docstring_that_stands_alone(name):
    value = PUBLIC[name]
    for label, each in [(name, value), *(members(value) if name in CLASSES else ())]:
        assert each.__doc__, label
        assert not re.search(r"docs/|\.md\b", each.__doc__), label


@pytest.mark.parametrize("name", CLASSES)
def test_each_field_is_described(name):
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(CLASSES[name]))).body
    for field, after in zip(definition.body, [*definition.body[1:], None], strict=True):
        if isinstance(field, ast.AnnAssign) and not field.target.id.startswith("_"):
            in_docstring = f"{field.target.id}: " in CLASSES[name].__doc__
            assert in_docstring or isinstance(after, ast.Expr), field.target.id


def classes_in(hint):
    yield typing.get_origin(hint) or hint
    for argument in typing.get_args(hint):
        yield from classes_in(argument)


def test_whatever_is_returned_is_exported():
    functions = [value for value in PUBLIC.values() if inspect.isfunction(value)]
    functions += [function for kind in CLASSES.values() for _, function in members(kind)]
    hints = [typing.get_type_hints(function).get("return") for function in functions]
    for kind in CLASSES.values():
        fields = typing.get_type_hints(kind).items()
        hints += [hint for name, hint in fields if name != "origin" and name[0] != "_"]
    returned = {kind for hint in hints for kind in classes_in(hint) if inspect.isclass(kind)}
    assert schemalint.Skipped in returned
    assert set(filter(is_ours, returned)) <= set(CLASSES.values())


def test_the_types_name_every_api_and_option():
    assert set(typing.get_args(ApiName)) == APIS.keys()
    fields = {field.name for field in msgspec.structs.fields(Options)}
    assert schemalint.ToolsetOptions.__annotations__.keys() <= fields
    manual = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    for name in schemalint.ToolsetOptions.__annotations__:
        assert f"`{name}`" in schemalint.Toolset.__doc__ and f"| `{name}` |" in manual


@pytest.mark.parametrize(
    "use",
    [
        lambda: schemalint.Toolset(tool(obj()), "openai", lossles=True),
        lambda: schemalint.Output(obj(), "openai", lossles=True),
        lambda: schemalint.prepare({"messages": []}, "openai", lossles=True),
    ],
)
def test_a_misspelt_option_is_named_at_run_time_too(use):
    with pytest.raises(schemalint.UsageError, match=r"did you mean .?lossless") as raised:
        use()
    assert isinstance(raised.value, TypeError)


def test_our_own_settings_are_no_options():
    with pytest.raises(schemalint.UsageError, match="as_written"):
        schemalint.Toolset(tool(obj()), "openai", as_written=True)
    with pytest.raises(schemalint.UsageError, match="on_error"):
        schemalint.Output(obj(), "openai", on_error="skip")


# Each line that ends in "# wrong" has to draw an error, and no other line may.
USAGE = """
from dataclasses import dataclass
from typing import Any, assert_type

import schemalint
from schemalint import Answer, Output, Toolset
from schemalint.integrations.langchain import ConvertTools
from schemalint.types import ApiName, TurnStatus


@dataclass
class Report:
    title: str


def build(api: ApiName, options: schemalint.ToolsetOptions) -> list[Toolset]:
    return [Toolset([], "openai", api=api), Toolset([], ["openai", "gemini"], **options)]


assert_type(Output(Report, "openai"), Output[Report])
assert_type(Output(Report, "openai").parse({}), Answer[Report])
assert_type(Output(Report, "openai").validate("{}").parsed, Report | None)
assert_type(Output(list[Report], "openai").parse({}).parsed, list[Report] | None)
assert_type(Output({"type": "object"}, "openai"), Output[Any])
toolset = Toolset([], "openai", api="openai-responses", lossless=True, on_error="skip")
assert_type(toolset.skipped, list[schemalint.Skipped])
assert_type(toolset.stream().read().status, TurnStatus)
assert_type(schemalint.prepare({}, model="m").toolset, Toolset)
toolset.tool_choice("auto")

Toolset([], "openai", api="nope")  # wrong
Toolset([], "openai", lossles=True)  # wrong
Toolset([], "openai", lossless="yes")  # wrong
Toolset([], "openai", extra="ignore")  # wrong
Toolset([], 5)  # wrong
toolset.tool_choice("banana")  # wrong
Output(Report, "openai", api="nope")  # wrong
Output(Report, "openai", on_error="skip")  # wrong
Output(Report, "openai").parse({}).parsed.title  # wrong
schemalint.prepare({}, api="nope")  # wrong
schemalint.prepare({}, lossles=True)  # wrong
schemalint.lint([], api="nope")  # wrong
schemalint.validate({}, {}, extra="ignore")  # wrong
schemalint.Toolst  # wrong
ConvertTools("openai", lossles=True)  # wrong
"""
# What the manual's shorter examples take for granted.
GIVEN = {
    "schemalint": "import schemalint",
    "client": "client: Any = object()",
    "messages": "messages: list[Any] = []",
    "toolset": "toolset = schemalint.Toolset([], 'openai')",
    "prepared": "prepared = schemalint.prepare({})",
    "Report": "class Report: ...",
}
ONLY_WHEN_STRICT = ("no-untyped-def", "no-untyped-call", "type-arg")


def examples():
    """Each example of the user's manual, and each page's interactive session, as a module."""
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        if page.name == "architecture.md":  # its examples are parts of this package
            continue
        text, stem = page.read_text(encoding="utf-8"), page.stem.replace("-", "_")
        session = "".join(step.source for step in doctest.DocTestParser().get_examples(text))
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", text)
        for number, code in enumerate(filter(None, (session, *blocks))):
            yield f"{stem}_{number}.py", with_what_is_given(code)


def with_what_is_given(code):
    nodes = list(ast.walk(ast.parse(code)))
    used = {"schemalint", *(node.id for node in nodes if isinstance(node, ast.Name))}
    made = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
    made |= {name for name in used if re.search(rf"(?m)^\s*{name}(:.*)? = ", code)}
    given = [line for name, line in GIVEN.items() if name in used - made]
    code = code.replace("import litellm", "litellm: Any = None")  # a checker needs minutes for it
    return "\n".join(["from typing import Any", *given, code])


def mypy_errors(folder):
    """With the project's own strict settings, so that its cache of the frameworks serves."""
    found = map(
        json.loads, filter(None, run("mypy", "-O", "json", *folder.glob("*.py")).split("\n"))
    )
    errors = [e for e in found if e["severity"] == "error" and e["code"] not in ONLY_WHEN_STRICT]
    return [(e["file"], e["line"], e["message"]) for e in errors if folder.name in e["file"]]


def pyright_errors(folder):
    if not shutil.which("node"):  # it would download one
        pytest.skip("pyright needs Node.js")
    (folder / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(ROOT)]}))
    done = run("pyright", "--outputjson", "--pythonpath", sys.executable, "-p", folder)
    found = [e for e in json.loads(done)["generalDiagnostics"] if e["severity"] == "error"]
    return [(e["file"], e["range"]["start"]["line"] + 1, e["message"]) for e in found]


def run(*command):
    offline = os.environ | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}  # no look for a newer version
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, env=offline, capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("checker", "errors"), [("mypy", mypy_errors), ("pyright", pyright_errors)]
)
def test_a_type_checker_passes_the_manual_and_catches_mistakes(tmp_path, checker, errors):
    if not find_spec(checker):
        pytest.skip(f"{checker} is not installed")
    modules = dict(examples())
    assert len(modules) > 10
    for name, code in (modules | {"usage.py": USAGE}).items():
        (tmp_path / name).write_text(code, encoding="utf-8")
    found = errors(tmp_path)
    wrong = {n for n, line in enumerate(USAGE.splitlines(), 1) if line.endswith("# wrong")}
    expected = [error for error in found if error[0].endswith("usage.py") and error[1] in wrong]
    unexpected = [str(error) for error in found if error not in expected]
    assert not unexpected, "\n".join(unexpected)
    assert {line for _, line, _ in expected} == wrong
