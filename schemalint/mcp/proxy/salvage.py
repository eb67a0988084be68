"""Keeps a malformed tool in a client's list, without the parts that are wrong.

The server still judges each call, so a schema that says less does no harm.
"""

from collections.abc import Iterator

from schemalint import jsondata
from schemalint.downgrade.describe import with_sentences
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.schema import autocorrect, patterns, validity
from schemalint.schema.keywords import HOLD_NAMED
from schemalint.schema.references import Schema
from schemalint.schema.walk import is_schema
from schemalint.text import show

_OPTIONAL_FIELDS = ("description", "title", "icons", "annotations", "outputSchema", "_meta")


def without_refused_fields(tool: Json, findings: list[Finding]) -> tuple[Json, list[str]]:
    """The tool without the optional fields that have an error, and what was left out."""
    places = (jsondata.to_steps(f.path) for f in findings if f.severity == "error")
    named = {steps[1] for steps in places if len(steps) > 1}
    fields = [field for field in _OPTIONAL_FIELDS if field in named]
    return jsondata.without(tool, *fields), [f'left out its "{field}"' for field in fields]


def with_valid_schema(tool: Json) -> tuple[Json, list[str]]:
    """The tool with a schema that is valid, and what was done to it."""
    root, done = jsondata.copy(tool.get("inputSchema")), []
    if type(root) is not dict:
        return tool | {"inputSchema": {"type": "object"}}, ["gave it a schema of any object"]
    if autocorrect.holds_a_whole_schema(root):
        root, done = root["properties"], ['took the schema out of its "properties"']
    autocorrect.correct(Schema(root), Schema(root).draft)
    for node, pointer, keyword in list(_unusable(Schema(root))):
        done += [f"{what} at {pointer or 'the root'}" for what in _remove(node, keyword)]
    return tool | {"inputSchema": root}, done


def _unusable(schema: Schema) -> Iterator[tuple[Json, str, str]]:
    """Each keyword that no conversion can read, after its node and that node's pointer."""
    for fault in validity.faults(schema, schema.draft):
        yield fault.node, fault.pointer, fault.keyword
    for reference in schema.references.values():
        if reference.failure:
            yield reference.node, reference.pointer, reference.keyword
    for node, pointer, _ in schema.nodes:
        for pattern in patterns.patterns_in(node):
            if patterns.enforceable(pattern) is None:
                is_own = pattern == node.get("pattern")
                yield node, pointer, "pattern" if is_own else "patternProperties"


def _remove(node: Json, keyword: str) -> Iterator[str]:
    """Moves a faulty keyword into the description, and yields what was done.

    Under a keyword such as "properties", only the members that are not schemas are replaced.
    """
    held = node.get(keyword)
    members = held.items() if keyword in HOLD_NAMED and type(held) is dict else ()
    if wrong := {name: member for name, member in members if not is_schema(member)}:
        node[keyword] |= {name: {"description": show(each, 200)} for name, each in wrong.items()}
        yield f'described what is no schema in "{keyword}"'
    elif keyword in node and not (members and keyword != "patternProperties"):
        sentence = f"{show(keyword)}: {show(node.pop(keyword), 200)}."
        node["description"] = with_sentences(node.get("description"), [sentence])
        yield f"moved {show(keyword)} to the description"
