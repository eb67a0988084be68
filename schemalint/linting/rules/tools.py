"""A tool's name and description."""

import re

from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import outline, show
from schemalint.wire.tools import Declaration

# These run on every tool, so they return at once rather than start a generator.

INVALID_NAME = Rule("invalid-name", rewrites.RENAME_TOOL, measure="pattern")


@INVALID_NAME.on_tool
def invalid_name(tool: Declaration, targets: TargetSet) -> Hits:
    name = tool.name
    if type(name) is str and (not tool.named or targets.test(INVALID_NAME)(name)):
        return ()
    path = f"{tool.path}/name"
    if type(name) is not str:
        subject = "a tool without a name" if name is None else f"{outline(name)} as a name"
        help = 'give it a "name" that is a string'
        return [Hit(subject, help, "name", amount="", convert=None, path=path)]
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")
    example = f", as in {show(plain)}" if plain[:1].isalpha() else ""
    help = f'use letters, digits, "_" and "-", a letter first{example}'
    convert = "rename it" if name else None
    return [Hit(f"the name {show(name)}", help, "name", amount=name, convert=convert, path=path)]


RESERVED_NAME = Rule("reserved-name", rewrites.RENAME_TOOL, values=("grouped",), measure="pattern")


@RESERVED_NAME.on_tool
def reserved_name(tool: Declaration, targets: TargetSet) -> Hits:
    if type(tool.name) is not str or tool.output:
        return ()
    value = "grouped" if tool.group else None
    if not tool.named:
        return ()
    readers: dict[str, set[str]] = {}  # the targets, by the name that they see
    for member in targets.members:
        name = member.target.name_to_match(tool.name, targets.prefix)
        name = f"{tool.namespace}.{tool.name}" if value else name
        if not targets.test(RESERVED_NAME, value)(name):
            readers.setdefault(name, set()).add(member.name)
    return [
        Hit(
            f"the name {show(name)}, which one of its own tools has",
            "rename it",
            "name",
            value,
            name,
            path=f"{tool.path}/name",
            only=frozenset(only),
        )
        for name, only in readers.items()
    ]


NAME_TOO_LONG = Rule("name-too-long", rewrites.RENAME_TOOL, measure="limit")


@NAME_TOO_LONG.on_tool
def name_too_long(tool: Declaration, targets: TargetSet) -> Hits:
    if type(tool.name) is not str or not tool.named:
        return ()
    return [
        _too_long(tool, prefix, only, targets)
        for prefix, only in targets.prefixes.items()
        if len(prefix) + len(tool.name) > targets.limit(NAME_TOO_LONG)
    ]


def _too_long(tool: Declaration, prefix: str, only: frozenset[str], targets: TargetSet) -> Hit:
    length = len(prefix) + len(tool.name)
    subject = f"a name of {length} characters"
    if targets.prefix:
        subject += f" with the prefix {show(prefix)}"
    elif prefix:
        subject += f" with the shortest prefix, such as {show(prefix)}"
    help = f"keep it within {targets.limit_passed(NAME_TOO_LONG, length, only=only):,}"
    convert = None if targets.prefix else "shorten it"  # a conversion is given no prefix
    return Hit(subject, help, amount=length, convert=convert, path=f"{tool.path}/name", only=only)


INVALID_DESCRIPTION = Rule("invalid-description", rewrites.NORMALISE, values=("empty", "other"))


@INVALID_DESCRIPTION.on_tool
def invalid_description(tool: Declaration, targets: TargetSet) -> Hits:
    if (text := tool.description) is None or (type(text) is str and text):
        return ()
    help, path = "describe the tool in a string", f"{tool.path}/description"
    if text == "":
        subject, value, convert = "an empty description", "empty", "leave the field out"
    else:
        subject, value, convert = f"{outline(text)} as a description", "other", None
    return [Hit(subject, help, "description", value, convert=convert, path=path)]


DESCRIPTION_TOO_LONG = Rule("description-too-long", measure="limit")


@DESCRIPTION_TOO_LONG.on_tool
def description_too_long(tool: Declaration, targets: TargetSet) -> Hits:
    length = len(tool.description) if type(tool.description) is str else 0
    if length <= targets.limit(DESCRIPTION_TOO_LONG):
        return ()
    help = f"keep it within {targets.limit_passed(DESCRIPTION_TOO_LONG, length):,}"
    subject = f"a description of {length:,} characters"
    return [Hit(subject, help, "description", amount=length, path=f"{tool.path}/description")]


# Only a file's text or its neighbours show these, so the sources report them.
DUPLICATE_KEY = Rule("duplicate-key")
SHARED_NAME = Rule("shared-name")
