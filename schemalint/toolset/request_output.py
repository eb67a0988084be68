"""The output schema of a whole request: converted if it has to be, and put back in its place."""

from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.downgrade.changes import Change
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, lookup, to_steps
from schemalint.toolset.as_written import is_taken_as_written
from schemalint.toolset.budgets import Budgets
from schemalint.toolset.in_place import describe_edit, replaced_at, spelling
from schemalint.toolset.options import Options, setting
from schemalint.toolset.output import Output
from schemalint.wire.tools import Declaration, Request


def output_of(request: Request, options: Options) -> Output | None:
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
        output = Output._of(declared, options)
    except InputError as error:
        raise InputError(error.reason, path=first.schema_path) from None
    if output._is_strict != bool(declared.strict):
        return output
    written = Output._of(declared, replace(options, as_written=True))
    return written if _is_taken(declared, written, options) else output


def _is_taken(declared: Declaration, written: Output, options: Options) -> bool:
    """Whether the targets take an output schema as its author wrote it."""
    own = setting(options, options.model, output=True)
    policy = own.strict if declared.strict and own.strict else own.ordinary
    try:
        Budgets(policy, aims=False).spend(written._converted.conversion)
    except ConversionError:
        return False
    return is_taken_as_written(declared, policy, options, own)


def with_output(body: Json, old: Declaration, output: Output, changes: list[Change]) -> Json:
    """The body with the new schema where the old one stood, and what goes with it."""
    new = next(output._wire.outputs(output.request))
    *place, old_key = to_steps(old.schema_path)
    *new_place, new_key = to_steps(new.schema_path)
    fields, sent = dict(lookup(body, place)), dict(lookup(output.request, new_place))
    schema, messages = sent.pop(new_key), []
    if not output._converted.options.as_written:
        if spelling(old_key) != spelling(new_key):
            del fields[old_key]
            messages.append(f'moved the schema from "{old_key}" to "{new_key}"')
        elif not output.changes and new.schema != old.schema:
            messages.append("respelt the schema")
        fields[old_key if old_key in fields else new_key] = schema
    is_listed = {"name": new.name != old.name and old.named, "description": True}
    is_listed["strict"] = any(change.kind == "not-strict" for change in output.changes)
    spelt = {spelling(key): key for key in fields}
    for key, value in sent.items():
        own = spelt.get(spelling(key), key)
        if _is_needless(key, fields.get(own), value, output):
            continue
        if not is_listed.get(key):
            messages.append(describe_edit(own, fields.get(own), value))
        fields[own] = value
    name = output._converted.tool.name
    changes += [Change(name, None, "equivalent", message) for message in messages]
    changed: Json = replaced_at(body, place, fields)
    return changed


def _is_needless(key: str, old: Any, new: Any, output: Output) -> bool:
    """Whether a field that `Output` writes beside its schema can stay as the request has it."""
    if old is not None:
        return bool(old == new)
    if key == "name":
        return output._wire.output_name_is_optional
    return new is None or (new is False and not output.changes)
