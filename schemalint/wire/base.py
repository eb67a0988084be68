"""What every API's module provides, and the neutral forms that they translate to."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.errors import UsageError
from schemalint.jsondata import Json
from schemalint.wire.tools import Declaration

CUT_OFF = "the reply reached its length limit before this call was complete"
ENDED_EARLY = "the reply ended before this call was complete"
# An assembled reply keeps here what its API has no field for, by call id.
NOTES = "schemalint"


class RawCall(msgspec.Struct, frozen=True):
    id: Any
    name: str
    arguments: Any
    failure: str | None = None  # why the reply itself rules the call out
    group: str | None = None
    free_text: bool = False  # a custom tool's input, which has no schema


class Result(msgspec.Struct, frozen=True):
    call: RawCall
    output: Any  # plain JSON
    failed: bool = False
    unknown_tool: bool = False

    @property
    def text(self) -> str:
        return self.output if type(self.output) is str else jsondata.encode(self.output).decode()

    @property
    def marked_text(self) -> str:
        """For an API whose results have no error flag."""
        return f"Error: {self.text}" if self.failed else self.text


class Part(msgspec.Struct, frozen=True):
    """A part of one message of a conversation."""

    kind: Literal["call", "result", "text"]
    path: str
    id: Any = None
    name: Any = None
    arguments: Any = None
    arguments_path: str | None = None
    flaw: str | None = None  # a value of the rule invalid-part


class Choice(msgspec.Struct, frozen=True):
    """A request's tool choice."""

    mode: str  # "auto", "none", "required" or "named"
    path: str
    names: Sequence[Any] = ()


class Assembler:
    """Builds a whole reply from a stream's events."""

    def feed(self, event: Json) -> None:
        raise NotImplementedError

    def reply(self) -> Json:
        raise NotImplementedError


class Wire:
    """One API's format."""

    name: ClassVar[str]
    target: ClassVar[str]  # the target that its envelope implies
    # Where the envelope is known without it: the fields that may hold the schema, the best first.
    schema_keys: ClassVar[tuple[str, ...]] = ()
    wrapper_type: ClassVar[str | None] = None  # the "type" due on the entry around a tool's fields
    has_strict: ClassVar[bool] = True
    has_groups: ClassVar[bool] = False  # namespaces of its own
    history_key: ClassVar[str] = "messages"
    content_key: ClassVar[str] = "content"  # of a message
    roles: ClassVar[tuple[str | None, ...]] = ()
    call_role: ClassVar[str | None] = "assistant"
    result_roles: ClassVar[tuple[str | None, ...]] = ("user",)
    arguments_type: ClassVar[type] = dict
    results_follow_calls: ClassVar[bool] = True  # in the very next turn
    joins_turns: ClassVar[bool] = True  # consecutive messages of one role count as one
    pairs_by: ClassVar[str] = "id"

    # Requests

    def outputs(self, body: Json) -> Iterator[Declaration]:
        """The schemas that the body sets for the model's own output."""
        return iter(())

    def choice(self, body: Json) -> Choice | None:
        return None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        return iter(())

    def lacks_tool_list(self, body: Json) -> bool:
        """Whether a body without tools is one that has to list some."""
        return False

    def is_continued(self, body: Json) -> bool:
        """Whether earlier turns are kept by the provider, out of our sight."""
        return False

    def write_tool(self, tool: Declaration) -> Json:
        raise NotImplementedError

    def write_list(self, entries: list[tuple[Json, Json | None]]) -> list[Json]:
        """The `tools` field, from each entry and the group that it belongs to."""
        return [entry for entry, _ in entries]

    def write_choice(self, mode: str, name: str | None) -> Any:
        raise UsageError(f"{self.name} has no tool choice")

    # Replies

    def calls(self, reply: Json) -> list[RawCall]:
        raise NotImplementedError

    def turn(self, reply: Json) -> list[Json]:
        """The model's turn, as messages to append."""
        raise NotImplementedError

    def results(self, results: Sequence[Result]) -> list[Json]:
        raise NotImplementedError

    def is_reply(self, value: Json) -> bool:
        raise NotImplementedError

    def assembler(self) -> Assembler:
        raise UsageError(f"{self.name} has no streams")


def declaration(tool: Declaration, schema_key: str, schema: Any) -> Json:
    """The fields that every envelope has."""
    fields = {"name": tool.name}
    if tool.description:
        fields["description"] = tool.description
    fields[schema_key] = schema
    if tool.strict is not None:
        fields["strict"] = tool.strict
    return fields | tool.extras


def output_schema(
    holder: Json, path: str, api: str, strict: bool | None = None
) -> Iterator[Declaration]:
    """The output schema under `holder`'s `schema` key, if there is one."""
    if "schema" in holder:
        yield Declaration(
            holder.get("name", "output"),
            schema=holder["schema"],
            path=path,
            schema_path=f"{path}/schema",
            api=api,
            strict=strict or holder.get("strict"),
            output=True,
            named="name" in holder,
        )


def stopped(calls: list[RawCall], reason: Any, cut_off: bool) -> list[RawCall]:
    """The calls of a reply that stopped abnormally. A length limit spares those that are whole."""
    if not cut_off:
        failure = f"the reply was stopped ({reason}), so this call was not run"
        return [replace(call, failure=failure) for call in calls]
    return [
        replace(call, failure=CUT_OFF) if call is calls[-1] or call.arguments == "" else call
        for call in calls
    ]


def with_notes(calls: list[RawCall], reply: Json) -> list[RawCall]:
    """Calls, with the argument text and the failures that an assembler noted."""
    notes = jsondata.section(reply, NOTES)
    return [replace(call, **notes.get(str(call.id), {})) for call in calls] if notes else calls


def parse_fragments(fragments: list[str], finished: bool) -> tuple[Json, Json]:
    """Streamed argument text as the object that history needs, and the note on it, if any."""
    text = "".join(fragments)
    if not finished:
        return {}, {"arguments": text, "failure": ENDED_EARLY}
    try:
        value = jsondata.parse(text.encode() or b"{}")
    except ValueError:
        value = None
    return (value, {}) if type(value) is dict else ({}, {"arguments": text})
