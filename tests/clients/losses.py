"""What a client took from a tool on its way to the model. It uses none of the package's code."""

import json
import re

BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"
COUNTS = "minLength maxLength minItems maxItems minProperties maxProperties"
VALUED = f"description default pattern format {BOUNDS} {COUNTS}".split()
# The words that stand for a constraint whose value is no number or text.
WORDS = {
    "uniqueItems": "no item may repeat",
    "not": "not ",
    "if": "if ",
    "contains": "of the items must be",
    "prefixItems": "in order",
    "propertyNames": "key",
    "patternProperties": "key",
    "map": "key",
    "dependentRequired": "also give",
}
NAMED = ("properties", "patternProperties", "dependentSchemas")
HOLDING = "items prefixItems additionalProperties anyOf oneOf allOf if then else contains"


def nodes(root):
    """The subschemas that apply to some value."""
    found, seen = [root], {id(root)}
    for node in found:
        held = [_target(root, node.get("$ref"))]
        for key, value in node.items():
            if key in NAMED and type(value) is dict:
                held += value.values()
            elif key in HOLDING.split():
                held += value if type(value) is list else [value]
        fresh = {
            id(child): child for child in held if type(child) is dict and id(child) not in seen
        }
        found += fresh.values()
        seen |= fresh.keys()
    return found


def _target(root, reference):
    if type(reference) is not str or not reference.startswith("#/"):
        return None
    try:
        for step in reference[2:].split("/"):
            root = root[int(step) if type(root) is list else step]
    except (KeyError, IndexError, TypeError):
        return None
    return root


def statements(schema):
    """Each constraint, default and description of a schema, as a keyword and a value in JSON."""
    found = set()
    for node in nodes(schema) if type(schema) is dict else ():
        if node.get("exclusiveMinimum") is True and "minimum" in node:  # as in draft 4
            node = node | {"exclusiveMinimum": node["minimum"], "minimum": None}
        said = [(key, node[key]) for key in VALUED if _says_something(key, node.get(key))]
        said += [(key, None) for key in WORDS if _constrains(key, node.get(key))]
        members = [node["const"]] if "const" in node else node.get("enum")
        said += [("enum", member) for member in members or () if member is not None]
        others = node.get("additionalProperties")
        if type(others) is dict and others.keys() - {"description"}:
            said.append(("map", None))
        found |= {(key, json.dumps(_whole(value), sort_keys=True)) for key, value in said}
    return found


def _constrains(keyword, value):
    """Not so a tuple of one kind of item, or the `not` of a branch that allows nothing."""
    if keyword == "prefixItems" and value:
        return any(member != value[0] for member in value)
    return bool(value) and (keyword, value) != ("propertyNames", {"type": "string"})


def _says_something(keyword, value):
    is_no_bound = keyword.startswith("min") and keyword in COUNTS and value == 0
    return value is not None and (value, keyword) != ("", "description") and not is_no_bound


def _whole(value):
    """A JavaScript client writes 1.0 as 1."""
    return int(value) if type(value) is float and value.is_integer() else value


def lost(tool, declared):
    """The statements of a tool that are not in the schema that the model got."""
    return statements(tool["inputSchema"]) - statements(declared.schema)


def unsaid(tool, declared):
    """Those of them that no description says either."""
    texts = [node.get("description") for node in nodes(declared.schema or {})]
    text = " ".join(filter(None, [declared.description, *texts]))
    labels = {json.loads(value) for key, value in statements(declared.schema) if key == "enum"}
    return {each for each in lost(tool, declared) if not _is_said(*each, text, labels)}


def _is_said(keyword, written, text, labels):
    value = json.loads(written)
    if keyword in WORDS:
        return WORDS[keyword] in text.lower() or f'"{keyword}"' in text
    if type(value) is str:
        quoted = json.dumps(value.strip(), ensure_ascii=False)[1:-1]
        return value.strip() in text or quoted in text
    if keyword == "enum" and written in labels:
        return True
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", text)  # 2,000
    words = re.findall(r"[\w.]+", json.dumps(value, ensure_ascii=False))
    return all(word in text or word in plain for word in words)
