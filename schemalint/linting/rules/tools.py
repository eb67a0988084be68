"""A tool's name and description."""

import re

from schemalint.linting.rewrites import Rewrite
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import show
from schemalint.wire.tools import Declaration

INVALID_NAME = Rule("invalid-name", Rewrite.RENAME_TOOL, measure="pattern")


@INVALID_NAME.on_tool
def invalid_name(tool: Declaration, targets: TargetSet) -> Hits:
    name = tool.name
    if type(name) is str and (not tool.named or targets.test(INVALID_NAME)(name)):
        return
    path = f"{tool.path}/name"
    if type(name) is not str:
        subject = "a tool without a name" if name is None else f"{show(name)} as a name"
        help = 'give it a "name" that is a string'
        yield Hit(subject, help, "name", amount="", convert=None, path=path)
    else:
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")
        example = f", as in {show(plain)}" if plain[:1].isalpha() else ""
        help = f'use letters, digits, "_" and "-", a letter first{example}'
        convert = "rename it" if name else None
        yield Hit(f"the name {show(name)}", help, "name", amount=name, convert=convert, path=path)


NAME_TOO_LONG = Rule("name-too-long", Rewrite.RENAME_TOOL, measure="limit")


@NAME_TOO_LONG.on_tool
def name_too_long(tool: Declaration, targets: TargetSet) -> Hits:
    if type(tool.name) is str and tool.named:
        length = len(targets.prefix) + len(tool.name)
        if length > targets.limit(NAME_TOO_LONG):
            prefix = f" with the prefix {show(targets.prefix)}" if targets.prefix else ""
            subject = f"a name of {length} characters{prefix}"
            help = f"keep it within {targets.limit_passed(NAME_TOO_LONG, length):,}"
            convert = None if prefix else "shorten it"  # a conversion knows of no prefix
            yield Hit(subject, help, amount=length, convert=convert, path=f"{tool.path}/name")


INVALID_DESCRIPTION = Rule("invalid-description", Rewrite.NORMALISE, values=("empty", "other"))


@INVALID_DESCRIPTION.on_tool
def invalid_description(tool: Declaration, targets: TargetSet) -> Hits:
    text, help = tool.description, "describe the tool in a string"
    if text == "":
        path = f"{tool.path}/description"
        yield Hit(
            "an empty description",
            help,
            "description",
            "empty",
            convert="leave the field out",
            path=path,
        )
    elif text is not None and type(text) is not str:
        subject, path = f"{show(text)} as a description", f"{tool.path}/description"
        yield Hit(subject, help, "description", "other", convert=None, path=path)


DESCRIPTION_TOO_LONG = Rule("description-too-long", measure="limit")


@DESCRIPTION_TOO_LONG.on_tool
def description_too_long(tool: Declaration, targets: TargetSet) -> Hits:
    text = tool.description
    if type(text) is str and (length := len(text)) > targets.limit(DESCRIPTION_TOO_LONG):
        help = f"keep it within {targets.limit_passed(DESCRIPTION_TOO_LONG, length):,}"
        subject = f"a description of {length:,} characters"
        yield Hit(subject, help, "description", amount=length, path=f"{tool.path}/description")
