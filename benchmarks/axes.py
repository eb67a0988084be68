"""Schemas that grow in one direction, each with arguments that grow with it."""

from typing import Any, NamedTuple

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
AXES = {}  # by name: the function that makes a case of some size, and the usual size


class Case(NamedTuple):
    schema: dict
    valid: Any
    invalid: Any


def axis(usual):
    def register(make):
        AXES[make.__name__.replace("_", "-")] = make, usual
        return make

    return register


def record(properties, required=None):
    required = list(properties if required is None else required)
    return {"type": "object", "properties": properties, "required": required}


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def names(count):
    return [f"name_{number}" for number in range(count)]


def one(node, valid, invalid, definitions=None):
    """A tool with one parameter."""
    schema = record({"value": node}) | ({"$defs": definitions} if definitions else {})
    return Case(schema, {"value": valid}, {"value": invalid})


def many(node, valid, invalid, definitions=None):
    """A tool that takes a list. Only the last item of the invalid one is wrong."""
    return one({"type": "array", "items": node}, valid, [*valid, invalid], definitions)


def all_wrong(schema, valid):
    return Case(schema, valid, dict.fromkeys(valid, 0.5))


# Branches


def tagged(tag):
    kind = {"type": "string" if isinstance(tag, str) else "integer", "const": tag}
    return record({"kind": kind, "text": TEXT, "note": TEXT}, ["kind", "text"])


def tagged_values(tags):
    return [{"kind": tag, "text": "a"} for tag in tags]


@axis(90)
def tagged_branches(size):
    union = {"anyOf": [tagged(tag) for tag in names(size)]}
    return many(union, tagged_values(names(size)), {"kind": "other"})


@axis(90)
def numbered_branches(size):
    union = {"oneOf": [tagged(tag) for tag in range(size)]}
    return many(union, tagged_values(range(size)), {"kind": -1})


@axis(90)
def referred_branches(size):
    union = {"oneOf": [reference(tag) for tag in names(size)]}
    definitions = {tag: tagged(tag) for tag in names(size)}
    return many(union, tagged_values(names(size)), {"kind": "other"}, definitions)


@axis(90)
def untagged_branches(size):
    union = {"anyOf": [record({name: TEXT, "note": TEXT}, [name]) for name in names(size)]}
    return many(union, [{name: "a"} for name in names(size)], {"other": 1})


@axis(90)
def alike_branches(size):
    """Only their bounds tell them apart."""
    counts = [INTEGER | {"minimum": number, "maximum": number} for number in range(size)]
    union = {"oneOf": [record({"count": count, "note": TEXT}, ["count"]) for count in counts]}
    return one(union, {"count": size - 1}, {"count": -1})


@axis(180)
def constant_branches(size):
    branches = [{"const": name, "description": f"Means {name}."} for name in names(size)]
    return many({"type": "string", "description": "A name.", "oneOf": branches}, names(size), 0)


@axis(6)
def constant_unions(size):
    """Enums as OpenAPI 3.1 describes them, with a title for each member."""
    unions = {}
    for name in names(size):
        branches = [{"title": f"Case {n}", "const": f"{name}-{n}"} for n in range(30)]
        unions[name] = {"oneOf": [{"type": "null"}, TEXT | {"oneOf": branches}]}
    return all_wrong(record(unions, []), {name: f"{name}-0" for name in unions})


@axis(90)
def root_branches(size):
    branches = [record({"kind": {"const": name}, name: TEXT}) for name in names(size)]
    return Case({"oneOf": branches}, {"kind": "name_0", "name_0": "a"}, {"kind": "other"})


@axis(90)
def nested_unions(size):
    inner = [{"anyOf": [tagged(n), tagged(n.upper())], "description": n} for n in names(size // 2)]
    return one({"anyOf": inner}, {"kind": "name_0", "text": "a"}, {"kind": "other"})


# Members of allOf


@axis(350)
def all_of(size):
    members = [record({name: TEXT}) for name in names(size)]
    return all_wrong({"type": "object", "allOf": members}, dict.fromkeys(names(size), "a"))


@axis(100)
def conditions(size):
    members = [
        {"if": record({"kind": {"const": name}}), "then": record({name: TEXT})}
        for name in names(size)
    ]
    schema = record({"kind": TEXT}) | {"allOf": members}
    return Case(schema, {"kind": "name_0", "name_0": "a"}, {"kind": "name_0"})


@axis(200)
def dependencies(size):
    schema = record(dict.fromkeys(names(size), TEXT), [])
    schema["dependencies"] = {name: ["name_0"] for name in names(size)}
    return all_wrong(schema, dict.fromkeys(names(size), "a"))


@axis(100)
def unevaluated(size):
    members = [record({name: TEXT}, []) for name in names(size)]
    schema = {"type": "object", "allOf": members, "unevaluatedProperties": False}
    valid = dict.fromkeys(names(size), "a")
    return Case(schema, valid, valid | {"other": 1})


# Properties


@axis(400)
def required(size):
    return all_wrong(record(dict.fromkeys(names(size), TEXT)), dict.fromkeys(names(size), "a"))


@axis(400)
def optional(size):
    schema = record(dict.fromkeys(names(size), TEXT | {"default": None}), names(size // 2))
    valid = dict.fromkeys(names(size), "a")
    return Case(schema, valid, dict.fromkeys(names(size)))


@axis(400)
def nullable(size):
    schema = record({name: {"type": ["string", "null"]} for name in names(size)}, [])
    return all_wrong(schema, dict.fromkeys(names(size)))


@axis(400)
def undeclared(size):
    others = [name.upper() for name in names(size)]
    schema = record(dict.fromkeys(names(size), TEXT), others)
    return Case(schema, dict.fromkeys(others, "a"), {})


@axis(200)
def refused_keys(size):
    keys = [f"filter[{name}]" for name in names(size)]
    return all_wrong(record(dict.fromkeys(keys, TEXT)), dict.fromkeys(keys, "a"))


@axis(400)
def map_entries(size):
    node = {"type": "object", "additionalProperties": INTEGER}
    return one(node, dict.fromkeys(names(size), 1), dict.fromkeys(names(size), "1"))


@axis(200)
def tuple_items(size):
    items = [INTEGER | {"minimum": number} for number in range(size)]
    return one({"type": "array", "prefixItems": items}, list(range(size)), [-1] * size)


# Enums


@axis(1000)
def text_enum(size):
    return many(TEXT | {"enum": names(size)}, names(size), "other")


@axis(1000)
def integer_enum(size):
    return many(INTEGER | {"enum": list(range(size))}, list(range(size)), -1)


@axis(300)
def intersected_enums(size):
    enums = [TEXT | {"enum": names(size)}, TEXT | {"enum": names(size)[::-1]}]
    return one({"allOf": enums}, "name_0", "other")


@axis(300)
def disjoint_enums(size):
    lower, upper = names(size), [name.upper() for name in names(size)]
    kinds = [TEXT | {"enum": members} for members in (lower, upper)]
    union = {"oneOf": [record({"kind": kind, "note": TEXT}, ["kind"]) for kind in kinds]}
    return many(union, [{"kind": name} for name in upper], {"kind": "other"})


# Definitions and references


@axis(100)
def definitions(size):
    schema = record({name: reference(name) for name in names(size)})
    schema["$defs"] = {name: record({name: TEXT}, []) for name in names(size)}
    return all_wrong(schema, {name: {name: "a"} for name in names(size)})


@axis(100)
def bounded_enums(size):
    """Each enum has another keyword, which its members are checked against."""
    schema = record({name: reference(name) for name in names(size)})
    schema["$defs"] = {name: TEXT | {"enum": [name], "maxLength": 20} for name in names(size)}
    return all_wrong(schema, {name: name for name in names(size)})


@axis(100)
def unused_definitions(size):
    holders = {name: TEXT | {"$defs": {"unused": TEXT}} for name in names(size)}
    schema = record(holders) | {"$defs": dict.fromkeys(names(size), TEXT)}
    return all_wrong(schema, dict.fromkeys(names(size), "a"))


@axis(100)
def components(size):
    """References to schemas of one name, under a keyword that JSON Schema does not know."""
    schema = record({name: {"$ref": f"#/components/{name}/schema"} for name in names(size)})
    schema["components"] = {name: {"schema": TEXT | {"title": name}} for name in names(size)}
    return all_wrong(schema, dict.fromkeys(names(size), "a"))


@axis(100)
def anchors(size):
    schema = record({name: {"$ref": f"#{name}"} for name in names(size)})
    schema["$defs"] = {name: TEXT | {"$anchor": name} for name in names(size)}
    return all_wrong(schema, dict.fromkeys(names(size), "a"))


@axis(20)
def shared_definition(size):
    """Many references to one large definition. Inlined, it is the square of its size."""
    schema = record({name: reference("shared") for name in names(size)}, [])
    schema["$defs"] = {"shared": record(dict.fromkeys(names(size), TEXT))}
    return Case(schema, {"name_0": dict.fromkeys(names(size), "a")}, {"name_0": {}})


def linked(size, link, last=TEXT):
    """Definitions 0 to `size`, of which each but the last is `link` of the next."""
    return {str(n): link(reference(n + 1)) for n in range(size)} | {str(size): last}


@axis(30)
def aliases(size):
    return one(reference(0), "a", 1, linked(size, lambda after: after))


@axis(30)
def chain(size):
    return one(reference(0), {}, 1, linked(size, lambda after: record({"next": after}, [])))


@axis(30)
def diamonds(size):
    definitions = linked(size, lambda after: record({"left": after, "right": after}, []))
    return one(reference(0), {"left": {}}, {"left": 1}, definitions)


@axis(30)
def ring(size):
    definitions = linked(size, lambda after: record({"next": after}, []), reference(0))
    return one(reference(0), {"next": {}}, {"next": 1}, definitions)


@axis(20)
def inheritance(size):
    definitions = {
        str(n): {"allOf": [reference(n + 1), record({f"name_{n}": TEXT})]} for n in range(size)
    }
    definitions[str(size)] = {"type": "object"}
    return one(reference(0), dict.fromkeys(names(size), "a"), {}, definitions)


@axis(20)
def expression(size):
    """A union whose every branch holds the union again."""
    branches = [
        record({"kind": TEXT | {"const": name}, "operand": reference("node")}, ["kind"])
        for name in names(size)
    ]
    valid = {"kind": "name_0", "operand": {"kind": "name_1"}}
    return one(reference("node"), valid, {"kind": "other"}, {"node": {"anyOf": branches}})


# Depth


def nested(size, wrap):
    node, valid, invalid = TEXT, "a", 0.5
    for _ in range(size):
        node, valid, invalid = wrap(node), {"next": valid}, {"next": invalid}
    return one(node, valid, invalid)


@axis(8)
def depth(size):
    return nested(size, lambda node: record({"next": node, "note": TEXT}, ["next"]))


@axis(4)
def union_depth(size):
    return nested(size, lambda node: {"anyOf": [record({"next": node}, []), record({"end": TEXT})]})
