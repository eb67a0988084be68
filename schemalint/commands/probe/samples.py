"""The small tools in rules/probes.toml, each of which tests one fact."""

import os
import re
from functools import cache
from typing import Any, Literal

import msgspec
import rtoml

from schemalint import jsondata
from schemalint.commands.probe.questions import control_tool, plain_object
from schemalint.jsondata import Json, section
from schemalint.schema.walk import walk
from schemalint.targets.folder import RULES
from schemalint.wire.tools import Declaration

NO_VALUE, OTHER_VALUES = "-", "*"
_LEFT_OUT = "<none>"


class Sample(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The head of rules/probes.toml describes the fields."""

    rule: str
    of: Literal["property", "root", "tools"] = "property"
    output: bool | None = None
    strict: bool = False

    def tools(self, text: str, closed: bool) -> list[Declaration]:
        written: Any = jsondata.parse(text.encode())
        if self.of != "tools":
            root = (
                written if self.of == "root" else {"type": "object", "properties": {"a": written}}
            )
            written = [{"schema": root}]
        for fields in written:
            if "schema" in fields:
                _complete(fields["schema"], closed)
        return [msgspec.structs.replace(control_tool(closed), **fields) for fields in written]


class Cases(Sample):
    values: dict[str, str]


class Spellings(Sample):
    template: str
    texts: dict[str, str]
    value: str = NO_VALUE

    def with_text(self, text: str) -> str:
        return self.template.replace("$TEXT", jsondata.encode(text).decode())


class LimitSample(Sample):
    template: str
    most: int
    value: str = NO_VALUE
    plus: int = 0
    likely: list[int] = []

    def of_size(self, size: int) -> str:
        def repeated(found: re.Match[str]) -> str:
            return found[2].join(found[1].replace("#", str(n)) for n in range(size))

        return re.sub("«(.*?)(,?)»", repeated, self.template).replace("$SIZE", str(size))


class Samples(msgspec.Struct, forbid_unknown_fields=True):
    cases: list[Cases]
    spellings: list[Spellings]
    limits: list[LimitSample]


def _complete(root: Json, closed: bool) -> None:
    """Gives objects what strict servers insist on, so that a sample has only the one fault."""
    for node, _, _ in walk(root):
        if "properties" in node:
            usual = plain_object(section(node, "properties"), closed)
            node |= {key: usual[key] for key in usual if key not in node and key != "type"}
        for keyword in [keyword for keyword, value in node.items() if value == _LEFT_OUT]:
            del node[keyword]


@cache
def samples() -> Samples:
    with open(os.path.join(RULES, "probes.toml"), encoding="utf-8") as file:
        return msgspec.convert(rtoml.loads(file.read()), Samples)
