"""One run of `schemalint convert`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from schemalint import jsondata
from schemalint.commands.inputs import NO_TOOLS, Progress, Scope
from schemalint.commands.output_schemas import restate_output_schemas
from schemalint.downgrade.changes import Change
from schemalint.downgrade.convert import Original
from schemalint.downgrade.convert import convert as convert_schema
from schemalint.downgrade.policy import policy_for
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.files.writing import write_atomically
from schemalint.jsondata import Json
from schemalint.schema.references import Schema
from schemalint.targets import get_targets
from schemalint.text import counted
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.options import Options
from schemalint.toolset.prepare import prepare
from schemalint.wire.tools import Request, combine

_KEEP_OUTPUTS = "to convert an output schema, use --request"


class ConvertTask(NamedTuple):
    api: str | None = None
    inline_refs: bool = False
    lossless: bool = False
    null_is_omitted: bool = False
    request: bool = False
    output: str | None = None


class Printout(NamedTuple):
    to_print: bytes  # empty if it went to a file
    changes: Sequence[Change]
    remarks: list[str]


def convert(scope: Scope, task: ConvertTask, progress: Progress) -> Printout:
    if not (scope.flags["targets"] or task.request):
        raise UsageError("name the targets with -t; `schemalint targets` lists them")
    file = None if task.output == "-" else task.output
    requests = [request for source in scope.sources(file) for request in source.requests]
    options: dict[str, Any] = {
        "api": task.api,
        "model": scope.model,
        "inline_refs": task.inline_refs or None,
        "lossless": task.lossless,
        "null_is_omitted": task.null_is_omitted,
    }
    if task.request:
        body, changes = _self_contained(_sole_request(requests))
        prepared = prepare(body, scope.flags["targets"] or None, **options)
        encoded, changes = jsondata.encode(prepared.request), changes + prepared.changes
    else:
        settings = Options(get_targets(scope.flags["targets"]), **options)
        whole = _tools(requests)
        is_mcp = compiler_for(settings).wire.name == "mcp"  # no other API keeps the field
        changes = restate_output_schemas(whole.tools) if is_mcp else []
        catalogue = Catalogue(whole, settings, lambda tools: progress(tools, "tools"))
        encoded, changes = catalogue.encoded, [*catalogue.changes, *changes]
        if whole.outputs:
            scope.remarks.append(_KEEP_OUTPUTS)
    text = msgspec.json.format(encoded, indent=2) + b"\n"
    if file:
        write_atomically(file, text)
    return Printout(b"" if file else text, changes, scope.remarks)


def _tools(requests: list[Request]) -> Request:
    if not (whole := combine(requests)).tools:
        raise InputError(f"found no tools; {_KEEP_OUTPUTS}" if whole.outputs else NO_TOOLS)
    return whole


def _sole_request(requests: list[Request]) -> Request:
    if len(requests) != 1 or requests[0].prefix:
        found = (
            "a batch or other data"
            if requests and requests[0].prefix
            else counted(len(requests), "input")
        )
        raise UsageError(f"--request takes the body of one request, but found {found}")
    if requests[0].body is None:
        raise UsageError("--request takes the body of a request; for tools alone, leave it out")
    return requests[0]


def _self_contained(request: Request) -> tuple[Json, list[Change]]:
    """The body with references to other files bundled in, since `prepare` reads no files."""
    body, changes = jsondata.copy(request.body), []
    for tool in (*request.tools, *request.outputs):
        if type(tool.schema) is not dict or not Schema(tool.schema, tool.home).files:
            continue
        name = str(tool.name or "output")
        try:
            bundled = convert_schema(Original(tool), policy_for((), False), output=True)
        except ConversionError as error:
            raise ConversionError(error.reason, name, error.pointer) from None
        *outer, key = jsondata.to_steps(tool.schema_path)
        jsondata.lookup(body, outer)[key] = bundled.schema
        changes += [Change(name, *change) for change in bundled.changes]
    return body, changes
