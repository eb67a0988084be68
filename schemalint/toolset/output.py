"""`schemalint.Output`: a schema for the model's own answer, and the way back from that answer."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.call import Problem
from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change, SchemaChange, not_strict, require_lossless
from schemalint.downgrade.describe import with_sentences
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.python import declare_type
from schemalint.python.objects import read_objects
from schemalint.targets import TargetName, get_targets
from schemalint.text import show
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.options import Options, Setting, setting
from schemalint.toolset.reading import read_reply
from schemalint.toolset.stream import ReplyCollector
from schemalint.wire.replies import Reading
from schemalint.wire.tools import Declaration


class Answer(msgspec.Struct):
    ok: bool
    value: Any = None  # plain JSON in the original shape; None unless ok
    parsed: Any = None  # the Python value, where the output is a Python type
    refusal: str | None = None
    problems: list[Problem] = []
    repairs: list[str] = []
    feedback: str = ""  # for the model; empty when ok


class Output:
    """A schema or a Python type, converted as a structured output. See docs/outputs.md."""

    def __init__(
        self,
        schema: Any,
        target: TargetName | Iterable[TargetName],
        *,
        api: str | None = None,
        model: str | None = None,
        name: str | None = None,
        extra: Literal["forbid", "allow"] = "forbid",
        formats: bool = True,
        inline_refs: bool | None = None,
        lossless: bool = False,
        null_is_omitted: bool = False,
    ) -> None:
        options = Options(
            get_targets(target),
            api=api,
            model=model,
            inline_refs=inline_refs,
            extra=extra,
            formats=formats,
            lossless=lossless,
            null_is_omitted=null_is_omitted,
        )
        declared = _declare(schema)
        self._convert(replace(declared, name=name or declared.name), options)

    @classmethod
    def _of(cls, declared: Declaration, options: Options) -> Self:
        output = cls.__new__(cls)
        output._convert(declared, options)
        return output

    def _convert(self, declared: Declaration, options: Options) -> None:
        own = setting(options, options.model, output=True)
        name = declared.name if type(declared.name) is str and declared.name else "output"
        try:
            converted, is_strict, changes = _converted(
                replace(declared, name=name, output=True), options, own
            )
            if options.lossless:
                require_lossless(changes)
        except ConversionError as error:
            raise ConversionError(error.reason, name, error.pointer, "output") from None
        sent_name = rename([name], own.ordinary.allows_name, "output").get(name, name)
        if sent_name != name:
            changes.append((None, "reversible", f"sent as {show(sent_name)}"))
        description, added = declared.description, converted.conversion.description
        sent = Declaration(
            sent_name,
            with_sentences(description, [added]) if added else description,
            msgspec.json.decode(converted.conversion.schema),
            strict=is_strict if is_strict or declared.strict is not None or own.is_strict else None,
            dialect="openapi" if own.ordinary.openapi else None,
        )
        self._converted, self._wire, self._is_strict = converted, own.wire, is_strict
        self.changes = [Change(name, *change) for change in changes]
        # The fields to add to the API's request body.
        self.request: Json = own.wire.write_output(sent)

    @cached_property
    def schema(self) -> Any:
        """The schema as it is sent."""
        return msgspec.json.decode(self._converted.conversion.schema)

    def encode(self, value: Any) -> Any:
        """A valid original value as the model would send it."""
        try:
            return self._converted.encode(value)
        except ConversionError as error:
            raise ConversionError(error.reason, error.tool, error.pointer, "output") from None

    def parse(self, reply: Any) -> Answer:
        """The answer in a reply. A refusal, an empty answer or a cut-off one is never ok."""
        reading = read_reply(self._wire, reply)
        if reading.ending == "normal" and not reading.calls:
            return self.validate(reading.texts[-1] if reading.texts else "")
        cause, reason = _why_no_answer(reading)
        refusal = reading.refusal or "".join(reading.texts) or str(reading.reason)
        return Answer(
            False,
            refusal=refusal if reading.ending == "refused" else None,
            problems=[Problem("", reason, cause)],
            feedback=f"There was no whole answer: {reason}. Answer again.",
        )

    def validate(self, text: Any, repair: bool = True) -> Answer:
        """Parses and restores an answer that is already out of its reply, and checks it."""
        call = self._converted.checker.check(text, repair)
        return Answer(
            call.ok, call.arguments, call.parsed, None, call.problems, call.repairs, call.feedback
        )

    def stream(self) -> ReplyCollector:
        """A collector for one streamed reply, whose `reply()` is for `parse`."""
        return ReplyCollector(self._wire)


def _declare(schema: Any) -> Declaration:
    if isinstance(schema, dict | bool):
        copied = jsondata.copy(schema)
        title = copied.get("title") if type(copied) is dict else None
        return Declaration(title, None, copied)
    if isinstance(schema, os.PathLike):
        request = read_objects(schema)
        if len(found := request.outputs or request.tools) != 1:
            raise InputError(f"expected one schema, but found {len(found)}", file=os.fspath(schema))
        return found[0]
    if isinstance(schema, str | bytes):
        raise InputError("expected a schema or a type, but found text; parse it first")
    return declare_type(schema)


def _converted(
    output: Declaration, options: Options, own: Setting
) -> tuple[ConvertedTool, bool, list[SchemaChange]]:
    """The converted schema, whether it goes in strict mode, and what was changed."""
    always_strict = own.wire.outputs_are_strict and own.strict is not None
    if options.as_written:
        return ConvertedTool(output, None, options), always_strict or bool(output.strict), []
    changes: list[SchemaChange] = []
    if own.is_strict or output.strict or always_strict:
        try:
            if own.strict is None:
                names = options.target_names
                raise ConversionError(f"{names} has no strict mode that we can rely on")
            converted = ConvertedTool(output, own.strict, options)
            return converted, True, [*converted.conversion.changes]
        except ConversionError as error:
            if always_strict:
                reason = f"{error.reason}, and {own.wire.name} has no outputs but strict ones"
                raise ConversionError(reason, None, error.pointer) from None
            changes.append(not_strict(error))
    converted = ConvertedTool(output, own.ordinary, options)
    return converted, False, [*changes, *converted.conversion.changes]


def _why_no_answer(reading: Reading) -> tuple[str, str]:
    if reading.ending == "refused":
        return "refused", "the request was declined"
    if reading.calls:
        return "calls", "the reply calls a tool"
    if reading.ending == "cut-off":
        return "stopped", "the reply reached its length limit"
    return "stopped", f"the reply did not end normally ({reading.reason})"
