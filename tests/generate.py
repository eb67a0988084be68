"""Random schemas, values that they may accept, and random targets."""

import json
from functools import cache, reduce

from schemalint.linting import rewrites
from schemalint.linting.rules import all_rules
from schemalint.targets import get_target, target_names

NAMES = ["a", "b", "kind", "type", "value", "$x", "a b", "set_to_null", "required", "json", "名"]
STRINGS = ["", "x", "abc", "42", "null", "true", '{"a": 1}', 'q"\n', "上海", "2027-01-02"]
SCALARS = [*STRINGS, 0, 1, 2, 7, -3, 1.5, True, False, None]
ANYTHING = [
    *SCALARS,
    [],
    [1, "a"],
    {},
    {"k": {"n": None}},
    {"json": "1"},
    [{"key": "k", "value": 1}],
]
TYPES = ["string", "integer", "number", "boolean", "null"]


class Schemas:
    def __init__(self, rng):
        self.rng = rng
        self.definitions = rng.sample(["A", "B", "C"], rng.choice([0, 0, 1, 3]))

    def root(self):
        rng = self.rng
        root = rng.choice([self.object] * 8 + [self.object_union, self.all_of, self.array])(3)
        if self.definitions:
            kinds = [self.object, self.object, self.array, self.scalar, self.object_union]
            root["$defs"] = {name: rng.choice(kinds)(2) for name in self.definitions}
        return root

    def any(self, depth):
        kinds = [self.scalar] * 4 + [self.literals, self.free, self.reference, self.oddity]
        if depth > 0:
            kinds += [self.object] * 3 + [self.array, self.tuple, self.map, self.union, self.union]
            kinds += [
                self.object_union,
                self.overlapping,
                self.all_of,
                self.nullable,
                self.nullable,
            ]
        schema = self.rng.choice(kinds)(depth)
        if type(schema) is dict and self.rng.random() < 0.2:
            schema["description"] = "Some words"
        if type(schema) is dict and self.rng.random() < 0.1:
            schema["title"] = self.rng.choice(["A", "Kind"])
        return schema

    def sometimes(self, schema, **options):
        return schema | {key: value for key, value in options.items() if self.rng.random() < 0.15}

    def scalar(self, depth):
        rng = self.rng
        schema = {"type": rng.choice([*TYPES, "string", rng.sample(TYPES, 2)])}
        pattern = rng.choice(["^[a-z]*$", "^(?!x)", r"\d", "a"])
        if "string" in schema["type"]:
            return self.sometimes(schema, minLength=1, pattern=pattern, format="date", default="x")
        return self.sometimes(schema, minimum=1, exclusiveMaximum=7, **{"not": {"const": 2}})

    def literals(self, depth):
        rng = self.rng
        pool = rng.choice([STRINGS, SCALARS, SCALARS, ANYTHING])
        if rng.random() < 0.3:
            return {"const": rng.choice(pool)}
        return self.sometimes({"enum": rng.sample(pool, rng.randint(1, 4))}, type="string")

    def free(self, depth):
        return self.rng.choice([{}, True, {"type": "object"}, {"type": "array"}, {"minimum": 1}])

    def oddity(self, depth):
        """Keywords side by side as few people write them."""
        rng, inner = self.rng, max(depth - 1, 0)
        return rng.choice(
            [
                lambda: self.scalar(0) | {"items": self.scalar(0), "x-note": 1},
                lambda: self.scalar(0) | {"not": self.any(inner)},
                lambda: self.scalar(0) | {"oneOf": [{"const": "x"}, {"const": 1}, self.scalar(0)]},
                lambda: self.reference(0) | {"minProperties": 1},
                lambda: self.array(inner) | {"contains": self.any(inner), "maxContains": 1},
                lambda: self.tuple(inner) | {"unevaluatedItems": self.scalar(0)},
                lambda: self.object(inner) | {"not": self.object(0)},
                lambda: {"properties": {"a": self.any(inner)}},
                lambda: {"type": ["object", "array"], "items": self.any(inner)},
                lambda: {"type": "object", "properties": {"a": False, "b": {"not": {}}}},
                lambda: {"anyOf": [self.literals(0), self.literals(0), False]},
            ]
        )()

    def reference(self, depth):
        targets = [f"#/$defs/{name}" for name in self.definitions]
        return {"$ref": self.rng.choice([*targets, *targets, "#"])}

    def object(self, depth):
        rng = self.rng
        names = rng.sample(NAMES, rng.randint(1, 3))
        schema = {"type": "object", "properties": {name: self.any(depth - 1) for name in names}}
        schema["required"] = [name for name in names if rng.random() < 0.4]
        if rng.random() < 0.5:
            schema["additionalProperties"] = rng.choice([False, False, False, True, self.any(0)])
        if rng.random() < 0.25:
            first, last = {"required": names[:1]}, {"required": names[-1:]}
            schema |= rng.choice(
                [
                    {"patternProperties": {"^k": self.any(0)}},
                    {"if": first, "then": last},
                    {"anyOf": [first, last]},
                    {"dependentRequired": {names[0]: names[-1:]}},
                    {"minProperties": 1},
                    {"maxProperties": 2},
                    {"required": [*schema["required"], "only"]},
                    {"propertyNames": {"maxLength": 8}},
                    {"unevaluatedProperties": False},
                ]
            )
        return schema

    def map(self, depth):
        key = self.rng.choice(["additionalProperties"] * 3 + ["patternProperties"])
        held = self.any(depth - 1)
        schema = {"type": "object", key: held if key == "additionalProperties" else {"^k": held}}
        return self.sometimes(schema, maxProperties=1, propertyNames={"enum": ["k1", 'k"2']})

    def array(self, depth):
        schema = {"type": "array", "items": self.any(depth - 1)}
        return self.sometimes(schema, minItems=2, maxItems=2, uniqueItems=True)

    def tuple(self, depth):
        schema = {"type": "array", "prefixItems": [self.any(depth - 1), self.any(depth - 1)]}
        return schema | self.rng.choice([{}, {"items": False}, {"minItems": 2, "maxItems": 2}])

    def nullable(self, depth):
        inner = self.rng.choice([self.object, self.array, self.map, self.scalar])(depth - 1)
        if self.rng.random() < 0.5 and inner["type"] in ("object", "array"):
            return inner | {"type": [inner["type"], "null"]}
        return {"anyOf": [inner, {"type": "null"}], "default": None}

    def union(self, depth):
        branches = [self.any(depth - 1) for _ in range(self.rng.randint(1, 3))]
        return {self.rng.choice(["anyOf", "oneOf"]): branches}

    def object_union(self, depth):
        branches = [self.object(depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
        if self.rng.random() < 0.5:
            for tag, branch in zip("xyz", branches, strict=False):
                branch["properties"]["tag"] = {"const": tag}
                branch["required"] = [*branch["required"], "tag"]
        return {self.rng.choice(["anyOf", "oneOf"]): branches}

    def overlapping(self, depth):
        """Branches of one shape with few names, so that a value often fits several."""
        rng = self.rng
        shape = [rng.choice(["object", "object", "array", "map"]) for _ in range(rng.randint(0, 2))]

        def branch(shape):
            if shape and shape[0] != "object":
                key = "items" if shape[0] == "array" else "additionalProperties"
                return {"type": shape[0].replace("map", "object"), key: branch(shape[1:])}
            names = rng.sample(NAMES[:4], rng.randint(1, 2))
            members = {n: self.any(0) if rng.random() < 0.3 else {"type": "string"} for n in names}
            members |= {"in": branch(shape[1:])} if shape else {}
            required = [name for name in members if rng.random() < 0.5]
            schema = {"type": "object", "properties": members, "required": required}
            return self.sometimes(schema, additionalProperties=rng.choice([False, self.any(0)]))

        branches = [branch(shape) for _ in range(rng.choice([2, 2, 3, 4]))]
        if rng.random() < 0.2:
            branches[:2] = [{rng.choice(["anyOf", "oneOf"]): branches[:2]}]
        return {"anyOf": branches}

    def all_of(self, depth):
        members = [self.object(depth - 1) for _ in range(self.rng.randint(1, 2))]
        if self.rng.random() < 0.2:
            del members[0]["type"]
            members.append({"type": "object"})
        return {"allOf": members}


@cache
def _known_facts():
    """Each fact of any built-in target that a rewrite clears, as a refusal in every situation."""
    found = {}
    for target in map(get_target, target_names()):
        for rule, facts in target.facts.items():
            if all_rules()[rule].rewrite in (None, rewrites.NORMALISE, *rewrites.BUDGETS):
                continue
            for fact in facts:
                fields = {
                    "values": fact.values,
                    "all-but": fact.all_but,
                    "limit": fact.limit,
                    "pattern": fact.pattern,
                }
                if fact.avoided:
                    text = ", ".join(
                        f"{k} = {json.dumps(v)}" for k, v in fields.items() if v is not None
                    )
                    found[rule, text] = None
    return list(found)  # fmt: skip


_MADE_UP_FACTS = [
    ("property-key", 'pattern = "[a-z_0-9]+"'),
    ("too-deep", 'values = ["objects"], limit = 3'),
    ("too-deep", 'values = ["schemas"], limit = 6'),
    ("too-many-properties", "limit = 25"),
    ("too-many-enum-values", "limit = 5"),
    ("unsupported-keyword", 'values = ["$ref"]'),
    ("unsupported-keyword", 'values = ["additionalProperties"]'),
]


def random_target(rng, share):
    """The text of a target file that has about this share of the facts."""
    chosen = {}
    for rule, fields in [*_known_facts(), *_MADE_UP_FACTS]:
        if rng.random() < share:
            # A recursive reference stays where it is not enforced, and so does a split by type.
            yields = rule in ("split-enum", "guessed-type", "compacted-schema")
            yields |= rule == "unenforced-keyword" and "$ref" in fields
            effect = 'effect = "ignored", avoid = true' if yields else 'effect = "refused"'
            fact = ", ".join(filter(None, [f'{effect}, grade = "X"', fields]))
            chosen.setdefault(rule, []).append(f"{{ {fact} }}")
    lines = [f"{rule} = [{', '.join(facts)}]" for rule, facts in chosen.items() if facts]
    return "\n".join(['extends = "bedrock"', "[facts]", *lines])


def candidate(rng, node, root, depth=0):
    """A value that follows one way through the schema. It may still be invalid."""
    if type(node) is not dict or depth > 7:
        return rng.choice(ANYTHING if depth <= 7 else [None, [], {}])
    if "$ref" in node:
        name = node["$ref"].removeprefix("#/$defs/")
        return candidate(rng, root if name == "#" else root["$defs"][name], root, depth + 1)
    if "allOf" in node:
        values = [
            candidate(rng, {"type": "object"} | m, root, depth)
            for m in node["allOf"][:2]
            if "properties" in m
        ]
        return {key: item for value in values if type(value) is dict for key, item in value.items()}
    if "properties" not in node and (branches := node.get("anyOf") or node.get("oneOf")):
        count = min(len(branches), rng.choice([1, 1, 2, 3]))
        values = [candidate(rng, branch, root, depth + 1) for branch in rng.sample(branches, count)]
        return reduce(_mixed, values)
    if "const" in node or "enum" in node:
        return rng.choice(node.get("enum") or [node.get("const")])
    kind = node.get("type", "any")
    kind = rng.choice(kind) if type(kind) is list else kind
    if kind == "object":
        return _object(rng, node, root, depth)
    if kind == "array":
        fixed = node.get("prefixItems") or [node.get("items")] * rng.choice([0, 1, 2, 2])
        return [candidate(rng, item, root, depth + 1) for item in fixed]
    pools = {"string": STRINGS, "integer": [0, 1, 3], "number": [1, 1.5], "boolean": [True, False]}
    return rng.choice((pools | {"null": [None]}).get(kind, ANYTHING))


def _mixed(a, b):
    """A value with the keys of both, at every depth."""
    if type(a) is type(b) is dict:
        return b | {key: _mixed(item, b.get(key)) for key, item in a.items()}
    if type(a) is type(b) is list:
        return [*map(_mixed, a, b), *a[len(b) :]]
    return a


def _object(rng, node, root, depth):
    declared, required = node.get("properties", {}), node.get("required", [])
    others = node.get("additionalProperties", not declared)
    names = [name for name in declared if rng.random() < 0.7 - depth / 10]
    value = {
        n: candidate(rng, declared.get(n, others), root, depth + 1) for n in [*required, *names]
    }
    if keyed := node.get("patternProperties"):
        value["k1"] = candidate(rng, next(iter(keyed.values())), root, depth + 1)
    elif others is not False and rng.random() < 0.7:
        value[rng.choice(["k1", 'k"2', "other"])] = candidate(rng, others, root, depth + 1)
    return value
