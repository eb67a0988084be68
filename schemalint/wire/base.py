"""What every API's module provides, and the neutral forms of a request's parts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal

import msgspec

from schemalint.errors import UsageError
from schemalint.jsondata import Json, Steps, escape
from schemalint.wire import failures
from schemalint.wire.apis import APIS
from schemalint.wire.replies import Ending, RawCall, Reading
from schemalint.wire.results import Result
from schemalint.wire.slots import Slot
from schemalint.wire.streams import Assembler
from schemalint.wire.tools import BuiltIn, Declaration, Request

PICTURES = "image/(png|jpeg|gif|webp)"


class MessagePart(msgspec.Struct, frozen=True):
    """A part of one message of a conversation."""

    kind: Literal["call", "result", "text"]
    path: str
    id: Any = None
    name: Any = None
    arguments: Any = None
    arguments_path: str | None = None


class Mark(msgspec.Struct, frozen=True, gc=False):
    """Something in a message or in a request's settings that a rule may object to."""

    kind: Literal[
        "flaw",  # a value of invalid-part
        "item",  # an item with an id of its own; a value of invalid-item-id
        "served-result",  # of a call that the provider ran, which is an item "served-call"
        "open-ended",  # so calls and results need not pair up within the request
        "added-tools",  # a message that does nothing but add tools
        "cache",  # a cache point, and its lifetime
        "conflict",  # a value of conflicting-options
        "format",  # a value of invalid-output-format
        "choice",  # a tool choice that the API has no such spelling for, as written
        "reasoning",  # a value of tools-with-reasoning
    ]
    path: str
    value: Any = None
    id: Any = None  # of an item or a call; or a format's field or type


class Choice(msgspec.Struct, frozen=True):
    """A request's tool choice."""

    mode: str  # "auto", "none", "required" or "named"
    path: str
    names: Sequence[Any] = ()


class Wire:
    """Reads and writes one API's format. `apis.py` has the marks that it is recognised by."""

    name: ClassVar[str]

    def __init__(self) -> None:
        self.api = APIS[self.name]

    def __reduce__(self) -> str:
        return "WIRE"  # pickle and copy then refer to the one instance in its module

    # Tools

    def cache_point(self, fields: Json, path: str) -> Mark | None:
        """The cache point among the fields of a tool, a built-in or a block."""
        return None

    def write_tool(self, tool: Declaration) -> Json:
        raise NotImplementedError

    def write_list(self, entries: list[tuple[Json, Json | None]]) -> list[Json]:
        """The `tools` field, from each entry and the group that it belongs to."""
        return [entry for entry, _ in entries]

    # Requests

    outputs_are_strict: ClassVar[bool] = False  # it has no other mode for an output schema
    output_name_is_optional: ClassVar[bool] = False
    content_key: ClassVar[str] = "content"  # of a message
    roles: ClassVar[tuple[str | None, ...]] = ()
    call_role: ClassVar[str | None] = "assistant"
    result_roles: ClassVar[tuple[str | None, ...]] = ("user",)
    arguments_type: ClassVar[type] = dict
    results_follow_calls: ClassVar[bool] = True  # in the very next turn
    joins_turns: ClassVar[bool] = True  # consecutive messages of one role count as one
    pairs_by: ClassVar[str] = "id"

    def is_request(self, body: Json) -> bool:
        """Whether a body has a field that only this API has. Only its first message is read."""
        return not body.keys().isdisjoint(self.api.body_keys)

    def resembles(self, body: Json) -> bool:
        """Whether a body is probably this API's, when neither `is_request` nor a tool tells."""
        return False

    def late_tools(self, body: Json) -> Iterator[tuple[Any, str]]:
        """Each tool that is declared within the conversation, and its path."""
        return iter(())

    def added_tools(self, message: Json) -> list[Any] | None:
        """The tools of a message that does nothing but add them to the request's own."""
        return None

    def outputs(self, body: Json) -> Iterator[Declaration]:
        """The schemas that the body sets for the model's own output."""
        return iter(())

    def sets_output(self, message: Json) -> bool:
        """Whether a message sets the form of later answers, in the same fields as a body does."""
        return False

    def asks_for_json(self, body: Json) -> bool:
        """False where an output schema is for an answer in another form."""
        return True

    def output_fields(self, output: Declaration) -> Json:
        """The object that holds an output schema, under the key `output_schema_key`."""
        raise UsageError(f"{self.name} has no structured output")

    def output_schema_key(self, output: Declaration) -> str:
        return "schema"

    def write_output(self, output: Declaration) -> Json:
        """The fields of a body that set an output schema: `output_fields`, in their place."""
        raise UsageError(f"{self.name} has no structured output")

    def choice(self, body: Json) -> Choice | None:
        return None

    def write_choice(self, mode: str, name: str | None) -> Any:
        raise UsageError(f"{self.name} has no tool choice")

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        return iter(())

    def marks(self, message: Json) -> Iterator[Mark]:
        """What a rule may object to in one message. Each mark's path is relative to the message."""
        return iter(())

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        """The marks of a body's other fields than its history."""
        return iter(())

    def lacks_tool_list(self, body: Json) -> bool:
        """Whether a body without tools is one that has to list some."""
        return False

    def is_continued(self, body: Json) -> bool:
        """Whether earlier turns are kept by the provider, out of our sight."""
        return False

    def stores_tools(self, body: Json) -> bool:
        """Whether it asks the provider to keep its tools, so that later requests list none."""
        return False

    def name_lists(self, body: Json) -> Iterator[Steps]:
        """Where its settings list tools by name, other than in the tool choice."""
        return iter(())

    # Replies

    has_replies: ClassVar[bool] = True  # that we read and answer
    media_types: ClassVar[str] = ""  # a pattern for the files that a result can carry
    binary: ClassVar[bool] = False  # its SDK takes bytes, not base64

    def require_replies(self) -> None:
        if not self.has_replies:
            advice = "check each call with toolset.validate(name, arguments)"
            raise UsageError(f"replies of {self.name} are neither read nor answered; {advice}")

    def is_reply(self, value: Json) -> bool:
        return False

    def read(self, reply: Json) -> Reading:
        raise NotImplementedError

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        """For a call to one of the built-in tools, its toolset's name or "". Otherwise None."""
        return None

    def needs_id(self, call: RawCall) -> bool:
        return call.record is not None

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        """Writes a call's id and name into its record, with `arguments` of `arguments_type`."""

    def results(self, results: Sequence[Result]) -> list[Json]:
        raise NotImplementedError

    def bridged(self, messages: list[Json]) -> list[Json]:
        """`results` for a provider that wants the model to speak between a result and the user."""
        return messages

    def with_flat_files(self, messages: list[Json]) -> list[Json]:
        """`results` for a provider that takes a document or a sound as one string, like Mistral."""
        return messages

    # Rewriting

    echoed_keys: ClassVar[tuple[str, ...]] = ()  # the fields of a request that a reply repeats

    def slots(self, message: Json) -> Iterable[Slot]:
        """The calls, texts and names of tools in a message of a history or a reply, in order."""
        return ()

    def is_the_models(self, message: Json) -> bool:
        return message.get("role") == "assistant"

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        """For each choice in a reply: where its messages stand, and a reply with it alone."""
        return []

    def ending(self, reply: Json) -> Ending:
        """How a reply has ended. An unknown stop reason counts as normal, so its calls are kept."""
        ending = self.read(reply).ending
        return "normal" if ending == "unknown" else ending

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        """The body of an error."""
        return {"message": message}

    def refusal_to_store(self, message: str) -> Json:
        """The body of the 400 on which a client sends its tools on every turn instead."""
        return self.failure(message, 400)

    # Streams

    def event_name(self, event: Json) -> str | None:
        """What the line "event:" says, in a stream of server-sent events."""
        return None

    def is_event(self, event: Json) -> bool:
        return False

    def is_bookkeeping(self, event: Json) -> bool:
        """Whether one of its events holds no part of a reply. Gateways put such in any stream."""
        return False

    def is_first_event(self, event: Json) -> bool:
        return False

    def assembler(self) -> Assembler:
        raise UsageError(f"{self.name} has no streams that we read")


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
    holder: Json, path: str, api: str, strict: bool | None = None, key: str = "schema"
) -> Iterator[Declaration]:
    """The output schema under `holder`'s `key`, if there is one."""
    if key in holder:
        said = holder.get("strict")
        yield Declaration(
            holder.get("name", "output"),
            holder.get("description"),
            schema=holder[key],
            path=path,
            schema_path=f"{path}/{key}",
            api=api,
            strict=strict or (said if type(said) is bool else None),
            output=True,
            named="name" in holder,
        )


def text_flaws(text: Any, path: str) -> Iterator[Mark]:
    if type(text) is str and not text.strip():
        yield Mark("flaw", path, "blank-text" if text else "empty-text")


def format_flaws(
    holder: Any, path: str, required: Collection[str], optional: Collection[str] = ()
) -> Iterator[Mark]:
    """What is wrong with the keys of one object of an output format."""
    if type(holder) is not dict:
        yield Mark("format", path, "shape")
        return
    given = [key for key, value in holder.items() if value is not None]
    for key in (key for key in given if key not in required and key not in optional):
        yield Mark("format", f"{path}/{escape(key)}", "unknown-field", key)
    for key in (key for key in required if key not in given):
        yield Mark("format", path, "missing-field", key)


def described(output: Declaration) -> Any:
    """An output's schema with its description, for an API that has no field for that."""
    if output.description and "description" not in output.schema:
        return {"description": output.description} | output.schema
    return output.schema


def by_index(choices: Any) -> list[Json]:
    """A reply's choices or candidates, the first one first."""
    listed = [choice for choice in choices or () if type(choice) is dict]
    return sorted(listed, key=lambda c: c.get("index") or 0) if len(listed) > 1 else listed
