"""`schemalint.Output`: a schema for the model's own answer, and the way back from that answer."""

import os
from typing import Any, Generic, TypeVar, Unpack, overload

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.call import Problem
from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.python.objects import read_objects
from schemalint.python.readers import define_type
from schemalint.text import show
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.notices import Notice, report, report_losses, reported
from schemalint.toolset.options import Options, OutputOptions, TargetNames, options_for
from schemalint.toolset.reading import read_reply
from schemalint.toolset.stream import ReplyCollector
from schemalint.wire.replies import Reading
from schemalint.wire.tools import Declaration, Definition, define

T = TypeVar("T")


class Answer(msgspec.Struct, Generic[T]):
    """A model's structured answer, restored and checked. `Output.parse` makes it."""

    ok: bool
    """Whether there is a whole answer, and it is valid."""
    value: Any = None
    """The answer as plain JSON, in the original shape. None unless `ok`."""
    parsed: T | None = None
    """The answer as a Python value, where the output is a Python type. None unless `ok`."""
    refusal: str | None = None
    """What was said in place of an answer, if the request was declined."""
    problems: list[Problem] = []
    """What is wrong with it. Empty when `ok`."""
    repairs: list[str] = []
    """The slips that were mended, in words."""
    feedback: str = ""
    """What to tell the model, so that it answers again. Empty when `ok`."""


class Output(Generic[T]):
    """A schema or a Python type, converted as a structured output.

    Add `request` to the request body, and give the reply to `parse`.

    Args:
        schema: A type that Pydantic takes, such as a model or `list[int]`; a JSON Schema; or the
            `pathlib.Path` of one. For a type, `Answer.parsed` is an instance of it.
        target: A target's name such as "openai-strict", the path of a target file, or a list of
            those. The schema then suits them all.
        name: The name to send. By default it is the type's name or the schema's title.
        **options: Any of `OutputOptions`: `api`, `model`, `extra`, `formats`, `inline_refs`,
            `null_is_omitted` and `lossless`.

    Raises:
        ConversionError: The schema cannot be put in a form that the target takes.
        InputError: `schema` is neither a schema nor a type that has one.
        UsageError: The target or an option is unknown, or the API has no structured output.
    """

    request: dict[str, Any]
    """The fields to add to the API's request body."""
    changes: list[Change]
    """What was rewritten for the target."""

    @overload
    def __init__(
        self,
        schema: type[T],
        target: TargetNames,
        *,
        name: str | None = None,
        **options: Unpack[OutputOptions],
    ) -> None: ...

    @overload
    def __init__(
        self: "Output[Any]",
        schema: object,
        target: TargetNames,
        *,
        name: str | None = None,
        **options: Unpack[OutputOptions],
    ) -> None: ...

    def __init__(
        self,
        schema: object,
        target: TargetNames,
        *,
        name: str | None = None,
        **options: Unpack[OutputOptions],
    ) -> None:
        self._use(_compile_given(schema, name, options_for(target, options, OutputOptions)))
        report_losses(self.changes)

    def _use(self, compiled: CompiledTool) -> None:
        self._compiled, self._wire = compiled, compiler_for(compiled.options, output=True).wire
        self.request, self.changes = compiled.plain_entry(), compiled.named_changes()

    @cached_property
    def schema(self) -> Any:
        """The schema as it is sent."""
        return self._compiled.sent.schema

    def encode(self, value: Any) -> Any:
        """An original value as the model would send it, as for an example in a prompt.

        Raises ConversionError if it is invalid, or if any of it would be lost.
        """
        return self._compiled.encode(value)

    def parse(self, reply: Any) -> Answer[T]:
        """The answer in a reply. A refusal, an empty answer or a cut-off one is never ok.

        `reply` is JSON or the SDK's object. Raises InputError if it is not in the API's format.
        """
        reading = read_reply(self._wire, reply)
        if reading.ending == "normal" and not reading.calls:
            return self.validate(reading.texts[-1] if reading.texts else "")
        cause, reason = _why_no_answer(reading)
        if cause != "calls":  # which is an ordinary turn
            report(Notice("refusal", self._compiled.definition.name, cause))
        refusal = reading.refusal or "".join(reading.texts) or str(reading.reason)
        return Answer(
            False,
            refusal=refusal if reading.ending == "refused" else None,
            problems=[Problem("", reason, cause)],
            feedback=f"There was no whole answer: {reason}. Answer again.",
        )

    def validate(self, text: Any, repair: bool = True) -> Answer[T]:
        """Parses and restores an answer that is already out of its reply, and checks it.

        With `repair`, it mends slips that can be read in only one way, such as a code fence.
        """
        call = reported(self._compiled.check(text, repair))
        return Answer(
            call.ok, call.arguments, call.parsed, None, call.problems, call.repairs, call.feedback
        )

    def stream(self) -> ReplyCollector:
        """A collector for one streamed reply. Feed it each event, and `parse` its `reply()`."""
        return ReplyCollector(self._wire)


def output_from(compiled: CompiledTool) -> Output[Any]:
    """The public face of an output schema that is already compiled."""
    output: Output[Any] = Output.__new__(Output)
    output._use(compiled)
    return output


def compile_output(output: Declaration | Definition, options: Options) -> CompiledTool:
    """Raises ConversionError. A schema with no usable name is called "output"."""
    compiler = compiler_for(options, output=True)
    name = output.name if type(output.name) is str and output.name else "output"
    text = output.description if type(output.description) is str else None
    try:
        compiled = compiler.compile(
            define(replace(output, name=name, description=text, output=True))
        )
    except ConversionError as error:
        raise ConversionError(error.reason, name, error.pointer, "output") from None
    if sent_name := rename([name], compiler.allows_name, "output").get(name):
        changes = (*compiled.changes, (None, "reversible", f"sent as {show(sent_name)}"))
        return replace(compiler.renamed(compiled, sent_name), changes=changes)
    return compiled


def _compile_given(schema: object, name: str | None, options: Options) -> CompiledTool:
    if isinstance(schema, str | bytes):
        raise InputError("expected a schema or a type, but found text; parse it first")
    if isinstance(schema, dict | bool | os.PathLike):
        declared = _read_schema(schema)
        return compile_output(replace(declared, name=name or declared.name), options)
    definition, binding = define_type(schema)
    definition = replace(definition, name=name or definition.name, python=binding.traits)
    return replace(compile_output(definition, options), binding=binding)


def _read_schema(schema: "Json | bool | os.PathLike[str]") -> Declaration:
    if isinstance(schema, os.PathLike):
        request = read_objects(schema)
        if len(found := request.outputs or request.tools) != 1:
            raise InputError(f"expected one schema, but found {len(found)}", file=os.fspath(schema))
        return found[0]
    copied = jsondata.copy(schema)
    return Declaration(copied.get("title") if type(copied) is dict else None, None, copied)


def _why_no_answer(reading: Reading) -> tuple[str, str]:
    if reading.ending == "refused":
        return "refused", "the request was declined"
    if reading.calls:
        return "calls", "the reply calls a tool"
    if reading.ending == "cut-off":
        return "stopped", "the reply reached its length limit"
    return "stopped", f"the reply did not end normally ({reading.reason})"
