"""What `schemalint.diff` says of each kind of change."""

import json

import pytest

import schemalint
from schemalint import limits
from tests.changes.test_properties import takes, verdict_of
from tests.support import INTEGER, STRING, closed, obj

NUMBER, NULL, DRAFT_7 = (
    {"type": "number"},
    {"type": "null"},
    "http://json-schema.org/draft-07/schema#",
)
ZOD_UUID = "^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}|00000000-0000-0000-0000-000000000000)$"
ZOD_EMAIL = r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$"


def text(pattern=None, **keywords):
    return STRING | ({"pattern": pattern} if pattern else {}) | keywords


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def mapping(values, **keywords):
    return {"type": "object", "additionalProperties": values, **keywords}


def tagged(tag, **properties):
    return obj(["kind"], kind={"const": tag}, **properties)


def when(kind, then):
    return {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": then}


def diff(old, new, field="inputSchema"):
    return schemalint.diff(*({"name": "t", "inputSchema": obj(), field: s} for s in (old, new)))


def of_x(old, new):
    return obj(["x"], x=old), obj(["x"], x=new)


KINDS = obj(["kind"], kind={"enum": list("abcdefghij")}, v=STRING)
CONDITIONS = [when(kind, obj([kind], **{kind: STRING})) for kind in "abcdefghij"]
CLOSED_UNION = {"oneOf": [tagged("a", a=STRING), tagged("b")], "unevaluatedProperties": False}
# The first of each pair takes fewer values than the second.
WIDER = {
    "an integer to a number": (INTEGER, NUMBER),
    "an open bound": (NUMBER | {"exclusiveMinimum": 0}, NUMBER | {"minimum": 0}),
    "a finer step": (NUMBER | {"multipleOf": 0.1}, NUMBER | {"multipleOf": 0.01}),
    "steps that join": ({"allOf": [INTEGER | {"multipleOf": 2}, {"multipleOf": 3}]}, INTEGER | {"multipleOf": 3}),
    "a narrow gap": (NUMBER | {"maximum": 1e-7}, NUMBER | {"maximum": 2e-7}),
    "a 64-bit bound": (INTEGER | {"maximum": 2**63 - 1}, INTEGER | {"maximum": 2**63}),
    "a range to a longer enum": (INTEGER | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3.0, 4]}),
    "true is not 1": ({"enum": [1]}, {"enum": [1, True]}),
    "a long text": (text(maxLength=65535), text(maxLength=65536)),
    "a long repeat": (text("^[a-z]{1,255}$"), text("^[a-z]{1,256}$")),
    "a pattern to a length": (text("^[a-z]{2,5}$"), text(minLength=2, maxLength=5)),
    "a length beside a pattern": (text("^[a-z]+$", maxLength=999), text("^[a-z]+$", maxLength=1000)),
    "a finite pattern to an enum": (text("^(a|b)c?$"), {"enum": ["a", "b", "ac", "bc", "d"]}),
    "an enum to a pattern": ({"enum": ["a", "bb"]}, text("^[ab]+$")),
    "a lookahead": (text("^(?!-)(?!.*--)[a-z-]+$"), text("^(?!-)[a-z-]+$")),
    "other scripts": (text(r"^[a-z]+$"), text(r"^\p{L}+$")),
    "a range beyond ASCII": (text("^[一-龥]+$"), text("^[一-龦]+$")),
    "letters and a sign beyond ASCII": (text(r"^[\p{L}§]+$"), text(r"^[\p{L}\p{N}§]+$")),
    "a script": (text(r"^\p{Script=Hiragana}+$"), text(r"^[\p{Script=Hiragana}\p{Script=Han}]+$")),
    "a property within a range": (text(r"^(?=\p{Ll})[ἀ-ἧ]$"), text(r"^(?=\p{L})[ἀ-ἧ]$")),
    "a line break": (text("^.*$"), STRING),
    "a pattern that is only kept": (text(r"\bx(?<!y)", minLength=3), text(r"\bx(?<!y)")),
    "a format": (text(format="uri"), STRING),
    "a length beside a format": (text(format="uri", maxLength=2083), text(format="uri", minLength=1)),
    "Zod's uuid": (text(ZOD_UUID, format="uuid"), text(format="uuid")),
    "Zod's email": (text(ZOD_EMAIL, format="email"), text("@")),
    "not": (text(**{"not": {"enum": ["a", "b"]}}), text(**{"not": {"const": "a"}})),
    "a tuple to a list": (array(False, prefixItems=[STRING, STRING]), array(STRING)),
    "a tuple's item": (array(False, prefixItems=[STRING, INTEGER]), array(False, prefixItems=[STRING, NUMBER])),
    "more items": (array(obj(a=STRING), maxItems=100), array(obj(a=STRING), maxItems=1000)),
    "more unique items": (array(STRING, uniqueItems=True, maxItems=30), array(STRING, uniqueItems=True)),
    "many unique numbers": (array(INTEGER, uniqueItems=True, maxItems=1000), array(INTEGER, uniqueItems=True)),
    "many unique ids": tuple(array(text(format="uuid"), uniqueItems=True, **most) for most in ({"maxItems": 100}, {})),
    "many unique objects": tuple(array(obj(["id"], id=text(format="uuid")), uniqueItems=True, **most) for most in ({"maxItems": 100}, {})),
    "just enough unique values": (array(INTEGER | {"minimum": 1, "maximum": 15}, uniqueItems=True), array(INTEGER, maxItems=15)),
    "few values to be unique": (array({"enum": [1, 2]}, uniqueItems=True), array(INTEGER, maxItems=2)),
    "lists to a list of either": ({"anyOf": [array(STRING), array(INTEGER)]}, array({"type": ["string", "integer"]})),
    "contains": (array(NUMBER, contains=INTEGER), array(NUMBER, minItems=1)),
    "fewer matches": tuple(array(NUMBER, contains=INTEGER, minContains=n) for n in (3, 2)),
    "more matches": tuple(array(NUMBER, contains=INTEGER, maxContains=n) for n in (2, 3)),
    "matches to a length": (array(INTEGER, contains=NUMBER, maxContains=2), array(INTEGER, maxItems=2)),
    "an object to a map": (obj(a=STRING), mapping(STRING)),
    "an object to a free one": (obj(a=STRING), {"type": "object"}),
    "a map's keys": (mapping(STRING, propertyNames={"pattern": "^[a-z]+$"}), mapping(STRING, propertyNames={"minLength": 1})),
    "a map's listed keys": (mapping(STRING, propertyNames={"enum": ["a"]}), obj(a=STRING, b=STRING)),
    "a map's size": (mapping(STRING, maxProperties=20), mapping(STRING, maxProperties=21)),
    "keys by pattern": (mapping(False, patternProperties={"^x-a": STRING}), mapping(False, patternProperties={"^x-": STRING})),
    "a map's values": (mapping(obj(a=STRING)), mapping(obj(a=STRING, b=STRING))),
    "an object as a const": ({"const": {"a": [1]}}, obj(a=array(INTEGER))),
    "a dependency": (obj(a=STRING, b=STRING) | {"dependentRequired": {"a": ["b"]}}, obj(a=STRING, b=STRING)),
    "many conditions": (KINDS | {"allOf": CONDITIONS}, KINDS | {"allOf": [*CONDITIONS[1:], when("a", obj(a=STRING))]}),
    "a closed union": (CLOSED_UNION, CLOSED_UNION | {"oneOf": [tagged("a", a=STRING, n=NULL), tagged("b")]}),
    "a branch of many": tuple({"oneOf": [tagged(f"k{i}", v=STRING) for i in range(n)]} for n in (60, 61)),
    "each of many branches": tuple({"anyOf": [tagged(f"k{i}", v=v) for i in range(30)]} for v in (INTEGER, NUMBER)),
    "thousands of consts": tuple({"oneOf": [{"const": i, "title": "A"} for i in range(n)]} for n in (1000, 1001)),
    "untagged branches": tuple({"anyOf": [obj([n], **{n: STRING}) for n in "abcde"] + [obj(["z"], z=z)]} for z in (INTEGER, NUMBER)),
    "many untagged branches": tuple({"anyOf": [obj([n], **{n: STRING}) for n in "abcdefghijkl"] + [obj(["z"], z=NULL, **more)]} for more in ({}, {"y": NULL})),
}  # fmt: skip
SAME = {
    "null": ({"anyOf": [STRING, NULL]}, text(nullable=True)),
    "an optional of Zod 3": ({"anyOf": [{"not": {}}, STRING]}, STRING),
    "a boolean": ({"enum": [False, True]}, {"type": "boolean"}),
    "a class": (text(r"^\d+$"), text("^[0-9][0-9]*$")),
    "an unknown format": (INTEGER | {"format": "int32"}, INTEGER | {"format": "int64"}),
    "an unknown format of text": (STRING, text(format="password")),
    "any value": ({}, {"type": ["string", "number", "boolean", "null", "array", "object"]}),
    "a free object": ({"type": "object"}, mapping({}, propertyNames=STRING)),
    "empty properties": (obj(), mapping(True)),
    "a tuple's end": (
        array({}, prefixItems=[STRING], maxItems=1),
        array(False, prefixItems=[STRING]),
    ),
    "closing": (obj(a=STRING), obj(a=STRING) | {"unevaluatedProperties": False}),
}


@pytest.mark.parametrize("name", WIDER)
def test_widening_is_compatible_and_narrowing_breaks(name):
    narrow, wide = of_x(*WIDER[name])
    assert verdict_of(diff(narrow, wide)) == "compatible"
    found = diff(wide, narrow)
    assert verdict_of(found) == "breaking"
    for example in (each.example for each in found if each.verdict == "breaking"):
        assert takes(wide, example) and not takes(narrow, example)


@pytest.mark.parametrize("name", SAME)
def test_another_spelling_is_no_difference(name):
    one, other = of_x(*SAME[name])
    assert diff(one, other) == diff(other, one) == []


def test_another_draft_is_no_difference():
    point = {"type": "array", "items": [NUMBER, NUMBER], "additionalItems": False}
    old = obj(a=point, b={"$ref": "#/properties/a"}) | {"$schema": DRAFT_7}
    point = array(False, prefixItems=[NUMBER, NUMBER])
    new = obj(b={"$ref": "#/$defs/P"}, a={"$ref": "#/$defs/P"}) | {"$defs": {"P": point}}
    assert diff(old, new) == diff(new, old) == []


def test_base64_is_the_same_in_both_versions_of_zod():
    pattern = "^$|^(?:[0-9a-zA-Z+/]{4})*(?:(?:[0-9a-zA-Z+/]{2}==)|(?:[0-9a-zA-Z+/]{3}=))?$"
    old, new = (
        each | {"$schema": DRAFT_7} for each in of_x(text(contentEncoding="base64"), text(pattern))
    )
    assert diff(old, new) == diff(new, old) == []
    assert verdict_of(diff(obj(["x"], x=STRING), old)) == "breaking"


def test_a_root_is_an_object_unless_it_says_otherwise():
    assert diff({"properties": {"a": STRING}}, obj(a=STRING)) == []
    [found] = diff(array(NUMBER), array(INTEGER))
    assert (found.verdict, found.example) == ("breaking", [0.5])


def filters(value, names=("And", "Not")):
    either = {"oneOf": [obj(["eq"], eq=value), *({"$ref": f"#/$defs/{name}"} for name in names)]}
    inner = {"$ref": "#/$defs/F"}
    definitions = {
        names[0]: obj(["all"], all=array(inner, minItems=1)),
        names[1]: obj(["no"], no=inner),
    }
    return obj(["f"], f=inner) | {"$defs": {"F": either, **definitions}}


def test_definitions_that_refer_to_one_another():
    assert diff(filters(STRING), filters(STRING, ("All", "No"))) == []
    [found] = [each for each in diff(filters(NUMBER), filters(INTEGER)) if each.property == "eq"]
    assert (found.pointer, found.example) == ("/$defs/F/oneOf/0/properties/eq", {"f": {"eq": 0.5}})


@pytest.mark.slow
def test_a_new_branch_beside_many_untagged_ones():
    branches = [obj([f"a{i}"], **{f"a{i}": STRING, f"b{i}": INTEGER}) for i in range(91)]
    assert verdict_of(diff(*of_x({"anyOf": branches[:-1]}, {"anyOf": branches}))) == "compatible"


def test_a_key_that_only_another_branch_made_known():
    old = {"anyOf": [obj(["a"], a=STRING), obj(["b"], b=STRING)]}
    new = {"anyOf": [obj(["a"], a=STRING, b=INTEGER), obj(["b"], b=STRING)]}
    found = diff(*of_x(old, new))
    assert {"x": {"a": "a", "b": "a"}} in [each.example for each in found]


@pytest.mark.parametrize(
    ("old", "new", "message", "example"),
    [
        (obj(["q"], q=STRING), obj(["query"], query=STRING), '"q" was removed; it looks renamed to "query"', {"q": "a"}),
        (obj(a=STRING), obj(["a"], a=STRING), '"a" is now required', {}),
        (obj(a={"enum": [1, 2, 3]}), obj(a={"const": 2}), '"a" no longer takes 1 or 3', {"a": 1}),
        (obj(a={"enum": [1, 2]}), obj(a={"enum": [1.0]}), '"a" no longer takes 2', {"a": 2}),
        (obj(a=STRING), obj(a=text(enum=["a"])), '"a" now takes only "a"', {"a": "b"}),
        (obj(a={"type": ["number", "null"]}), obj(a=STRING), '"a" no longer takes a number or null', {"a": 1}),
        (obj(a=array(text(maxLength=5))), obj(a=array(text(maxLength=2))), '"a[0]" has maxLength 2, where it had 5', {"a": ["aaa"]}),
        (obj(a=text(format="uri")), obj(a=text(format="uri", maxLength=22)), '"a" now has maxLength 22', {"a": "https://example.com/aaa"}),
        (obj(a=text(f"^(?:{'x' * 70})?a$")), obj(a=text(f"^(?:{'x' * 70})?b$")), '"a" has another pattern', {"a": "a"}),
        (obj(a=text(format="date-time")), obj(a=text(format="date")), '"a" has format "date", where it had "date-time"', {"a": "2025-01-31T09:30:00Z"}),
    ],
)  # fmt: skip
def test_the_message_and_the_example(old, new, message, example):
    found = [each for each in diff(old, new) if each.verdict != "compatible"]
    assert [(each.message, each.example) for each in found] == [(message, example)]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (text(r"^(a+)\1$"), text(r"^(a*)\1$"), "the syntax of"),
        (text(format="uuid"), text(format="uuid4"), 'itself can check the format "uuid4"'),
        (STRING, text(format="ipvanyaddress"), "only the tool itself can check"),
        (text(format="ipv4"), text(format="ipv4", maxLength=15), "can only be tried with samples"),
        (*(array({}, contains=NULL, minContains=n) for n in (21, 20)), "counts too many"),
        (STRING, text(maxLength=2**31 - 1), "an example would need"),
        (STRING, {"$ref": "https://example.com/a.json"}, "cannot be followed"),
        (STRING, {"type": "text-ish"}, "in the new version at /properties/x"),
        (STRING, {"$ref": "#/properties/x"}, "lead to one another"),
    ],
)
def test_what_cannot_be_decided_says_why(old, new, reason):
    [found] = diff(*of_x(old, new))
    assert found.verdict == "unproven" and reason in found.message and found.example is None


def test_a_break_hides_no_doubt_about_another_property():
    old = obj(["q"], q=STRING, p=text(r"^(a*)\1$"))
    found = diff(old, obj(p=text(r"^(a*)\1\1?$")))
    assert [(each.property, each.verdict) for each in found] == [
        ("q", "breaking"),
        ("p", "unproven"),
    ]


def test_an_example_that_would_fill_the_memory_is_not_built():
    huge = array(array(array(STRING, minItems=9999), minItems=9999), minItems=9999)
    [found] = diff(*of_x(huge, NULL))
    assert found.verdict == "unproven" and "passed its limit" in found.message


def test_a_pair_that_needs_too_much_work_is_unproven(monkeypatch):
    monkeypatch.setattr(limits, "COMPARISON_STEPS", 20_000)
    [found] = diff(*of_x(text("^[ab]*a[ab]{30}$"), text("^[ab]*a[ab]{30}c?$")))
    assert found.verdict == "unproven" and "passed its limit" in found.message


@pytest.mark.parametrize(
    ("old", "new", "verdict", "message"),
    [
        (obj(a=STRING), obj(a=STRING, b=STRING), "compatible", 'output "b" was added'),
        (obj(a=STRING, b=STRING), obj(a=STRING), "compatible", 'output "b" was removed'),
        (obj(a=NUMBER), obj(a=INTEGER), "compatible", 'output "a" can no longer be 0.5, for example'),
        (closed(a=STRING), closed(a=STRING, b=STRING), "breaking", 'output "b" is new, and the old schema allows no other keys'),
        (obj(["a"], a=STRING), obj(a=STRING), "breaking", 'output "a" may now be missing'),
        (obj(["a"], a=STRING), obj(["b"], b=STRING), "breaking", 'output "a" was removed; it looks renamed to "b"'),
        (obj(a=STRING), obj(a={"type": ["string", "null"]}), "breaking", 'output "a" may now be null'),
        (obj(a={"enum": [1]}), obj(a={"enum": [1, 2]}), "breaking", 'output "a" may now be 2'),
        (obj(), None, "breaking", "the output schema was removed"),
    ],
)  # fmt: skip
def test_an_output_is_compared_the_other_way_round(old, new, verdict, message):
    [found] = diff(old, new, "outputSchema")
    assert (found.verdict, found.message, found.output) == (verdict, message, True)


def test_an_outputs_new_branch_removes_no_property():
    cat = obj(["kind", "n"], kind={"const": "cat"}, n=INTEGER)
    found = diff(*of_x(cat, {"anyOf": [cat, tagged("dog")]}), "outputSchema")
    assert 'output "x.n" may now be missing' in [each.message for each in found]


@pytest.mark.parametrize(
    "old",
    [
        obj(a=STRING) | {"additionalProperties": True},
        obj(["b"], a=STRING),
        obj(a=STRING) | {"patternProperties": {"^b": STRING}},
        obj(a=STRING) | {"allOf": [obj(b=STRING)]},
    ],
)
def test_a_new_property_breaks_where_its_key_was_taken_before(old):
    assert verdict_of(diff(old, old | {"properties": {"a": STRING, "b": INTEGER}})) == "breaking"


def test_a_requests_structured_output():
    def request(schema):
        wanted = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        return {"model": "m", "messages": [], "response_format": wanted}

    [found] = schemalint.diff(request(obj(a=INTEGER)), request(obj(a=NUMBER)))
    assert (found.tool, found.verdict, found.example) == ("answer", "breaking", {"a": 0.5})


def test_what_is_listed_without_failing():
    old = {
        "name": "t",
        "description": "A",
        "annotations": {"readOnlyHint": True},
        "inputSchema": obj(n=INTEGER | {"default": 1}),
    }
    new = {
        "name": "t",
        "description": "B",
        "annotations": {"readOnlyHint": False},
        "inputSchema": obj(n=INTEGER | {"default": 2, "description": "N"}),
    }
    before = json.dumps([old, new])
    found = schemalint.diff([old], [new, {"name": "u", "inputSchema": obj()}])
    assert verdict_of(found) == "compatible" and json.dumps([old, new]) == before
    assert [each.message for each in found] == [
        'the description of "n" was added',
        'the default of "n" is now 2, and was 1',
        "the description changed",
        "readOnlyHint is now false, and was true",
        "the tool was added",
    ]


def test_a_renamed_tool_and_a_changed_namespace_break():
    def get_user(id: int): ...

    def fetch_user(id: int): ...

    removed, _ = schemalint.diff([get_user], [fetch_user])
    assert removed.message == 'the tool was removed; it looks renamed to "fetch_user"'
    found = schemalint.diff(schemalint.Namespace("a", [get_user]), [get_user])
    assert [(each.tool, each.verdict) for each in found] == [
        ("a.get_user", "breaking"),
        ("get_user", "compatible"),
    ]
    assert [each.verdict for each in schemalint.diff([get_user], [])] == ["breaking"]
    with pytest.raises(schemalint.InputError):
        schemalint.diff([], [])


def test_a_tool_that_loses_strict_mode_is_listed():
    old = [{"name": f"t{index}", "inputSchema": closed(a=STRING)} for index in range(21)]
    found = schemalint.diff(old[:20], old, "anthropic-strict")
    assert verdict_of(found) == "compatible"
    assert [each.tool for each in found if "without strict mode" in each.message] == ["t20"]
