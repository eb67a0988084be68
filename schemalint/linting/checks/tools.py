"""A tool's name and description."""

import re

from schemalint.linting.registry import (
    CONVERT,
    Hit,
    Hits,
    tool_check,
)
from schemalint.linting.target_set import TargetSet, limit_text
from schemalint.text import show
from schemalint.wire.tools import Declaration


@tool_check("invalid-name")
def invalid_name(tool: Declaration, panel: TargetSet) -> Hits:
    name = tool.name
    if type(name) is str and (not tool.named or panel.test("invalid-name")(name)):
        return
    path = f"{tool.path}/name"
    if type(name) is not str:
        subject = "a tool without a name" if name is None else f"{show(name)} as a name"
        yield Hit(subject, 'give it a "name" that is a string', "name", amount="", path=path)
    else:
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")
        example = f", as in {show(plain)}" if plain[:1].isalpha() else ""
        help = f'use letters, digits, "_" and "-", a letter first{example}, or {CONVERT} rename it'
        yield Hit(f"the name {show(name)}", help, "name", amount=name, path=path)


@tool_check("name-too-long")
def name_too_long(tool: Declaration, panel: TargetSet) -> Hits:
    if type(tool.name) is str and tool.named:
        length = len(panel.prefix) + len(tool.name)
        if length > panel.limit("name-too-long"):
            prefix = f" with the prefix {show(panel.prefix)}" if panel.prefix else ""
            limit = limit_text(panel, "name-too-long", length)
            help = f"keep it within {limit}, or {CONVERT} shorten it"
            subject = f"a name of {length} characters{prefix}"
            yield Hit(subject, help, amount=length, path=f"{tool.path}/name")


@tool_check("invalid-description")
def invalid_description(tool: Declaration, panel: TargetSet) -> Hits:
    text = tool.description
    if text == "" or not (text is None or type(text) is str):
        subject, value = (
            (f"{show(text)} as a description", "other")
            if text != ""
            else ("an empty description", "empty")
        )
        help = "describe the tool in a string, or leave the field out"
        yield Hit(subject, help, "description", value, path=f"{tool.path}/description")


@tool_check("description-too-long")
def description_too_long(tool: Declaration, panel: TargetSet) -> Hits:
    text = tool.description
    if type(text) is str and (length := len(text)) > panel.limit("description-too-long"):
        limit = limit_text(panel, "description-too-long", length)
        yield Hit(
            f"a description of {length:,} characters",
            f"{limit} or fewer are safe everywhere",
            "description",
            amount=length,
            path=f"{tool.path}/description",
        )
