"""The output schema of a whole request: converted if it has to be, and put back in its place."""

from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.downgrade.budgets import RequestBudgets
from schemalint.downgrade.changes import Change
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, lookup, to_steps
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.list_editor import describe_edit, replaced_at, spelling
from schemalint.toolset.options import Options
from schemalint.toolset.output import compile_output
from schemalint.wire.base import Wire
from schemalint.wire.tools import Declaration, Request


def output_of(request: Request, options: Options) -> CompiledTool | None:
    if not request.outputs:
        return None
    first, *others = request.outputs
    if others:
        raise InputError("a request can have only one output schema", path=others[0].schema_path)
    if first.api != options.api:
        reason = f"this output schema is in the form of {first.api}, not of {options.api}"
        raise InputError(reason, path=first.schema_path)
    try:
        declared = replace(first, schema=jsondata.copy(first.schema))
        output = compile_output(declared, options)
    except InputError as error:
        raise InputError(error.reason, path=first.schema_path) from None
    if output.is_strict != bool(declared.strict):
        return output
    original = compile_output(declared, replace(options, as_written=True))
    return original if _is_taken(original, options) else output


def _is_taken(original: CompiledTool, options: Options) -> bool:
    """Whether the targets take an output schema as its author wrote it."""
    compiler, definition = compiler_for(options, output=True), original.definition
    policy = compiler.strict if definition.strict and compiler.strict else compiler.ordinary
    try:
        RequestBudgets(policy, aims=False).spend(original.conversion.parameter_counts)
    except ConversionError:
        return False
    return compiler.takes_as_written(definition, policy)


def with_output(body: Json, old: Declaration, output: CompiledTool, changes: list[Change]) -> Json:
    """The body with the new schema where the old one stood, and the fields that go beside it."""
    wire, new = compiler_for(output.options, output=True).wire, output.sent.declaration()
    *place, old_key = to_steps(old.schema_path)
    new_key = wire.output_schema_key(new)
    fields, beside = dict(lookup(body, place)), wire.output_fields(new)
    schema, messages = beside.pop(new_key), []
    if not output.options.as_written:
        parsed = new.schema if type(schema) is str else schema  # Bedrock takes it as JSON text
        if spelling(old_key) != spelling(new_key):
            del fields[old_key]
            messages.append(f'moved the schema from "{old_key}" to "{new_key}"')
        elif not output.changes and parsed != old.schema:
            messages.append("respelt the schema")
        fields[old_key if old_key in fields else new_key] = schema
    messages += _set_fields(fields, beside, old, output, wire)
    name = output.definition.name
    changes += [Change(name, None, "equivalent", message) for message in messages]
    is_same = not output.changes and fields == lookup(body, place)  # a change may be of order alone
    changed: Json = body if is_same else replaced_at(body, place, fields)
    return changed


def _set_fields(
    fields: Json, beside: Json, old: Declaration, output: CompiledTool, wire: Wire
) -> list[str]:
    """Writes `beside` into `fields`. Describes each edit that the output's own changes do not."""
    is_listed = {
        "name": output.sent.name != old.name and old.named,
        "description": True,
        "strict": output.lost_strict,
    }
    spelt, messages = {spelling(key): key for key in fields}, []
    for key, value in beside.items():
        own = spelt.get(spelling(key), key)
        if _is_needless(key, fields.get(own), value, output, wire):
            continue
        if not is_listed.get(key):
            messages.append(describe_edit(own, fields.get(own), value))
        fields[own] = value
    return messages


def _is_needless(key: str, old: Any, new: Any, output: CompiledTool, wire: Wire) -> bool:
    """Whether a field that `Output` writes beside its schema can stay as the request has it."""
    if old is not None:
        return bool(old == new)
    if key == "name":
        return wire.output_name_is_optional
    return new is None or (new is False and not output.changes)
