"""Where an error says that the fault is: a tool's name or index, and a path in its schema."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from schemalint.jsondata import Json, escape, lookup, section, to_steps
from schemalint.schema.keywords import HOLD_NAMED, HOLD_SCHEMAS

_NAME = r"""[^\s'"`:,]+"""
_NAMED = (
    rf"""(?i)\b(?:function|tool|response_format|because) ['"`]({_NAME})['"`]"""
    rf"|\b(?:declaration found:|schema for tool|validate tool) ({_NAME})"
)
_CONTEXT = r"context=\(([^()]*)\)"
_PATH = r"(?<![\w$@#-])[\w$@#-]++(?:[./][\w$@-]++|\[[^\[\]\s]*+\])++"
_LISTED_PATH = r"""['"]?path['"]?: ?\[([\s'"]*+\w[\w\s$'",-]{0,999}+)\]"""
_STEP = r"\[([^\]]*)\]|([^./\[]+)"
_TOOL_LISTS = ("tools", "functions", "functiondeclarations")
_SCHEMA_FIELDS = ("parameters", "inputschema", "parametersjsonschema", "schema", "$", "#")


class ErrorPlace(NamedTuple):
    tool: int | None  # counted from 0
    steps: tuple[str, ...] | None  # within the schema, as the provider spells them


def plain(error: str) -> str:
    """Without the escapes, colours and line breaks that logs and terminals add."""
    error = re.sub(r"(?:\x1b|\\{1,16}u001b)\[[\d;]*m|\\{1,16}[nrt](?! is not)|[│⎿]", " ", error)
    error = re.sub(r"\\{1,16}u00(2[267]|3[ce]|60)", lambda found: chr(int(found[1], 16)), error)
    error = re.sub(r"""\\{1,16}(?=["'/])""", "", error)
    error = re.sub(_LISTED_PATH, _dotted, error)
    return " ".join(error.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")).split())


def _dotted(found: re.Match[str]) -> str:
    """Zod gives a path as a list. One that starts with an index is within the list of tools."""
    steps = re.findall(r"[\w$-]+", found[1])
    return "path: " + ".".join(["tools", *steps] if steps[0].isdigit() else steps)


def in_camel_case(word: str) -> str:
    """A keyword in JSON Schema's spelling: Google's `any_of` is `anyOf`."""
    return re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), word)


def tool_names(error: str) -> list[str]:
    return list(dict.fromkeys(first or second for first, second in re.findall(_NAMED, error)))


def meant_by(heard: str, names: Iterable[str]) -> list[str]:
    """Clients put a prefix before a name, and replace the characters that a provider refuses."""
    bare, sent = {name: _bare(name) for name in names}, _bare(heard)
    longest = max(filter(sent.endswith, bare.values()), key=len, default=None)
    return [heard] if heard in bare else [name for name in bare if bare[name] == longest]


def may_be_another(heard: str, name: str) -> bool:
    """Whether the name is only the end of one, as "update" is in "mcp__shop__batch_update"."""
    prefix = heard[: -len(name)]
    return "__" in prefix and not prefix.endswith("__")


def schema_in(error: str) -> Json | None:
    """The subschema at fault, if the error quotes it."""
    if found := re.search(r"(?i)\bschema: (?=\{)", error):
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder().raw_decode(error, found.end())[0])
    return None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "_", f"_{name}_").lower()


def paths_in(error: str) -> list[list[str]]:
    """The steps of each path such as `messages.3.content` or `tools[0].name`."""
    return [[a or b for a, b in re.findall(_STEP, path)] for path in re.findall(_PATH, error)]


def places_in(error: str) -> list[ErrorPlace]:
    places = [place for place in map(_place, paths_in(error)) if place != (None, None)]
    if contexts := re.findall(_CONTEXT, error):
        tool = places[0].tool if places else None
        places = [
            ErrorPlace(tool, tuple(re.findall(r"""['"](.*?)['"]""", each))) for each in contexts
        ]
    return list(dict.fromkeys(places))


def _place(steps: list[str]) -> ErrorPlace:
    words = [step.replace("_", "").lower() for step in steps]
    starts = [at + 1 for at, word in enumerate(words) if word in _SCHEMA_FIELDS]
    start = 0 if words[0] == "properties" else min(starts, default=None)
    tool = None
    for at, word in enumerate(words[:start]):
        if word in _TOOL_LISTS and re.fullmatch(r"[0-9]{1,9}", "".join(words[at + 1 : at + 2])):
            # A path with "member" in it is one of those that count from 1.
            tool = int(words[at + 1]) - (words[at + 2 : at + 3] == ["member"])
    return ErrorPlace(tool, None if start is None else tuple(steps[start:]))


def pointers_to(steps: tuple[str, ...], root: Json) -> list[str]:
    """The last subschema on the way, and any that it refers to. Empty if there is no such way."""
    node: Any = root
    pointer, rest = "", list(steps)
    names_only = "properties" not in steps  # as in parameters.address.city
    while rest and type(node) is dict:
        step = _take_keyword(rest, node, names_only)
        if step not in HOLD_SCHEMAS:
            continue  # such as "value" after a property's index, or the keyword at fault
        if step not in node and (inlined := _referred(node, root)):
            node, pointer = inlined
        inner = node.get(step)
        if step not in HOLD_NAMED and type(inner) is not list:
            if inner is None:
                return [] if HOLD_SCHEMAS.intersection(rest) else [pointer]
            node, pointer = inner, f"{pointer}/{step}"
        elif rest:
            if (key := _member(inner, rest.pop(0))) is None:
                return []
            node, pointer = lookup(inner, [key]), f"{pointer}/{step}/{escape(key)}"
    inlined = _referred(node, root) if type(node) is dict else None
    return [pointer, inlined[1]] if inlined else [pointer]


def _take_keyword(rest: list[str], node: Json, names_only: bool) -> str:
    """Takes the next step off a path, in JSON Schema's spelling."""
    if names_only and rest[0] not in HOLD_SCHEMAS and rest[0] in section(node, "properties"):
        return "properties"  # the path leaves that keyword out
    return in_camel_case(rest.pop(0))


def _referred(node: Json, root: Json) -> tuple[Json, str] | None:
    """Clients often send a definition in the place of a reference to it."""
    pointer = str(node.get("$ref")).removeprefix("#")
    try:
        target = lookup(root, to_steps(pointer)) if pointer.startswith("/") else None
    except LookupError:
        return None
    return (target, pointer) if type(target) is dict else None


def _member(members: Any, step: str) -> str | None:
    """By name, or else by position."""
    if type(members) not in (dict, list):
        return None
    keys = list(members if type(members) is dict else map(str, range(len(members))))
    return step if step in keys else {str(at): key for at, key in enumerate(keys)}.get(step)
