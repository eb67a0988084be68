"""`schemalint.prepare`: a request with its tools, tool choice and output schema converted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from typing import Any, get_origin

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change
from schemalint.errors import InputError, UsageError
from schemalint.jsondata import Json, lookup, section, to_steps
from schemalint.targets import Target, TargetName, get_targets
from schemalint.text import show, unknown
from schemalint.toolset.options import Options
from schemalint.toolset.output import Output
from schemalint.toolset.toolset import Toolset
from schemalint.wire.apis import PORTABLE_TARGETS, TOOL_HOLDERS, all_wires, get_wire
from schemalint.wire.base import Wire
from schemalint.wire.bodies import listed_in, outline, read_body
from schemalint.wire.tools import Declaration, Request

_OPTIONS = {"extra", "formats", "inline_refs", "lossless", "on_error", "null_is_omitted"}


class Prepared:
    def __init__(self, request: Json, toolset: Toolset, output: Output | None) -> None:
        self.request, self.toolset, self.output = request, toolset, output

    @cached_property
    def changes(self) -> list[Change]:
        return self.toolset.changes + (self.output.changes if self.output else [])


def prepare(
    request: Mapping[str, Any],
    target: TargetName | Iterable[TargetName] | None = None,
    *,
    api: str | None = None,
    model: str | None = None,
    **options: Any,
) -> Prepared:
    """The same body, as the target takes it. `options` are those of a Toolset.

    The result shares with `request` all that it leaves as it is, such as the history.
    """
    if not isinstance(request, Mapping):
        raise InputError(f"expected a request's body as a dict, but got a {type(request).__name__}")
    if wrong := options.keys() - _OPTIONS:
        raise UsageError(unknown("option", min(wrong), _OPTIONS))
    body = {key: _plain(key, value) for key, value in request.items()}
    _refuse_types(body)
    seen = read_body(outline(body))
    listed, path = listed_in(body)
    targets = () if target is None else get_targets(target)
    wire = get_wire(api) if api else _wire_for(seen, targets, bool(listed))
    targets = targets or get_targets(wire.api.target)
    if is_legacy := path == "/functions":  # which has no strict mode
        targets = tuple(own.variant("ordinary") for own in targets)
    settings = Options(targets, api=wire.name, model=model or seen.model, **options)
    output = _output(seen, wire, settings)
    if output:
        body = _with_output(body, seen.outputs[0], output, wire)
        if output._is_strict:
            settings = replace(settings, reserved=output._converted.conversion.parameter_counts)
    toolset = Toolset._of(listed or [], settings)
    if listed:
        key = wire.api.wrapper_key
        tools = [entry[key] for entry in toolset.tools] if is_legacy else toolset.tools
        body = _replaced(body, to_steps(path), tools)
    return Prepared(_with_choice(body, toolset, wire), toolset, output)


def _plain(key: Any, value: Any) -> Any:
    """A field as plain data, as far as it leads to the tools and the tool choice."""
    if key == "tools":
        return list(value) if isinstance(value, tuple | Iterator) else value
    if key not in TOOL_HOLDERS and not str(key).startswith(("tool", "function")):
        return value
    if hasattr(value, "model_fields_set"):  # an SDK's object of settings
        value = {own: item for own, item in value if own in value.model_fields_set}
    return {own: _plain(own, item) for own, item in value.items()} if type(value) is dict else value


def _refuse_types(body: Json) -> None:
    """An SDK takes a Python type for the output, and would send its schema unconverted."""
    for holder in (body, *(section(body, key) for key in TOOL_HOLDERS)):
        for key, value in holder.items():
            if isinstance(value, type) or get_origin(value):
                raise UsageError(
                    f"{key} is a Python type; leave it out, and add the fields of "
                    "`schemalint.Output(that_type, target).request`"
                )


def _wire_for(request: Request, targets: tuple[Target, ...], has_tools: bool) -> Wire:
    api = request.api or next((output.api for output in request.outputs), None)
    if not targets:
        if api is None and has_tools:
            raise UsageError("this request does not show which API it is for; pass a target")
        return get_wire(api or get_targets(PORTABLE_TARGETS)[0].api)
    default = get_wire(targets[0].api)
    if api is None:
        return default
    # Tools in another provider's form say less about a request than its target does.
    is_owner = targets[0].variant("ordinary").name == default.api.target
    wire = get_wire(api)
    is_foreign = wire.api.target != default.api.target and not wire.is_request(request.body or {})
    return default if is_owner and is_foreign else wire


def _output(request: Request, wire: Wire, options: Options) -> Output | None:
    if not request.outputs:
        return None
    first, *others = request.outputs
    if others:
        raise InputError("a request can have only one output schema", path=others[0].schema_path)
    if first.api != wire.name:
        reason = f"this output schema is in the form of {first.api}, not of {wire.name}"
        raise InputError(reason, path=first.schema_path)
    try:
        return Output._of(replace(first, schema=jsondata.copy(first.schema)), options)
    except InputError as error:
        raise InputError(error.reason, path=first.schema_path) from None


def _with_output(body: Json, old: Declaration, output: Output, wire: Wire) -> Json:
    """The body with the new schema where the old one stood, and what goes with it."""
    *place, old_key = to_steps(old.schema_path)
    *new_place, new_key = to_steps(next(wire.outputs(output.request)).schema_path)
    fields = {key: value for key, value in lookup(body, place).items() if key != old_key}
    spelt = {key.replace("_", "").lower(): key for key in fields}
    for key, value in lookup(output.request, new_place).items():
        own = spelt.get(key.replace("_", "").lower(), key)
        is_converted = key in (new_key, "name", "description", "strict")
        if not is_converted and fields.get(own) not in (None, value):
            message = f"asked for {value}, not {fields[own]}"
            output.changes.append(Change(output._converted.tool.name, None, "reversible", message))
        fields[own] = value
    changed: Json = _replaced(body, place, fields)
    return changed


def _with_choice(body: Json, toolset: Toolset, wire: Wire) -> Json:
    """The body with its tool choice in the API's form, and with names as they are sent."""
    changed = body
    if choice := wire.choice(body):
        steps = to_steps(choice.path)
        names = {name: _sent_name(toolset, name) for name in choice.names if type(name) is str}
        toolset._check_choice(choice.mode)
        changed = _replaced(body, steps, _renamed(lookup(body, steps), names))
    elif choice := next(filter(None, (other.choice(body) for other in all_wires())), None):
        given = section(lookup(body, to_steps(choice.path)))
        if flag := next((key for key, value in given.items() if value is True), None):
            raise InputError(f'a tool choice of {wire.name} has no "{flag}"', path=choice.path)
        if choice.mode == "named" and len(choice.names) == 1:
            written = toolset.tool_choice(name=choice.names[0])
        else:
            written = toolset.tool_choice(None if choice.names else choice.mode)
        changed = _replaced(body, to_steps(choice.path), written)
        if wire.choice(changed) is None:
            raise InputError(f"{wire.name} does not read a tool choice here", path=choice.path)
    return changed


def _sent_name(toolset: Toolset, name: str) -> str:
    with suppress(UsageError):
        return toolset.sent_name(name)
    if any(skipped.tool == name for skipped in toolset.skipped):
        raise UsageError(f"the tool choice names {show(name)}, which could not be converted")
    return name  # a built-in tool's


def _renamed(value: Any, names: dict[str, str], key: str = "") -> Any:
    if type(value) is dict:
        return {own: _renamed(item, names, own) for own, item in value.items()}
    if type(value) is list:
        return [_renamed(item, names, "name") for item in value]
    return names.get(value, value) if key == "name" and type(value) is str else value


def _replaced(holder: Any, steps: Sequence[str], value: Any) -> Any:
    """A copy with `value` at the end of `steps`, which shares all else."""
    if not steps:
        return value
    copied = copy(holder)
    key = int(steps[0]) if isinstance(holder, list) else steps[0]
    copied[key] = _replaced(holder[key], steps[1:], value)
    return copied
