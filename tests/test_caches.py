"""What is remembered never changes an answer, keeps a user's object alive, or blocks a fork."""

import gc
import math
import os
import subprocess
import sys
import typing
import weakref
from dataclasses import dataclass, field
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

import schemalint
from schemalint import Namespace, Output, Tool, Toolset, cache, jsondata
from tests.support import ROOT, obj, tool


class User:
    """Has a tool of each kind, and each tool leads back to it."""

    def __init__(self, number):
        self.number = number

        def by_annotation(n: Annotated[int, AfterValidator(self.add)]): ...
        def by_default(n: int = Field(default_factory=self.own)): ...

        class Model(BaseModel):
            n: int = Field(default_factory=self.own)

        @dataclass
        class Record:
            n: int = field(default_factory=self.own)

        class Callable:
            def __call__(_, n: int = Field(default_factory=self.own)): ...

        self.tools = {
            "annotation": by_annotation,
            "default": by_default,
            "model": Model,
            "dataclass": Record,
            "callable": Tool(Callable(), "call"),
            "handler": Tool(obj(n={"type": "integer"}), "plain", handler=self.add),
        }

    def add(self, n):
        return n + self.number

    def own(self):
        return self.number


def run_a_call(toolset):
    call = {"id": "a", "function": {"name": toolset.tools[0]["function"]["name"]}}
    call["function"]["arguments"] = '{"n": 1}'
    reply = {"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    turn = toolset.read(reply)
    assert turn.calls[0].ok and toolset.encode(turn.calls[0].name, {"n": 1})
    toolset.run(turn, {turn.calls[0].name: lambda n: n})
    return toolset


def request(one):
    return {"model": "gpt-5", "messages": [{"role": "user", "content": "Hi"}], "tools": [one]}


USES = {
    "Toolset": lambda one: run_a_call(Toolset([one], "openai-strict")),
    "Namespace": lambda one: run_a_call(Toolset(Namespace("own", [one]), "openai")),
    "prepare": lambda one: run_a_call(schemalint.prepare(request(one), "openai-strict").toolset),
    "lint": lambda one: (schemalint.lint([one, tool(obj())]), schemalint.lint(request(one))),
    "validate": lambda one: schemalint.validate(one, {"n": 1}),
}


def survivors(use, kind):
    """How many of three users are still alive once the program has dropped them."""
    alive = []
    gc.freeze()  # so that a collection looks only at what is made from here on
    try:
        for number in range(3):
            user = User(number)
            user.kept = use(user.tools[kind])  # as an app keeps its toolset
            alive.append(weakref.ref(user))
        del user
        for clear in typing._cleanups:  # Python itself remembers the last few `Annotated[...]`
            clear()
        gc.collect()
    finally:
        gc.unfreeze()
    return sum(reference() is not None for reference in alive)


@pytest.mark.parametrize("kind", User(0).tools)
@pytest.mark.parametrize("use", USES)
def test_a_tool_that_refers_to_its_owner_is_let_go(use, kind):
    assert survivors(USES[use], kind) == 0


@pytest.mark.parametrize("kind", ["model", "dataclass"])
def test_an_output_that_refers_to_its_owner_is_let_go(kind):
    def use(one):
        outputs = Output(one, "openai-strict"), Output(list[one], "anthropic")
        assert outputs[0].validate('{"n": 1}').ok and outputs[1].encode([{"n": 1}])
        return outputs

    assert survivors(use, kind) == 0


def test_tools_that_look_alike_share_a_conversion_but_not_a_parser():
    tools = [User(number).tools["annotation"] for number in (10, 20)]
    toolsets = [Toolset([one], "openai-strict") for one in tools]
    assert toolsets[0]._catalogue.shared is toolsets[1]._catalogue.shared
    for _ in range(2):
        assert [own.validate("by_annotation", {"n": 1}).parsed["n"] for own in toolsets] == [11, 21]
        assert [schemalint.validate(one, {"n": 1}).parsed["n"] for one in tools] == [11, 21]


def test_a_skipped_tool_does_not_shift_the_handlers():
    broken = Tool(obj(a={"$ref": "#/nowhere"}), "act", handler=lambda: "broken")
    sound = Tool(obj(), "act", handler=lambda: "sound")
    toolset = Toolset([broken, [tool(obj(), "a"), tool(obj(), "b")], sound], "mcp", on_error="skip")
    assert "sound" in str(toolset.run({"name": "act", "arguments": {}}))


def with_message(one):
    return request(tool(obj())) | {"messages": [{"role": "user"}, {"role": "user", "content": one}]}


@pytest.mark.parametrize("beside", [1, 10**30])
@pytest.mark.parametrize(
    "use",
    [
        lambda one: Toolset(one, "openai"),
        lambda one: Toolset([tool(obj(), "other"), one], "openai"),
        lambda one: Toolset(Namespace("own", [one]), "openai"),
        lambda one: Toolset(Tool(one, "named"), "openai"),
        lambda one: Output(one["input_schema"], "openai"),
        lambda one: schemalint.prepare(request(one), "openai"),
        lambda one: schemalint.lint(one),
        lambda one: schemalint.lint(request(one)),
        lambda one: schemalint.lint(with_message(one)),
        lambda one: schemalint.validate(one, {"a": None}),
    ],
)
def test_infinity_is_not_taken_for_a_null_that_came_before(use, beside):
    use(tool(obj(a={"enum": [None, beside]})))
    for number in (math.inf, -math.inf, math.nan):
        with pytest.raises(schemalint.InputError, match="not JSON"):
            use(tool(obj(a={"enum": [number, beside]})))


def test_a_default_of_infinity_is_left_out_and_not_shown_as_null():
    import pydantic_ai

    class Limits(BaseModel):
        most: float = math.inf

    def find(most: float = math.inf, steps: tuple[float, ...] = (1.0, math.inf)): ...

    for source in (Limits, find, pydantic_ai.Tool(find)):
        [entry] = Toolset(source, "anthropic").tools
        assert "default" not in entry["input_schema"]["properties"]["most"], source
    assert "default" not in str(Toolset(find, "anthropic").tools)
    assert Toolset(Limits, "anthropic").validate("Limits", {}).parsed.most == math.inf


def test_values_that_differ_have_keys_that_differ():
    values = [None, math.inf, 0, 0.0, False, 1, 1.0, True, "1", 10**30, 10**30 + 1, [], {}]
    values += [{"a": 1, "b": 2}, {"b": 2, "a": 1}]  # the order of properties is shown to the model
    assert len({jsondata.content_key([value]) for value in values}) == len(values)


def test_an_answer_is_the_same_once_the_caches_are_emptied():
    tools = [tool(obj(a={"type": "string", "format": "uri"}), "a.b")]
    first = Toolset(tools, "openai-strict")
    cache.clear()
    second = Toolset(tools, "openai-strict")
    assert first._catalogue is not second._catalogue
    assert (first.tools, first.changes) == (second.tools, second.changes)


FORKS = """
import itertools, os, signal, sys, threading, schemalint

def work(number):
    def find(limit: int = number): ...
    tools = [find, {"name": "act", "parameters": {"properties": {f"p{number}": {"type": "string"}}}}]
    toolset = schemalint.Toolset(tools, "openai-strict")
    schemalint.lint(tools, "openai-strict")
    assert toolset.tools and toolset.validate("find", '{"limit": 1}').ok
    assert not toolset.validate("act", '{"other": 1}').ok

work(0)  # so that the imports are done: Python's own lock on them is not ours to test
sys.setswitchinterval(1e-5)
threading.Thread(target=lambda: list(map(work, itertools.count(1))), daemon=True).start()
for number in range(40):
    if (child := os.fork()) == 0:
        signal.alarm(20)
        work(-number)
        os._exit(0)
    if os.waitpid(child, 0)[1] != 0:
        os._exit(1)
os._exit(0)
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_while_another_thread_uses_the_library_does_not_hang():
    assert subprocess.run([sys.executable, "-c", FORKS], cwd=ROOT, timeout=120).returncode == 0
