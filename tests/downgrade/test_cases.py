"""What converters elsewhere got wrong: each case's `must_hold`."""

import json

import jsonschema
import pytest

import schemalint
from tests.support import as_json_schema, cases, errors, sent

CASES = cases("conversions.jsonl")


class Result:
    def __init__(self, case):
        self.original = case["tool"]["input_schema"]
        self.toolset = schemalint.Toolset(case["tool"], case["target"])
        self.name, self.root, _ = sent(self.toolset)
        self.fields = self.root["properties"]
        self.shown_takes = jsonschema.Draft202012Validator(as_json_schema(self.root)).is_valid

    def requires(self, *names):
        return list(self.fields) == self.root["required"] == list(names)

    def round_trips(self, value):
        encoded = self.toolset.encode(self.name, value)
        call = self.toolset.validate(self.name, json.dumps(encoded), repair=False)
        return self.shown_takes(encoded) and call.arguments == value


def boxes(depth):
    return {"label": "a", "inner": [boxes(depth - 1)] if depth else []}


def books(depth):
    return {"isbn": "1", "series": {"label": "s", "books": [books(depth - 1)] if depth else []}}


MUST_HOLD = {
    "property-named-pattern": lambda r: r.requires("pattern", "format"),
    "properties-named-title-and-type": lambda r: r.requires("title", "type"),
    "property-named-title-silently-lost": lambda r: r.requires("label", "title"),
    "properties-named-const-and-default": lambda r: r.requires("const", "default"),
    "nullable-property-named-type": lambda r: (
        r.fields["type"] == {"type": "STRING", "nullable": True}
    ),
    "properties-named-properties-and-required": lambda r: r.requires("properties", "required"),
    "definition-named-title": lambda r: list(r.fields["heading"]["properties"]) == ["words"],
    "array-default-rewritten": lambda r: r.fields == r.original["properties"],
    "pattern-inside-literal-data": lambda r: r.fields == r.original["properties"],
    "keyword-inside-enum-member": lambda r: (
        list(r.fields["rule"]["properties"]) == ["type", "minimum"]
        and '{"type": "integer", "minimum": 1}' in r.fields["rule"]["description"]
    ),
    "dependentrequired-after-rename": lambda r: (
        r.root["dependentRequired"] == {"where_row": ["where_room"]}
    ),
    "illegal-key-dropped": lambda r: r.requires("label", "skip"),
    "ref-sibling-description-lost": lambda r: (
        [field["description"] for field in r.fields.values()]
        == ["Where it is now.", "Where it should go."]
    ),
    "ref-sibling-overrides-constraint": lambda r: r.fields["floor"]["maximum"] == 9,
    "ref-dropped-leaving-empty-schema": lambda r: (
        list(r.fields["place"]["properties"]) == ["room", "row"]
        and r.fields["place"]["required"] == ["room"]
    ),
    "defs-dropped-leaving-dangling-ref": lambda r: (
        r.fields["place"] == r.original["$defs"]["Place"]
    ),
    "self-reference-overflow": lambda r: r.round_trips({"box": boxes(30)}),
    "mutual-reference-overflow": lambda r: r.round_trips({"book": books(30)}),
    "shared-reference-blow-up": lambda r: len(json.dumps(r.root)) < 500_000,
    "input-mutated-by-failed-conversion": lambda r: (
        r.original
        == cases("conversions.jsonl")["input-mutated-by-failed-conversion"]["tool"]["input_schema"]
    ),
    "free-form-object-emptied": lambda r: r.round_trips({"extra": {"any": {"thing": [None]}}}),
    "typed-map-emptied": lambda r: (
        r.fields["counts"]["items"]["properties"]["value"] == {"type": "integer"}
    ),
    "open-object-closed-without-strict": lambda r: (
        r.fields["extra"]["additionalProperties"] is True
    ),
    "empty-additionalproperties-missed": lambda r: r.root["additionalProperties"] is False,
    "nullable-object-left-open": lambda r: (
        r.fields["place"]["additionalProperties"] is False and r.shown_takes({"place": None})
    ),
    "optional-const-blocks-null": lambda r: (
        [r.shown_takes({"label": "a", "kind": kind}) for kind in (None, "book", "film")]
        == [True, True, False]
    ),
    "enum-copied-to-null-branch": lambda r: (
        r.fields["side"] == {"type": ["string", "null"], "enum": ["left", "right", None]}
    ),
    "optional-made-mandatory": lambda r: (
        r.toolset.encode(r.name, {"label": "a"}) == {"label": "a", "floor": None}
    ),
    "supported-bounds-stripped": lambda r: r.root == r.original,
    "root-union-first-branch-only": lambda r: r.fields["kind"]["enum"] == ["book", "film"],
    "union-branches-overwritten": lambda r: r.fields == r.original["properties"],
    "tagged-union-emptied": lambda r: (
        [b["type"] for b in r.fields["entries"]["items"]["anyOf"]] == ["OBJECT"] * 2
    ),
    "union-property-dropped": lambda r: r.requires("label", "floor"),
    "const-dropped": lambda r: r.fields["kind"]["enum"] == ["book"],
    "integer-enum-dropped": lambda r: (
        r.fields["days"]["enum"] == ["3", "10", "21"]
        and r.toolset.validate(r.name, {"days": "10"}).arguments == {"days": 10}
    ),
    "null-enum-member-becomes-empty-string": lambda r: (
        r.fields["side"] == {"type": "STRING", "enum": ["left", "right"], "nullable": True}
    ),
    "mixed-enum-collapsed": lambda r: r.fields["columns"]["enum"] == ["2", "fit"],
    "empty-properties-stripped": lambda r: r.fields == {},
    "ref-with-escaped-slash": lambda r: (
        r.shown_takes({"a": "east", "b": 1}) and not r.shown_takes({"a": 1, "b": "east"})
    ),
    "anyof-beside-oneof-widened": lambda r: (
        not any(r.toolset.validate(r.name, {"seats": v}, repair=False).ok for v in ("2", True))
    ),
    "items-ref-to-sibling-property": lambda r: "port" in r.fields["legs"]["items"]["properties"],
    "plain-nesting-counted-as-references": lambda r: '"k0": {"type"' in json.dumps(r.root),
    "root-ref-taken-for-no-parameters": lambda r: r.requires("port"),
    "tuple-cut-to-first-member": lambda r: all(
        r.shown_takes({"stop": ["Oban", second]}) for second in (2.5, None)
    ),
    "nested-definitions-unseen-by-template": lambda r: (
        r.fields["leg"] == r.original["definitions"]["Leg"] | {"description": "The outward leg."}
    ),
    "array-items-and-enum-not-copied": lambda r: r.fields == r.original["properties"],
    "renamed-key-meets-invited-key": lambda r: (
        r.toolset.validate(r.name, {"id": "b"}).arguments == {"id": "b"}
        and all(r.round_trips({"@id": "a", key: "b", f"~{key}": "c"}) for key in r.fields)
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_must_hold(case):
    result = Result(case)
    assert MUST_HOLD[case["id"]](result), case["must_hold"]
    assert errors(result.toolset.tools, case["target"]) == []
    assert all(map(result.round_trips, case["valid_arguments"]))
