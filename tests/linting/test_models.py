"""Model patterns against the SDKs' ids, and facts that follow a model to another host."""

import json
import re
import typing

import pytest
from anthropic.types import Model
from google.genai._gaos.types.interactions import Model as GeminiModel
from openai.types import ChatModel

import schemalint
from schemalint.report.pages import all_targets
from schemalint.targets import RequestKind, get_target
from tests.support import INTEGER, STRING, closed, obj, tool


def ids(kind):
    inner = typing.get_args(kind)
    return [kind] if type(kind) is str else [id for part in inner for id in ids(part)]


CLAUDES, GPTS, GEMINIS = ids(Model), ids(ChatModel), ids(GeminiModel)
ARN = "arn:aws:bedrock:us-east-1:111122223333:"
OPAQUE = f"{ARN}application-inference-profile/a1b2c3d4e5f6"
UNFORCED = {
    *(f"claude-{family}-5-{n}" for family in ("opus", "sonnet") for n in (5, 6)),
    *(f"claude-{family}-5-{n}" for family in ("fable", "mythos") for n in (1, 2)),
}
ALWAYS_REASON = {"gpt-6-astra", "gpt-6.2-astra", "gpt-6.3-astra", "gpt-6.1-sol", "gpt-6.2-sol"}


def effect(target, model, rule, value=None):
    own = get_target(target)
    facts = own.compile(RequestKind(own.api, model, "on" if own.is_strict else "unset"))
    return next((fact.effect for fact in facts.about(rule, value)), None)


def on_vertex(id):
    return [id, re.sub(r"-(\d{8})$", r"@\1", id), f"{id}@20260601", f"{id}-20260601"]


def on_bedrock(id):
    profile = f"{ARN}inference-profile/us.anthropic.{id}-20260601-v1:0"
    return [f"anthropic.{id}", f"global.anthropic.{id}-v1", f"eu.anthropic.{id}-v1:0", profile]


@pytest.mark.parametrize("id", [*CLAUDES, "claude-3-5-sonnet", "claude-sonnet-4-5"])
def test_claude_has_its_facts_wherever_it_is_served(id):
    forcing = "refused" if id in UNFORCED else None
    is_roomy = id in ("claude-opus-5-6", "claude-sonnet-5-6")
    for host, spellings in (("anthropic", on_vertex(id)), ("bedrock", on_bedrock(id))):
        budget = "refused" if not is_roomy else "disputed" if host == "bedrock" else None
        for model in spellings:
            assert effect(host, model, "unsupported-tool-choice", "required") == forcing
            assert effect(host, model, "root-keyword", "anyOf") == "refused"
            assert effect(f"{host}-strict", model, "map-object") == "refused"
            assert effect(f"{host}-strict", model, "too-many-optional") == budget


@pytest.mark.parametrize("id", GPTS)
def test_which_gpt_models_take_tools_on_chat(id):
    family = id.split("-")[1] if id.startswith("gpt-") else ""
    by_default = family == "5.6" or family.startswith("6")
    due = {
        "set": by_default or family in ("5.4", "5.5"),
        "default": by_default,
        "none": id in ALWAYS_REASON,
    }
    assert {
        value: bool(effect("openai", id, "tools-with-reasoning", value)) for value in due
    } == due
    assert not effect("openai", f"openai/{id}", "tools-with-reasoning", "default")
    assert bool(effect("openai", id, "reserved-name")) == id.startswith("o")
    assert effect("openai-strict", id, "unsupported-keyword", "minimum") is None


@pytest.mark.parametrize("id", GEMINIS)
def test_gemini_generations(id):
    for model in (id, f"models/{id}", f"projects/p/locations/l/publishers/google/models/{id}"):
        is_signed = effect("gemini", model, "invalid-part", "unsigned")
        assert bool(is_signed) == id.startswith(("gemini-3", "gemini-4"))
        is_early = effect("gemini", model, "conflicting-options", "json-functions")
        assert bool(is_early) == id.startswith("gemini-2")


def test_every_model_pattern_matches_a_real_id():
    others = ["ft:gpt-4.1:org::a1", "us.amazon.nova-pro-v1:0", "qwen.qwen3-32b-v1:0", "gpt-oss-20b"]
    known = [*CLAUDES, *GPTS, *GEMINIS, *others, "deepseek-chat"]
    facts = [fact for target in all_targets() for own in target.facts.values() for fact in own]
    patterns = {
        pattern for fact in facts for pattern in (fact.models, fact.unless_models) if pattern
    }
    assert [p for p in patterns if not any(re.search(p, id) for id in known)] == []


@pytest.mark.parametrize(
    ("model", "due"),
    [(None, "disputed"), (OPAQUE, "disputed"), ("us.amazon.nova-pro-v1:0", None)],
)
def test_a_model_that_may_be_claude_gets_warnings(model, due):
    assert effect("bedrock", model, "root-keyword", "anyOf") == due
    assert effect("bedrock-strict", model, "unsupported-keyword", "minimum") == due
    assert effect("bedrock", model, "unsupported-tool-choice", "required") is None


BOUNDED = obj(["a"], a=INTEGER | {"minimum": 1})


@pytest.mark.parametrize("model", [None, OPAQUE, "us.anthropic.claude-sonnet-4-6"])
def test_bedrocks_outputs_are_converted_for_claude(model):
    request = schemalint.Output(BOUNDED, "bedrock", model=model).request
    sent = json.loads(request["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"])
    assert sent["additionalProperties"] is False and "minimum" not in sent["properties"]["a"]
    assert schemalint.lint(request, "bedrock", model="anthropic.claude-sonnet-4-6") == []


@pytest.mark.parametrize("strict", [None, False, True])
@pytest.mark.parametrize("target", ["bedrock", "bedrock-strict"])
def test_a_bedrock_tool_is_strict_only_for_the_strict_target(target, strict):
    given, is_strict = tool(BOUNDED) | {"strict": strict}, target == "bedrock-strict"
    sent = schemalint.Toolset(given, target).tools[0]["toolSpec"]
    assert sent.get("strict") == (is_strict or None)
    assert (sent["inputSchema"]["json"] == BOUNDED) != is_strict


@pytest.mark.parametrize("target", ["anthropic", "anthropic-strict", "openai"])
def test_a_name_on_bedrock_is_short_whichever_target_wrote_it(target):
    given, api = tool(closed(a=STRING), "a" * 70), "bedrock-converse"
    assert len(schemalint.Toolset(given, target, api=api).tools[0]["toolSpec"]["name"]) <= 64
    found = schemalint.lint(given, target, api=api)
    assert [(f.rule, f.targets) for f in found if f.severity == "error"] == [
        ("name-too-long", ("bedrock",))
    ]
