"""An MCP tool whose SDK lost its parameters, so that the model calls it with none."""

import re

from schemalint.jsondata import section
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.schema.keywords import words
from schemalint.text import quoted
from schemalint.wire.tools import Declaration

_DECLARE_NOTHING = words("$schema type title description")
# A heading, and then the lines such as "- city (string): ..." right below it.
_LIST = r"(?im)^[ \t#*]*+(?:args|arguments|parameters|params)[:* \t\r]*+\n((?s:.*))"
_END_OF_LIST = r"\n\s*\n|\n[ \t#*]*+[A-Z]"  # an empty line, or the next heading
_PARAMETER = r"(?m)^[ \t*-]*+`?([a-z]\w*)[`*]*+ ?(?:\([^()\n]*\))?:"
# What a framework fills in itself, and words that stand for no parameter.
_NOT_PARAMETERS = words("ctx context self none random_string args params input kwargs")

HIDDEN_PROPERTIES = Rule("hidden-properties")


@HIDDEN_PROPERTIES.on_tool
def hidden_properties(tool: Declaration, targets: TargetSet) -> Hits:
    if tool.api != "mcp" or not has_no_properties(tool):
        return ()
    annotations = section(tool.extras, "annotations")
    if section(annotations, "properties") or "_def" in annotations:
        return [hit_for(tool, 'a schema under "annotations"')]
    listed = re.search(_LIST, tool.description) if type(tool.description) is str else None
    lines = re.split(_END_OF_LIST, f"\n{listed[1]}", maxsplit=1)[0] if listed else ""
    names = [name for name in re.findall(_PARAMETER, lines) if name not in _NOT_PARAMETERS]
    return [hit_for(tool, "its description", quoted(names, most=3))] if names else ()


def has_no_properties(tool: Declaration) -> bool:
    if type(schema := tool.schema) is not dict or schema.get("properties"):
        return False
    return not any(value for keyword, value in schema.items() if keyword not in _DECLARE_NOTHING)


def hit_for(tool: Declaration, where: str, shown: str = "some") -> Hit:
    subject = f"a tool with no properties, though {where} shows {shown}"
    help = "give the SDK one plain object, such as z.object(); put a union inside a property"
    return Hit(subject, help, pointer="", tool=tool)
