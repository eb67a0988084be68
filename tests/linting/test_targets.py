"""Target names, target files, models, and the rewrites that facts call for."""

import pickle

import pytest

import schemalint
from schemalint.downgrade.policy import Policy
from schemalint.linting import rewrites
from schemalint.linting.rules import all_rules
from schemalint.targets import RequestKind, get_target, get_targets, target_names
from schemalint.targets.pages import rule_pages
from tests.linting.cases import Trial
from tests.support import INTEGER, STRING, closed, errors, obj, tool

ROOT_UNION = tool(obj(a=STRING) | {"anyOf": [{"required": ["a"]}]})


def facts(rule, fields, effect="refused", extends="bedrock"):
    return f'extends = "{extends}"\nfacts.{rule} = [{{ effect = "{effect}", grade = "R"{fields} }}]'


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("claude", '"anthropic"'),
        ("Claude-Sonnet-4-6", '"anthropic"'),
        ("claude-strict", '"anthropic-strict"'),
        ("google", '"gemini"'),
        ("azure", '"openai"'),
        ("vertex", '"vertex-openapi"'),
        ("vertex-openap", '"vertex-openapi"'),
        ("OpenAI", '"openai"'),
        ("openai,gemnii", '"gemini"'),
    ],
)
def test_an_unknown_name_suggests_the_target_meant(name, meant):
    with pytest.raises(schemalint.UsageError, match=f"did you mean {meant}\\?"):
        schemalint.lint([], name)


def test_all_and_lists_are_expanded(write):
    write("a,b.toml", 'extends = "xai"')
    write("c.toml", 'extends = "xai"')
    assert [target.name for target in get_targets("all")] == target_names()
    found = get_targets(["openai, c.toml", "openai", "a,b.toml"])
    assert [target.name for target in found] == ["openai", "c", "a,b"]
    for wrong in ("openai,", 3, [None], "_base"):
        with pytest.raises(schemalint.UsageError):
            get_targets(wrong)
    with pytest.raises(schemalint.UsageError, match="only one"):
        get_target("all")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('extend = "openai"', 'unknown key "extend"; did you mean "extends"'),
        ('extends = "claude"', 'did you mean "anthropic"'),
        ('extends = "openai"\napi = "openai_chat"', 'did you mean "openai-chat"'),
        ('extends = "_base"', "name its API"),
        ('extends = "openai"\ndialect = "open-api"', 'did you mean "openapi"'),
        ('extends = "openai"\nvariants.strct = "xai"', 'did you mean "strict"'),
        ('extends = "openai"\nvariants.strict = "xaii"', 'did you mean "xai"'),
        ('extends = "openai"\ntitle = 3', "Expected `str`"),
        ('title = "Ours"', "name the target that it builds on"),
        (facts("type-lists", ""), 'did you mean "type-list"'),
        (facts("type-list", "", "refuse"), 'type-list: unknown effect "refuse"; did you mean "refused"'),
        (facts("missing-type", ', value = ["none"]'), 'did you mean "values"'),
        (facts("missing-type", ', values = ["nnoe"]'), 'did you mean "none"'),
        (facts("unsupported-pattern", ', all-but = ["lookahead"]'), 'did you mean "lookaround"'),
        (facts("unsupported-keyword", ', values = ["maxLenght"]'), 'did you mean "maxLength"'),
        (facts("unsupported-format", ', values = ["date_time"]'), 'did you mean "date-time"'),
        (facts("type-list", ', values = ["null"]'), "this rule has no values"),
        (facts("type-list", ', apis = ["bedrock"]'), 'did you mean "bedrock-converse"'),
        (facts("type-list", ', strict = ["onn"]'), 'did you mean "on"'),
        (facts("type-list", ', unless-under = ["item"]'), 'did you mean "items"'),
        ('extends = "openai"\nserves = [{ facts = "_claude", models = "(" }]', "no regular expression"),
        (facts("invalid-name", ', pattern = "("'), "no regular expression"),
    ],
)  # fmt: skip
def test_a_wrong_target_file_says_what_was_meant(write, text, complaint):
    path = write("ours.toml", text)
    for use in (schemalint.lint, schemalint.Toolset):
        with pytest.raises(schemalint.UsageError, match=complaint):
            use(tool(obj()), path)


@pytest.mark.parametrize(
    "text",
    [
        facts("unsupported-keyword", ', values = ["x-order", "enumNames", "min_length", "example"]'),
        facts("unsupported-format", ', all-but = ["uuid4", "phone", "int32"], says = "No."'),
        facts("name-too-long", "", "harmless"),
        facts("invalid-name", "", "accepted"),
        facts("too-many-tools", ""),
        facts("invalid-name", ""),
        facts("name-too-long", ', pattern = "[a-z]+"'),
        facts("open-object", ", limit = 3, aim = 2"),
        facts("open-object", ', pattern = "[a-z]+"'),
        "\ufeff" + facts("too-deep", ', values = ["objects"], limit = 5, aim = 4').replace("\n", "\r\n"),
    ],
)  # fmt: skip
def test_a_file_of_the_first_release_opens(write, text):
    given, path = [tool(obj(a=STRING)), tool(obj(), "other")], write("ours.toml", text)
    assert schemalint.lint(given, path) == []
    assert schemalint.Toolset(given, path).tools == schemalint.Toolset(given, "bedrock").tools


@pytest.mark.parametrize(
    ("target", "model", "like"),
    [
        ("bedrock", "anthropic.cluade-opus-5-5", None),
        ("bedrock", "arn:aws:bedrock:us-east-1:1:application-inference-profile/innovation", None),
        ("bedrock", "US.Anthropic.CLAUDE-sonnet-4-6", "claude-sonnet-4-6"),
        ("openai", "GPT-4o", "gpt-4o"),
        ("openai", "my-deployment", None),
    ],
)
def test_an_unrecognised_model_is_like_none(target, model, like):
    options = {"api": "openai-responses"} if target == "openai" else {}
    found, due = (schemalint.lint(ROOT_UNION, target, model=m, **options) for m in (model, like))
    assert found == due != []
    sent, due = (schemalint.Toolset(ROOT_UNION, target, model=m, **options) for m in (model, like))
    assert sent.tools == due.tools


def test_a_fact_for_any_named_model_holds_for_an_unrecognised_one(write):
    path = write("ours.toml", facts("type-list", ', models = "."'))
    listed = tool(obj(a={"type": ["string"]}))
    assert schemalint.lint(listed, path, model="ours") and not schemalint.lint(listed, path)


def test_models_that_the_facts_treat_alike_share_one_compiled_target():
    target = get_target("bedrock")
    assert len({target.compile(RequestKind(model=f"model-{n}")) for n in range(50)}) == 1


def test_a_fact_can_spare_what_is_under_or_beside_a_keyword(write):
    where = ', values = ["maxLength"], unless-under = ["not"], unless-beside = ["enum"]'
    path = write("ours.toml", facts("unsupported-keyword", where, "breaks"))
    short = STRING | {"maxLength": 1}
    schema = obj(a={"not": obj(b=short)}, c=short | {"enum": ["x"]}, **{"not": short})
    assert errors(tool(schema), path) == [("unsupported-keyword", "/properties/not")]


def test_a_policy_joins_the_facts_of_several_targets():
    def policy(*names):
        return Policy(tuple(t.compile(RequestKind(t.api)) for t in get_targets(names)))

    both = policy("openai-strict", "anthropic-strict")
    assert both.calls_for(rewrites.REMOVE_KEYWORD, "minimum")
    assert not policy("openai-strict").calls_for(rewrites.REMOVE_KEYWORD, "minimum")
    assert [both.calls_for(rewrites.DESCRIBE_BOUND, "minItems", n) for n in (1, 2)] == [False, True]
    assert both.allowance(rewrites.BUDGET_OPTIONAL) == 20
    assert both.allowance(all_rules()["too-many-tools"]) == 128
    assert both.test(rewrites.RENAME_TOOL)("a-b") and not both.test(rewrites.RENAME_TOOL)("a.b")
    assert rewrites.LIMIT_DEPTH in both.rewrites and rewrites.SPLIT_TYPES not in both.rewrites
    assert rewrites.LIMIT_LONG_ENUM not in both.rewrites  # it has a fact, but not one to avoid
    assert pickle.loads(pickle.dumps(both.members)) == both.members


def test_a_teams_target_and_its_variants_can_be_pickled(write):
    target = get_target(write("ours.toml", 'extends = "openai"'))
    both = [target, target.variant("strict")]
    assert pickle.loads(pickle.dumps(both)) == both


REWRITTEN = [
    name
    for name, rule in all_rules().items()
    if rule.rewrite not in (None, rewrites.NORMALISE) and not rule.measure
]


@pytest.mark.parametrize("rule", REWRITTEN)
def test_one_fact_alone_switches_its_rewrite_on(rule, write):
    page = rule_pages()[rule]
    own = next(f for f in Trial(rule, page.fails[0]).own)
    values = f', values = ["{own.value}"]' if own.value else ""
    api = f'api = "{get_target(page.target).api}"\n'
    write("ours.toml", api + facts(rule, values, extends="_base"))
    trial = Trial(rule, page.fails[0], "ours.toml")
    assert trial.own
    if any(finding.convertible for finding in trial.own):
        assert [finding for finding in trial.convert()[1] if finding.severity == "error"] == []


@pytest.mark.parametrize(
    ("rule", "fields"),
    [
        ("too-many-properties", ", limit = 1"),
        ("too-many-enum-values", ", limit = 1"),
        ("too-much-text", ", limit = 1"),
        ("too-deep", ', values = ["schemas"], limit = 1'),
        ("too-complex", ', values = ["optional"], limit = 0'),
    ],
)
def test_a_size_is_checked_however_small_its_limit(write, rule, fields):
    schema = closed(a=INTEGER | {"enum": [1, 2]}, b=True) | {"required": []}
    assert [name for name, _ in errors(tool(schema), write("t.toml", facts(rule, fields)))] == [
        rule
    ]
